"""`*_step_end` and `training_end`: the step calls the same code itself."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from compat.diagnostics import codes
from compat.tools.analysis import Class, Function, Project, RawFinding
from compat.tools.analysis.facts.hooks import STEP_ENDS, calls_itself, old_hooks, require_called, step_end_names
from compat.tools.analysis.facts.inheritance import (
    bases_first,
    definers,
    method_order,
    owner_of,
    unused_member,
    uses_of_method,
    with_heirs,
)
from compat.tools.analysis.facts.metrics import logs_made_by, missing_levels
from compat.tools.analysis.facts.returns import can_run_off_its_end, may_return_nothing
from compat.tools.analysis.facts.trainers import splits_batches
from compat.tools.analysis.syntax import (
    CannotRewrite,
    literal,
    returns_nothing,
    returns_of,
    spreads,
    unused_name,
    within,
)
from compat.tools.constructs import shared_hooks
from compat.tools.editing.job import Job, Rewriter
from compat.tools.emit.hooks import arguments_from, block
from compat.tools.emit.methods import rename_method
from compat.tools.registry import Phase, finder, fixer


def _hooks(project: Project) -> Iterator[tuple[Class, str, ast.stmt]]:
    return ((cls, name, node) for cls in project.modules for name, node in old_hooks(project, cls, STEP_ENDS))


@finder
def find(project: Project) -> Iterator[RawFinding]:
    for cls, name, node in _hooks(project):
        yield RawFinding(codes.STEP_END, node, name, only_if_old=calls_itself(cls, name))


@fixer(Phase.PREPARE, after=[shared_hooks.rewrite])
def rewrite(job: Job) -> None:
    if not splits_batches(job.project):
        _rewrite_hooks(job)


@fixer(Phase.SPELL_OUT)
def rewrite_deferred(job: Job) -> None:
    """Under `dp` the step saw a part of the batch, and this hook the whole. Lightning 2's step sees the whole."""
    if splits_batches(job.project):
        _rewrite_hooks(job)


def _rewrite_hooks(job: Job) -> None:
    for cls, name, hook in _hooks(job.project):
        if isinstance(hook, Function) and cls is (group := definers(cls, name))[0]:
            with job.attempt(codes.STEP_END, hook):
                _StepEnd(job, group, name, name.partition("_")[0]).rewrite()


@dataclass
class _StepEnd(Rewriter):
    group: Sequence[Class]  # the classes that define it
    name: str
    stage: str

    @cached_property
    def _finisher(self) -> str:
        return unused_member(self.group, f"finish_{self.stage}_step")

    def rewrite(self) -> None:
        self._require_plain_case()
        rename_method(self.job, self.group, self.name, self._finisher)
        users = bases_first(each for cls in self.group for each in with_heirs(cls) if owner_of(each, self.name))
        step_name, finishing = f"{self.stage}_step", set[Class]()
        for cls in users:
            owner = next((each for each in method_order(cls) if each in finishing or step_name in each.methods), None)
            if owner is None or owner in finishing:
                continue
            step = owner.methods[step_name]
            if all(each in users for each in with_heirs(owner)):
                finishing.add(owner)
                self._call_at_each_return(step)
            else:  # other classes share the step, and have no such hook
                finishing.add(cls)
                lines = self._finishing(f"super().{step_name}({arguments_from(step)})", step)
                self.edit.add_method(cls, block(f"def {step_name}({ast.unparse(step.args)})", *lines))
        per_step = self.release.hooks_that_log_steps if self.release.logs_by_hook else None
        if self.stage == "training" and per_step is not None and "training_step_end" not in per_step:
            _keep_means(self.job, self.group[0], self.name)

    def _require_plain_case(self) -> None:
        require_called(self.release, self.group[0], self.name, "call it from the step")
        picks = [each.slice for cls in self.group for each in within(cls.methods[self.name], ast.Subscript)]
        if splits_batches(self.project) and any(literal(each) in (0, 1) for each in picks):
            raise CannotRewrite(
                f"Under dp, `{self.name}` got a value from each GPU, and this may pick one by its index. "
                "Move the code to the end of the step, which now has the values for the whole batch"
            )
        others = [name for name in step_end_names(self.stage) if name != self.name]
        if any(cls.definitions(*others) for cls in self.group):
            raise CannotRewrite(
                f"Lightning {self.release.version} called only one of `{self.name}` and `{others[0]}`. Remove the other"
            )
        if not any(cls.definitions(f"{self.stage}_step") for cls in self.group):
            raise CannotRewrite(
                f"The `{self.stage}_step` that this follows is not in these files. Move this code to the step's end"
            )
        if uses_of_method(self.project, self.group, f"{self.stage}_step")[0]:
            raise CannotRewrite(
                f"`{self.stage}_step` has to call this now, but other code calls that step too. "
                "Move the step's body to another method, and have that code call the method"
            )

    def _call_at_each_return(self, step: Function) -> None:
        for each in returns_of(step):
            self.edit.instead(each, *self._finishing(self.edit.code(each.value) if each.value else "None", step))
        if can_run_off_its_end(step):
            self.edit.after(step.body[-1], *self._finishing("None", step))

    def _finishing(self, output: str, step: Function) -> list[str]:
        """The lines that hand the step's `output` to the hook, and return what then counts."""
        hooks = [cls.methods[self.name] for cls in self.group]
        if not self.release.step_end_may_return_none or not any(may_return_nothing(self.project, x) for x in hooks):
            return [f"return self.{self._finisher}({output})"]
        held = output if output.isidentifier() else unused_name("output", step)
        lines = [f"{held} = {output}"] * (held != output)
        if all(map(returns_nothing, hooks)):
            return [*lines, f"self.{self._finisher}({held})", f"return {held}"]
        result = unused_name("finished", step)
        return [*lines, f"{result} = self.{self._finisher}({held})", f"return {held} if {result} is None else {result}"]


def _keep_means(job: Job, cls: Class, name: str) -> None:
    of_step = logs_made_by(job.project, cls, "training_step")
    for call in logs_made_by(job.project, cls, name):
        if missing_levels(call) and (spreads(call) or call in of_step):
            raise CannotRewrite(
                "In `training_step_end`, self.log took the epoch's mean by default, and in the step it does not. "
                "Pass on_step and on_epoch by name",
                call,
            )
        job.edit.arguments(call, {}, missing_levels(call))
