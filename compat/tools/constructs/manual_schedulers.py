"""Schedulers that the Trainer stepped even under manual optimization."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Class, Project, RawFinding, body_of
from compat.tools.analysis.facts.hooks import trained_roots
from compat.tools.analysis.facts.optimizers import has_loop_base, is_manual
from compat.tools.analysis.syntax import last_name
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import extend_hook
from compat.tools.emit.schedulers import scheduler_steps
from compat.tools.registry import Phase, fixer, release_finder


def _manual_modules(project: Project) -> list[Class]:
    """The flag may also have been the Trainer's, and then only the calls of `manual_backward` tell."""
    if not project.release.steps_manual_schedulers:
        return []
    callers = {project.class_of(call) for call in project.calls("manual_backward")}
    return [cls for cls in project.modules if is_manual(cls) or not callers.isdisjoint(cls.family)]


def _schedulers(project: Project, classes: list[Class]) -> list[ast.Call]:
    hooks = project.methods("configure_optimizers", of=classes)
    return [
        call for _, hook in hooks for call in body_of(hook).nodes(ast.Call) if "schedule" in project.dotted(call.func)
    ]


@release_finder
def find(project: Project) -> Iterator[RawFinding]:
    for call in _schedulers(project, _manual_modules(project)):
        yield RawFinding(codes.MANUAL_SCHEDULER, call, last_name(call), only_if_old=True)


@fixer(Phase.LOOP)
def rewrite(job: Job) -> None:
    project, rule = job.project, codes.MANUAL_SCHEDULER
    for cls in trained_roots(project, _manual_modules(project)):
        is_ignored = job.ignores_all(rule, _schedulers(project, cls.family))
        if is_manual(cls) and not (has_loop_base(cls) or is_ignored):
            with job.attempt(rule, step := cls.methods["training_step"]):
                for moment, lines in zip(("batch", "epoch"), scheduler_steps(job, cls), strict=True):
                    if lines:
                        extend_hook(job, cls, f"on_train_{moment}_end", "\n".join(lines), last=True, after=step)
