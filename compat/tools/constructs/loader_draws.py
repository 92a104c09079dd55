"""A method that makes a loader and draws random numbers. Before 0.10 it was called more often, and in another order."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Class, Function, Project, Role
from compat.tools.analysis.outline import Scope
from compat.tools.analysis.syntax import arguments_of, called_in, last_name, within
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, fixer

_SEEDING = ("seed_everything", "manual_seed", "seed")
_DRAWS = ("random_split", "randperm")


@fixer(Phase.REVIEW)
def review(job: Job) -> None:
    project = job.project
    if job.release.loader_requests not in ("up_front", "each_use") or not project.calls(*_SEEDING[:2]):
        return
    for cls in (*project.modules, *project.with_role(Role.DATAMODULE)):
        for call in dict.fromkeys(_draws_for_loaders(project, cls)):
            job.todo(
                codes.DATA_LOADER,
                call,
                f"Lightning {job.release.version} built the loaders more often than Lightning 2 does, so from the same "
                f"seed `{last_name(call)}` now picks other samples. Give it a `generator`, or call it in `setup`",
            )


def _draws_for_loaders(project: Project, cls: Class) -> Iterator[ast.Call]:
    """Those that every call of a loader's method makes from torch's global generator."""
    functions = list(cls.reached_from("train_dataloader", "val_dataloader")) if "val_dataloader" in cls.methods else []
    bodies = [project.meaning(call.func) for function in functions for call in within(function, ast.Call)]
    functions += [each.node for each in bodies if isinstance(each, Scope) and isinstance(each.node, Function)]
    if not any(called_in(function).intersection(_SEEDING) for function in functions):
        for function in functions:
            calls = [call for call in within(function, ast.Call) if last_name(call) in _DRAWS]
            calls = [call for call in calls if "generator" not in arguments_of(call)]
            yield from (call for call in calls if project.statement_of(call) in function.body)
