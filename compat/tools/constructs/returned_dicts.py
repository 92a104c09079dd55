"""What a step or an epoch end returned for the logger, the bar and the monitors is logged with `self.log`."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from compat.diagnostics import codes
from compat.releases import Release
from compat.releases.timeline import timelines
from compat.tools.analysis import Class, Function, Project, RawFinding
from compat.tools.analysis.dicts import DictContent, dict_content, helper_of, nested_keys, possible_content
from compat.tools.analysis.facts.hooks import EPOCH_ENDS, STAGES, epoch_end_names, step_end_names
from compat.tools.analysis.facts.metrics import log_calls, looked_up, monitors_in
from compat.tools.analysis.facts.returns import final_returns
from compat.tools.analysis.syntax import (
    CannotRewrite,
    called_in,
    is_plain,
    last_name,
    quoted,
    returns_of,
    text_of,
    unused_name,
    within,
)
from compat.tools.constructs import results
from compat.tools.editing.job import Job, Rewriter
from compat.tools.emit.epoch_end import EpochEndLogCalls
from compat.tools.emit.log_calls import for_callbacks, log_calls_for
from compat.tools.registry import Phase, finder, fixer

_RULES = (codes.LOG_DICT, codes.BAR_DICT, codes.MONITOR_KEY)
_KEYS = {
    "log": codes.LOG_DICT,
    **dict.fromkeys(timelines(Release)["bar_key"].values, codes.BAR_DICT),
    **dict.fromkeys(("checkpoint_on", "early_stop_on"), codes.MONITOR_KEY),
}
_KEPT_AS = ("logged", "shown")  # the nested dicts, where training_epoch_end goes on reading them


def _returning_hooks(project: Project) -> Iterator[tuple[str, Class, Function]]:
    """Each with its stage."""
    for stage in STAGES:
        for cls, hook in project.methods(*epoch_end_names(stage), f"{stage}_step", *step_end_names(stage)):
            yield stage, cls, hook


@finder
def find(project: Project) -> Iterator[RawFinding]:
    for stage, cls, hook in _returning_hooks(project):
        for statement in returns_of(hook):
            found = possible_content(project, statement.value)
            if hook.name == "training_step" and found and isinstance(statement.value, ast.List):
                yield RawFinding(codes.NAMED_LOSSES, statement.value, "a list of named losses")
                continue
            for key, _, place in found:
                if key == "hiddens" and stage == "training":
                    yield RawFinding(codes.HIDDENS, place, key, only_if_old=True)
                elif _was_ignored(project, key):
                    continue
                elif key in _KEYS:
                    yield RawFinding(_KEYS[key], place, key)
                elif _is_monitored(project, cls, stage, hook.name, key) and not _is_logged(project, cls, key):
                    yield RawFinding(codes.MONITOR_KEY, place, key, only_if_old=hook.name not in EPOCH_ENDS)


def _was_ignored(project: Project, key: str) -> bool:
    """The project's release dropped it already, as Lightning 2 does."""
    release, is_for_display = project.sure_release, _KEYS.get(key) in (codes.LOG_DICT, codes.BAR_DICT)
    return release is not None and not (
        release.reads_logging_keys if is_for_display else release.returned_dicts_reach_callbacks
    )


def _is_monitored(project: Project, cls: Class, stage: str, hook: str, key: str) -> bool:
    monitors = monitors_in(project)
    if stage == "test":
        return False
    if hook in EPOCH_ENDS:
        return key in monitors or key == "val_loss"
    if key == "loss":  # every module returns one, so another file's monitor tells nothing
        return stage == "training" and cls.source in monitors.get(key, ())
    return key in monitors and not (stage == "validation" and cls.declares(*epoch_end_names(stage)))


def _is_logged(project: Project, cls: Class, key: str) -> bool:
    firsts = [(last_name(call), call.args[0]) for call in cls.nodes(ast.Call) if call.args]
    in_dicts = (entry.key for name, first in firsts if name == "log_dict" for entry in possible_content(project, first))
    return any(name == "log" and text_of(first) == key for name, first in firsts) or key in in_dicts


@fixer(Phase.PREPARE, after=[results.rewrite])
def rewrite(job: Job) -> None:
    if not job.release.reads_logging_keys:
        return
    wanted = looked_up(job.project)
    # One `return` holds all three constructs, so selecting any of them rewrites it whole.
    rule = next(filter(job.selects, _RULES), _RULES[0])
    for stage, cls, hook in _returning_hooks(job.project):
        is_step = hook.name not in EPOCH_ENDS
        if hook.name == f"{stage}_step" and cls.definitions(*step_end_names(stage)):
            continue
        if is_step and stage != "training" and cls.definitions(*epoch_end_names(stage), f"on_{stage}_batch_end"):
            continue  # its dicts went to the epoch end, and nowhere else
        if hook.name in job.release.module_hooks:
            returns = list(final_returns(job.project, hook))
            with job.attempt(rule, returns[0] if returns else hook):
                _Hook(job, cls, hook, stage, wanted).rewrite(returns, is_step)


@dataclass
class _Hook(Rewriter):
    cls: Class
    hook: Function
    stage: str
    wanted: set[str]

    def rewrite(self, returns: list[ast.Return], is_step: bool) -> None:
        edits = len(self.edit.pending)
        for statement in returns:
            try:
                content = dict_content(self.project, statement.value)
                if not is_step:
                    EpochEndLogCalls(self.job, self.hook, self.stage, self.wanted).replace(statement, content)
                elif content is None:
                    self._require_no_logs(statement)
                elif self.stage == "training":
                    self._training_step(statement, content)
                else:
                    self._evaluation_step(statement, content)
            except CannotRewrite as error:
                error.node = error.node or statement
                raise
        if len(self.edit.pending) == edits:
            return
        if not is_step:
            self.edit.drop_return_annotation(self.hook)
        elif self.stage == "training":
            self._rename_nested_reads()
        for use in self.project.references(self.cls, self.hook.name):
            is_override = getattr(self.project.function_of(use), "name", "") == self.hook.name
            if not (is_override and self.project.is_returned(use)):
                raise CannotRewrite(
                    f"Other code reads the dict that `{self.hook.name}` returns. Move it to a helper first"
                )

    def _require_no_logs(self, statement: ast.Return) -> None:
        function = self.project.function_of(statement) or self.hook
        if self.stage == "training" and statement.value and not helper_of(self.project, statement.value):
            keys = {text_of(key) for each in within(function, ast.Dict) for key in each.keys}
            is_computed = any(isinstance(each, ast.Call) for each in self.project.values_of(statement.value))
            if keys.intersection(nested_keys(self.project)) and is_computed and len(returns_of(function)) == 1:
                raise CannotRewrite("This may hold a `log` or `progress_bar` dict. Pass it to self.log_dict")

    def _training_step(self, statement: ast.Return, content: DictContent) -> None:
        nested = nested_keys(self.project)
        if "loss" not in content.keys and not content.is_partial:
            raise CannotRewrite("This dict has no `loss`, so the release refused it. Return the loss")
        # From 0.10, callbacks saw nothing of a dict that had no nested one.
        is_seen = bool(content.keys.intersection(nested)) or not self.release.has_self_log
        logged = {text_of(call.args[0]) for call in log_calls(self.hook) if call.args}
        monitors = sorted(content.keys & self.wanted - {"loss", *nested, *logged}) if is_seen else []
        if "hiddens" in content.keys or not (content.keys.intersection(nested) or monitors):
            return

        read = self._read_by_epoch_end()
        if read and self.release.epoch_end_items == "processed":
            raise CannotRewrite(
                "`training_epoch_end` got this dict in another form. Use self.log, and a list of your own"
            )
        is_flat = self.release.epoch_end_items == "flat"
        extras = [
            each.key for each in content.entries if each.key not in ("loss", "checkpoint_on", "early_stop_on", *nested)
        ]
        lines, loss = log_calls_for(self.job, statement, content), content.get("loss")
        loss_code = lines.value("loss")
        if loss and lines.holder is None and not is_plain(loss.value):
            lines.lines.append(f"{(loss_code := unused_name('loss', lines.function))} = {lines.value('loss')}")
        kept = {key: lines.value(key) for key in extras if key}
        lines.log_nested(is_read_again=bool(read and (is_flat or read.intersection(nested))))
        for key in monitors:
            entry = content.get(key)
            if lines.holder is None and entry and key in kept and not is_plain(entry.value):
                raise CannotRewrite(f"Callbacks saw `{key}`. Give its value a name, and pass that to self.log")
            is_mean = key.endswith("_on") and self.release.epoch_end_items == "nested"
            lines.log_top_level(
                key, ", on_step=False, on_epoch=True, batch_size=1" * is_mean + f", {for_callbacks(self.release)}"
            )

        entries = [f'"loss": {loss_code}', *(f"{quoted(key)}: {code}" for key, code in kept.items())]
        if None in extras:
            entries = [f"**{{key: value for key, value in {lines.holder}.items() if key not in {nested!r}}}"]
        if read is not None and is_flat and not read <= {"loss", *kept}:
            entries += [f"**{group.code}" for group in lines.groups]
        elif read is not None:
            entries += [
                f"{quoted(new)}: {lines.code_of(old)}"
                for old, new in zip(nested, _KEPT_AS, strict=True)
                if old in read & content.keys
            ]
        # Before 0.10, it was the dict that showed `loss` to callbacks.
        is_bare = len(entries) == 1 and None not in extras and read is None and self.release.has_self_log
        self.edit.instead(statement, *lines.lines, f"return {loss_code if is_bare else '{' + ', '.join(entries) + '}'}")

    def _read_by_epoch_end(self) -> set[str] | None:
        """The keys that it may look up in the steps' dicts. None where nothing gets those dicts."""
        readers = list(self.cls.reached_from("training_epoch_end"))
        if not readers:
            return None
        slices = [each.slice for each in self._look_ups()]
        keys = {text_of(key) or "*" for key in slices if not isinstance(getattr(key, "value", None), int)}
        return keys | {"*" for each in readers if called_in(each) & {"items", "keys", "values", "get"}}

    def _look_ups(self) -> list[ast.Subscript]:
        """Those in `training_epoch_end` and its helpers."""
        items = [item for each in self.cls.reached_from("training_epoch_end") for item in within(each, ast.Subscript)]
        return [item for item in items if isinstance(item.ctx, ast.Load)]

    def _rename_nested_reads(self) -> None:
        names = dict(zip(nested_keys(self.project), _KEPT_AS, strict=True))
        for each in self._look_ups():
            if (key := text_of(each.slice)) in names:
                if isinstance(self.project.statement_of(each), ast.Return):
                    raise CannotRewrite(
                        f"This reads the steps' `{key}` dicts. Compute it on a line above the return", each
                    )
                self.edit.replace(each.slice, quoted(names[key]))

    def _evaluation_step(self, statement: ast.Return, content: DictContent) -> None:
        """It has no epoch end."""
        nested = content.keys.intersection(nested_keys(self.project))
        if self.release.step_outputs_are_results and (nested or (self.stage == "test" and content.entries)):
            raise CannotRewrite(
                "Each batch's dict was reported in turn, and the last one stood. For a mean, use self.log"
            )
        if nested and not self.project.references(self.cls, self.hook.name):
            lines = log_calls_for(self.job, statement, content)
            rest = [f"{quoted(key)}: {lines.value(key)}" for key in sorted(content.keys - nested)]
            self.edit.instead(statement, *lines.lines, f"return {{{', '.join(rest)}}}")
            self.job.note(
                f"`{self.hook.name}` returned a dict that no logger got, for lack of an epoch end. It is gone."
            )
