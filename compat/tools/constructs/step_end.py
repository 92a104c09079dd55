"""`*_step_end` and `training_end`: the step calls the same code itself."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Class, Function, Project, RawFinding
from compat.tools.analysis.facts.hooks import (
    STEP_ENDS,
    calls_itself,
    old_hooks,
    only_definition,
    require_called,
    step_end_names,
)
from compat.tools.analysis.facts.metrics import EPOCH_LEVELS, log_calls
from compat.tools.analysis.facts.trainers import splits_batches
from compat.tools.analysis.syntax import CannotRewrite, is_on_self, returns_nothing, returns_of, unused_name
from compat.tools.constructs import shared_hooks
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, finder, fixer


def _hooks(project: Project) -> Iterator[tuple[Class, str, ast.stmt]]:
    return ((cls, name, node) for cls in project.modules for name, node in old_hooks(project, cls, STEP_ENDS))


@finder
def find(project: Project) -> Iterator[RawFinding]:
    for cls, name, node in _hooks(project):
        yield RawFinding(codes.STEP_END, node, name, only_if_old=calls_itself(cls, name))


@fixer(Phase.PREPARE, after=[shared_hooks.rewrite])
def rewrite(job: Job) -> None:
    for cls, name, hook in _hooks(job.project):
        if isinstance(hook, Function):
            with job.attempt(codes.STEP_END, hook):
                _call_from_step(job, cls, hook, stage=name.partition("_")[0])


def _call_from_step(job: Job, cls: Class, hook: Function, stage: str) -> None:
    require_called(job.release, cls, hook.name, "call it from the step")
    if splits_batches(job.project):
        raise CannotRewrite(
            f"Under dp, `{hook.name}` saw the whole batch. Move it into the step, with self.all_gather for DDP"
        )
    only_definition(cls, *step_end_names(stage))
    step, name = only_definition(cls, f"{stage}_step"), f"finish_{stage}_step"
    uses = job.project.references(cls, hook.name)
    if job.project.references(cls, step.name) or cls.definitions(name) or not all(map(is_on_self, uses)):
        raise CannotRewrite(
            f"Other code calls `{step.name}` or `{hook.name}`. Move this hook's code to the end of the step"
        )
    returns = returns_of(step)
    if not returns or isinstance(step.body[-1], ast.Expr | ast.Assign):
        raise CannotRewrite(f"`{step.name}` does not always return. Move this hook's code to its end")

    job.edit.rename(name, hook, *uses)
    keeps_output = job.release.step_end_may_return_none and returns_nothing(hook)
    for each in returns:
        output = job.edit.code(each.value) if each.value else "None"
        if not keeps_output:
            job.edit.instead(each, f"return self.{name}({output})")
        elif each.value is None or isinstance(each.value, ast.Name):
            job.edit.before(each, f"self.{name}({output})")
        else:
            held = unused_name("output", step)
            job.edit.instead(each, f"{held} = {output}", f"self.{name}({held})", f"return {held}")
    per_step = job.release.hooks_that_log_steps if job.release.logs_by_hook else None
    if stage == "training" and per_step is not None and "training_step_end" not in per_step:
        _keep_means(job, hook)


def _keep_means(job: Job, hook: Function) -> None:
    for call in log_calls(hook):
        given = {each.arg for each in call.keywords}
        if None in given or len(call.args) > 4:
            raise CannotRewrite(
                "Here self.log took an epoch's mean by default. Pass on_step and on_epoch by name", call
            )
        job.edit.arguments(call, {}, [f"{name}={value}" for name, value in EPOCH_LEVELS.items() if name not in given])
