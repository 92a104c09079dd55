"""`*_step_end` and `training_end`: the step calls the same code itself."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.classes import Class
from compat.tools.migrate.facts.hooks import STAGES, in_family, sole, step_end_names
from compat.tools.migrate.facts.metrics import log_calls
from compat.tools.migrate.facts.trainers import splits_batches
from compat.tools.migrate.job import Job
from compat.tools.migrate.syntax import Unsure, is_nothing, is_on_self, returns_of, unused_name
from compat.tools.outline import Function

_MEAN = {"on_step": False, "on_epoch": True}


def rewrite(job: Job) -> None:
    for stage in STAGES:
        for cls, hook in job.project.methods(*step_end_names(stage)):
            with job.attempt(codes.STEP_END, hook):
                _call_from_step(job, cls, hook, stage)


def _call_from_step(job: Job, cls: Class, hook: Function, stage: str) -> None:
    if hook.name not in job.release.module_hooks:
        raise Unsure(f"Release {job.release.version} never called `{hook.name}`. Remove it, or call it from the step")
    if splits_batches(job.project):
        raise Unsure(
            f"Under dp, `{hook.name}` saw the whole batch. Move it into the step, with self.all_gather for DDP"
        )
    sole(cls, *step_end_names(stage))
    step, name = sole(cls, f"{stage}_step"), f"finish_{stage}_step"
    uses = job.project.references(cls, hook.name)
    if job.project.references(cls, step.name) or in_family(cls, name) or not all(map(is_on_self, uses)):
        raise Unsure(f"Other code calls `{step.name}` or `{hook.name}`. Move this hook's code to the end of the step")
    returns = returns_of(step)
    if not returns or isinstance(step.body[-1], ast.Expr | ast.Assign):
        raise Unsure(f"`{step.name}` does not always return. Move this hook's code to its end")

    job.edit.rename(hook, name)
    for use in uses:
        job.edit.rename(use, name)
    keeps_output = job.release.step_end_may_return_none and _returns_nothing(hook)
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


def _returns_nothing(hook: Function) -> bool:
    return all(is_nothing(each.value) for each in returns_of(hook))


def _keep_means(job: Job, hook: Function) -> None:
    for call in log_calls(hook):
        given = {each.arg for each in call.keywords}
        if None in given or len(call.args) > 4:
            raise Unsure("Here self.log took an epoch's mean by default. Pass on_step and on_epoch by name", call)
        job.edit.arguments(call, {}, [f"{name}={value}" for name, value in _MEAN.items() if name not in given])
