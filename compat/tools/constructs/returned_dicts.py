"""What a step or an epoch end returned for the logger, the bar and the monitors is logged with `self.log`."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from compat.diagnostics import codes
from compat.releases import Release
from compat.releases.timeline import timelines
from compat.tools.analysis import Class, Function, Project, RawFinding
from compat.tools.analysis.dicts import DictContent, dict_content, nested_keys, possible_content
from compat.tools.analysis.facts.hooks import EPOCH_ENDS, STAGES, epoch_end_names, stage_hook, step_end_names
from compat.tools.analysis.facts.inheritance import definers, uses_of_method
from compat.tools.analysis.facts.metrics import (
    STEP_LOGGER,
    calls_helper,
    log_calls,
    logs_made_by,
    looked_up,
    may_be_no_numbers,
    monitors_in,
    returned_names,
)
from compat.tools.analysis.facts.returns import builds_result, final_returns, returns_loss
from compat.tools.analysis.syntax import (
    CannotRewrite,
    called_in,
    is_nothing,
    is_plain,
    is_set,
    last_name,
    quoted,
    returns_of,
    text_of,
    unused_name,
    within,
)
from compat.tools.constructs import last_batch, results
from compat.tools.editing.job import Job, Rewriter
from compat.tools.emit.epoch_end import EpochEndLogCalls
from compat.tools.emit.fallback import obstacle_to
from compat.tools.emit.log_calls import for_callbacks, log_calls_for
from compat.tools.emit.run_time_logs import RunTimeLogs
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
        is_read = stage != "training" and cls.declares(*(stage_hook(stage, f"{x}_end") for x in ("batch", "epoch")))
        if calls_helper(hook, STEP_LOGGER) or (is_read and hook.name == f"{stage}_step"):
            continue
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
    """The dicts whose keys the text tells."""
    _rewrite_hooks(job, is_switching=False)


@fixer(Phase.SPELL_OUT, after=[last_batch.rewrite])
def rewrite_deferred(job: Job) -> None:
    """The others are logged by a helper, which runs only on Lightning 2."""
    _rewrite_hooks(job, is_switching=True)


def _rewrite_hooks(job: Job, *, is_switching: bool) -> None:
    if not job.release.reads_logging_keys:
        return
    wanted = looked_up(job.project)
    # One `return` holds all three constructs, so selecting any of them rewrites it whole.
    rule = next(filter(job.selects, _RULES), _RULES[0])
    for stage, cls, hook in _returning_hooks(job.project):
        is_step = hook.name not in EPOCH_ENDS
        if hook.name == f"{stage}_step" and cls.definitions(*step_end_names(stage)):
            continue
        if is_step and stage != "training":
            is_read = cls.definitions(*epoch_end_names(stage), f"on_{stage}_batch_end")
            if is_read or job.release.step_outputs_are_results:
                continue  # its dicts went to the epoch end, or `last_batch` deals with them
        if hook.name in job.release.module_hooks:
            returns = list(final_returns(job.project, hook))
            with job.attempt(rule, returns[0] if returns else hook):
                _Hook(job, cls, hook, stage, wanted).rewrite(returns, is_switching)


@dataclass
class _Hook(Rewriter):
    cls: Class
    hook: Function
    stage: str
    wanted: set[str]

    def rewrite(self, returns: list[ast.Return], is_switching: bool) -> None:
        if any(builds_result(self.project, each.value) for each in returns):
            return
        if not is_switching and self._repeats_a_mean(returns):
            return
        edits, at_run_time = len(self.edit.pending), RunTimeLogs(self.job, self.cls, self.hook, self.stage)
        at_run_time.require_same_meaning()
        obstacle = obstacle_to(self.job, partial(self._spell_out, returns, is_switching))
        if obstacle and is_switching:
            at_run_time.add(obstacle)
        if len(self.edit.pending) == edits:
            return
        if self.hook.name in EPOCH_ENDS:
            self.edit.drop_return_annotation(self.hook)
        if uses_of_method(self.project, [self.cls], self.hook.name)[0] and self.hook.name != "training_step":
            raise CannotRewrite(
                f"Other code reads the dict that `{self.hook.name}` returns, and the dict has to go. "
                "Move the body to another method, and have that code call the method"
            )

    def _repeats_a_mean(self, returns: list[ast.Return]) -> bool:
        """In 1.0, callbacks preferred a returned value to a step's mean of that name, and the mean to a logged one."""
        if not self.release.has_self_log or self.release.logs_by_hook or self.hook.name not in EPOCH_ENDS:
            return False
        logs = logs_made_by(self.project, self.cls, f"{self.stage}_step")
        names = {name for each in returns if each.value for name in returned_names(self.project, each.value)}
        return any(call.args and text_of(call.args[0]) in names for call in logs)

    def _spell_out(self, returns: list[ast.Return], is_switching: bool) -> None:
        edits = len(self.edit.pending)
        for statement in returns:
            content = dict_content(self.project, statement.value)
            nested = nested_keys(self.project)
            if content and any(each.key is None and each.written_key in nested for each in content.entries):
                raise CannotRewrite("Only some paths give this dict a `log` or `progress_bar`", statement)
            if content and not is_switching and may_be_no_numbers(self.project, content.entries):
                raise CannotRewrite("Before the switch, only a returned dict shows callbacks a value of any kind")
            if self.hook.name in EPOCH_ENDS:
                EpochEndLogCalls(self.job, self.hook, self.stage, self.wanted).replace(statement, content)
            elif self.stage != "training":
                self._evaluation_step(statement, content)
            elif content is None or (content.is_partial and content.keys.isdisjoint(nested)):
                self._require_no_logs(statement, content)
            else:
                self._training_step(statement, content)
        if self.stage == "training" and self.hook.name not in EPOCH_ENDS and len(self.edit.pending) > edits:
            if len(definers(self.cls, self.hook.name)) > 1 and self._look_ups_of_nested():
                raise CannotRewrite("The epoch end reads the `log` of several steps")
            if uses_of_method(self.project, [self.cls], self.hook.name)[0]:
                raise CannotRewrite("Other code reads this dict")
            self._rename_nested_reads()

    def _require_no_logs(self, statement: ast.Return, content: DictContent | None) -> None:
        """For an output whose keys the text does not tell."""
        project, value = self.project, statement.value
        if value is None or is_nothing(value):
            return
        nested, keys = nested_keys(project), {each.key for each in possible_content(project, value)}
        may_hold_more = any(each.is_spread for each in content.entries) if content else not returns_loss(project, value)
        is_watched = content is None and keys & self.wanted - {"loss"} and not self.release.has_self_log
        if keys.intersection(nested) or is_watched or (may_hold_more and self._may_get_logs()):
            raise CannotRewrite("This may hold a `log` or `progress_bar` dict", statement)
        if content:
            self._training_step(statement, content)

    def _may_get_logs(self) -> bool:
        """Code other than the hooks builds a dict with such a key, or the recorded run showed one."""
        project, nested = self.project, nested_keys(self.project)
        keys = [key for node in project.nodes(ast.Dict) for key in node.keys]
        keys += [node.slice for node in project.nodes(ast.Subscript) if is_set(node)]
        places: list[ast.AST] = [key for key in keys if key and text_of(key) in nested]
        places += [each.value for call in project.calls("dict") for each in call.keywords if each.arg in nested]
        owners = {getattr(project.function_of(each), "name", "") for each in places}
        if owners - {"", *EPOCH_ENDS, "validation_step", "test_step"}:
            return True
        seen = self.job.seen.returned(self.cls, "training_step") if self.job.seen else []
        return any(isinstance(each, dict) and not each.keys().isdisjoint(nested) for each in seen)

    def _training_step(self, statement: ast.Return, content: DictContent) -> None:
        nested = nested_keys(self.project)
        if "loss" not in content.keys and not content.is_partial and content.keys.intersection(nested):
            raise CannotRewrite("This dict has no `loss`", statement)
        # From 0.10, callbacks saw nothing of a dict that had no nested one.
        is_seen = bool(content.keys.intersection(nested)) or not self.release.has_self_log
        logged = {text_of(call.args[0]) for call in log_calls(self.hook) if call.args}
        monitors = sorted(content.keys & self.wanted - {"loss", *nested, *logged}) if is_seen else []
        if not (content.keys.intersection(nested) or monitors):
            return

        read = self._read_by_epoch_end()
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
            spreads = [f"**{group.code}" for group in lines.groups]
            may_hide_loss = any(group.keys is None or "loss" in group.keys for group in lines.groups)
            entries = [*entries[1:], *spreads, entries[0]] if may_hide_loss else [*entries, *spreads]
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

    def _look_ups_of_nested(self) -> list[ast.Subscript]:
        return [each for each in self._look_ups() if text_of(each.slice) in nested_keys(self.project)]

    def _rename_nested_reads(self) -> None:
        names = dict(zip(nested_keys(self.project), _KEPT_AS, strict=True))
        for each in self._look_ups_of_nested():
            if isinstance(self.project.statement_of(each), ast.Return):
                raise CannotRewrite("The epoch end's own `return` reads the steps' `log`", each)
            self.edit.replace(each.slice, quoted(names[text_of(each.slice) or ""]))

    def _evaluation_step(self, statement: ast.Return, content: DictContent | None) -> None:
        """It has no epoch end, so nothing read its dict."""
        nested = content.keys.intersection(nested_keys(self.project)) if content else set()
        if content and nested and not uses_of_method(self.project, [self.cls], self.hook.name)[0]:
            lines = log_calls_for(self.job, statement, content)
            rest = [f"{quoted(key)}: {lines.value(key)}" for key in sorted(content.keys - nested)]
            self.edit.instead(statement, *lines.lines, f"return {{{', '.join(rest)}}}")
            self.job.note(
                f"No logger got the `{min(nested)}` that `{self.hook.name}` returned, since the module has no epoch "
                "end to reduce it. It is removed. To log those values, pass them to self.log_dict.",
                statement,
            )
