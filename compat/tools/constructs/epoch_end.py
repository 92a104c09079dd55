"""`*_epoch_end(outputs)` becomes `on_*_epoch_end`, and reads a list that the steps fill."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from compat.diagnostics import codes
from compat.releases import Release
from compat.tools.analysis import Class, Function, Project, RawFinding
from compat.tools.analysis.dicts import dict_content
from compat.tools.analysis.facts.counters import steers_by_step
from compat.tools.analysis.facts.hooks import (
    STAGES,
    calls_itself,
    epoch_end_names,
    old_hooks,
    only_definition,
    require_called,
    step_end_names,
)
from compat.tools.analysis.facts.metrics import log_calls
from compat.tools.analysis.facts.optimizers import has_optimizer_loop
from compat.tools.analysis.facts.order import epoch_end_helper, shares_state_with_later_hook
from compat.tools.analysis.facts.returns import final_returns, gives_nothing, looks_like_loss, may_return_nothing
from compat.tools.analysis.facts.trainers import splits_batches, trainers_of
from compat.tools.analysis.syntax import (
    CannotRewrite,
    is_nothing,
    parameter_names,
    returns_of,
    texts_in,
    unused_name,
    uses_of,
    words_in,
)
from compat.tools.constructs import results, returned_dicts
from compat.tools.editing.job import Job, Rewriter
from compat.tools.emit.hooks import extend_hook
from compat.tools.registry import Phase, finder, fixer


def _hooks(project: Project) -> Iterator[tuple[str, Class, str, ast.stmt]]:
    """The stage, the module, and the name and definition of each."""
    for stage in STAGES:
        for cls in project.modules:
            yield from ((stage, cls, name, node) for name, node in old_hooks(project, cls, epoch_end_names(stage)))


@finder
def find(project: Project) -> Iterator[RawFinding]:
    for _, cls, name, node in _hooks(project):
        is_refused = name.endswith("_epoch_end")
        is_helper = not is_refused and calls_itself(cls, name)
        yield RawFinding(codes.EPOCH_END, node, name, silent=not is_refused, only_if_old=is_helper)


def is_deferred(release: Release) -> bool:
    """From 0.10, early stopping looks for its monitor before a module's `on_validation_epoch_end` has run."""
    return release.has_self_log


@fixer(Phase.PREPARE, after=[returned_dicts.rewrite])
def rewrite(job: Job) -> None:
    _rewrite_hooks(job, is_switching=False)


@fixer(Phase.HOOKS, after=[results.rewrite_deferred])
def rewrite_deferred(job: Job) -> None:
    _rewrite_hooks(job, is_switching=True)


def _rewrite_hooks(job: Job, *, is_switching: bool) -> None:
    for stage, cls, _, hook in _hooks(job.project):
        if not isinstance(hook, Function) or _waits_for_switch(job.project, hook) != is_switching:
            continue
        is_bare = all(gives_nothing(job.project, each.value) for each in final_returns(job.project, hook))
        if is_bare or not job.release.reads_logging_keys:  # else what it returns has a TODO already
            with job.attempt(codes.EPOCH_END, hook):
                _EpochEnd(job, cls, hook, stage).rewrite()


def _waits_for_switch(project: Project, hook: Function) -> bool:
    """Ahead of the switch, its successor might not be called, or run after hooks that it has to precede."""
    # A release that lacked the successor calls it only in code that shows a sign of Lightning 2.
    is_heard = "on_train_epoch_end" in project.release.module_hooks or any(
        log_calls(cls.node) for cls in project.modules
    )
    return is_deferred(project.release) or not is_heard or shares_state_with_later_hook(project, hook)


@dataclass
class _EpochEnd(Rewriter):
    cls: Class
    hook: Function
    stage: str

    @property
    def _kept(self) -> str:
        return f"self.{self.stage}_outputs"

    def _hook_name(self, moment: str) -> str:
        return f"on_{'train' if self.stage == 'training' else self.stage}_{moment}"

    def rewrite(self) -> None:
        self._require_plain_case()
        edit, name = self.edit, self._hook_name("epoch_end")
        outputs = next(iter(parameter_names(self.hook)), "")
        if uses_of(outputs, self.hook):
            edit.prepend(self.hook, *self._collect(outputs))
        edit.set_parameters(self.hook, "self")
        release, is_training = self.release, self.stage == "training"
        # `on_epoch_end` joins the same hook later, on one side or the other of this call.
        if self.cls.definitions(name) or (is_training and self.cls.definitions("on_epoch_end")):
            is_last = is_training and release.runs_before(name, "training_epoch_end")
            helper = epoch_end_helper(self.stage)
            edit.rename(helper, self.hook)
            extend_hook(self.job, self.cls, name, f"self.{helper}()", last=is_last, after=self.hook)
        else:
            edit.rename(name, self.hook)

    def _require_plain_case(self) -> None:
        project, release, name = self.project, self.release, self.hook.name
        require_called(release, self.cls, name, "log its values from the step")
        only_definition(self.cls, *epoch_end_names(self.stage))
        is_taken = any(self._kept.removeprefix("self.") in words_in(each.node) for each in self.cls.family)
        if is_taken or project.references(self.cls, name) or self.cls.definitions(*step_end_names(self.stage)):
            raise CannotRewrite(f"Keep the steps' outputs in a list, and read it in `{self._hook_name('epoch_end')}`")
        if any(words_in(step) & {"TrainResult", "EvalResult"} for step in self.cls.definitions(f"{self.stage}_step")):
            raise CannotRewrite("This gets Results, gathered. Keep what it needs in a list of your own")
        if self.stage == "training" and release.epoch_end_items == "processed":
            raise CannotRewrite(
                "This got each step's dict in a form of the release's own. Keep what it needs in a list"
            )
        if self.stage == "training" and release.training_epoch_end_adds_step and steers_by_step(project, self.cls):
            raise CannotRewrite("This hook added 1 to `global_step` each epoch, and training depends on that count")

    def _collect(self, outputs: str) -> list[str]:
        """Make the steps fill the list. Returns the lines that take it over."""
        steps = self.cls.definitions(f"{self.stage}_step")
        if not steps:
            raise CannotRewrite(f"The `{self.stage}_step` whose outputs this reads is not among these files")
        by_loader = self.stage != "training" and any(len(parameter_names(step)) > 2 for step in steps)
        if by_loader and self.release.epoch_end_follows_each_loader:
            raise CannotRewrite("This ran once for each loader. Keep a list for each, and go through them")
        empty = "{}" if by_loader else "[]"
        start = self._hook_name("epoch_start")
        extend_hook(self.job, self.cls, start, f"{self._kept} = {empty}", after=self._anchor(steps[0]))

        is_called = self.project.references(self.cls, steps[0].name)
        is_alone = steps == [self.cls.methods.get(steps[0].name)] and not is_called and not splits_batches(self.project)
        if self.stage == "training":
            return [f"{outputs}, {self._kept} = {self._kept}, []", *self._collect_training(steps[0], outputs, is_alone)]
        if is_alone and not by_loader and isinstance(steps[0].body[-1], ast.Return):
            self._append_in_evaluation(steps[0])
        else:
            self._append_after_each_batch(steps[0], by_loader)

        lines = [f"{outputs}, {self._kept} = {self._kept}, {empty}"]
        if by_loader:
            lines.append(f"{outputs} = list({outputs}.values()) if len({outputs}) > 1 else {outputs}.get(0, [])")
        return lines

    def _collect_training(self, step: Function, outputs: str, is_alone: bool) -> list[str]:
        """Returns the lines that nest the list as the release did."""
        has_loop = has_optimizer_loop(self.project, self.cls)
        is_divided = self.release.training_outputs not in ("as_styled", "listed") and (
            self.project.lightning_calls("GradientAccumulationScheduler")
            or any(each.may_set("accumulate_grad_batches") for each in trainers_of(self.project, self.cls))
        )
        is_readable = all(
            each.value is None or dict_content(self.project, each.value) or looks_like_loss(self.project, each.value)
            for each in returns_of(step)
        )
        are_dicts = self.release.has_self_log  # as in Lightning 2's on_train_batch_end
        advice = "Keep what each `training_step` returns in a list, and read it in `on_train_epoch_end`"
        if self.release.outputs_repeat_the_last:
            raise CannotRewrite(f"This release passed the last step's output in place of each. {advice}")
        if "hiddens" in parameter_names(step):
            raise CannotRewrite(advice)
        if are_dicts and not has_loop and (is_divided or not (is_alone and is_readable)):
            line = f"if outputs:\n    {self._kept}.append({self._detached('outputs', step)})"
            self._after_each_batch(line, step)
            return []
        if not is_alone or (has_loop and (not are_dicts or may_return_nothing(self.project, step))):
            raise CannotRewrite(advice)
        self._append_in_training(step)
        if not has_loop:
            return []
        count = unused_name("count", self.hook)
        nested = (
            f"[{outputs}[i : i + {count}] for i in range(0, len({outputs}), {count})]"
            if self.release.training_outputs.startswith("batch_first")
            else f"[{outputs}[i::{count}] for i in range({count})]"
        )
        return [f"{count} = len(self.trainer.optimizers)", f"{outputs} = {nested}"]

    def _detached(self, name: str, user: ast.AST) -> str:
        return f"{self.edit.lightning_name('utilities.memory.recursive_detach', user)}({name})"

    def _anchor(self, step: Function) -> Function | None:
        """The method after which the list's reset goes: the one ahead of the step."""
        methods = [each for each in self.cls.node.body if isinstance(each, Function)]
        return methods[methods.index(step) - 1] if step in methods[1:] else None

    def _append_in_evaluation(self, step: Function) -> None:
        listeners = (*self.project.callbacks, *self.cls.family)
        is_heard = self.project.methods(self._hook_name("batch_end"), of=listeners)
        for each in returns_of(step):
            if is_nothing(each.value) and self.release.step_outputs_are_results:
                continue
            code = self.edit.code(each.value) if each.value else "None"
            if is_heard:
                name = unused_name("output", step)
                self.edit.instead(each, f"{name} = {code}", f"{self._kept}.append({name})", f"return {name}")
            else:
                self.edit.instead(each, f"{self._kept}.append({code})", *["return"] * (each is not step.body[-1]))
        if not is_heard:
            self.edit.drop_return_annotation(step)

    def _append_after_each_batch(self, step: Function, by_loader: bool) -> None:
        line = f"{self._kept}{'.setdefault(dataloader_idx, [])' * by_loader}.append(outputs)"
        if self.release.step_outputs_are_results and may_return_nothing(self.project, step):
            line = f"if outputs is not None:\n    {line}"
        self._after_each_batch(line, step)

    def _after_each_batch(self, line: str, step: Function) -> None:
        name = self._hook_name("batch_end")
        for hook in self.cls.definitions(name):
            if parameter_names(hook)[:1] != ["outputs"] or "dataloader_idx" in line:
                raise CannotRewrite(
                    f"Keep the steps' outputs in a list in `{name}`, and read it in `{self._hook_name('epoch_end')}`"
                )
        extend_hook(self.job, self.cls, name, line, after=step)

    def _append_in_training(self, step: Function) -> None:
        project, edit = self.project, self.edit
        for each in returns_of(step):
            if each.value is None or is_nothing(each.value):
                continue
            code = edit.code(each.value)
            name = code if isinstance(each.value, ast.Name) else unused_name("output", step)
            content, is_wrapped = dict_content(project, each.value), self.release.has_self_log
            loss = content.entries[0].value if content and len(content.entries) == 1 else None
            if isinstance(each.value, ast.Dict) and isinstance(loss, ast.Name) and content and content.keys == {"loss"}:
                edit.before(each, f'{self._kept}.append({{"loss": {loss.id}.detach()}})')
                continue
            if content is not None or (not is_wrapped and "loss" in texts_in(self.hook)):
                item = self._detached(name, each)
            elif looks_like_loss(project, each.value):
                item = f'{{"loss": {name}.detach()}}' if is_wrapped else f"{name}.detach()"
            else:
                raise CannotRewrite(
                    "Keep what this returns in a list, detached, and read it in `on_train_epoch_end`", each
                )
            edit.instead(each, *[f"{name} = {code}"] * (name != code), f"{self._kept}.append({item})", f"return {name}")
