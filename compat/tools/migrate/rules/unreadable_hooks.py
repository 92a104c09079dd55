"""Hooks that are written in a way that the other rules would misread."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.classes import Class, Role
from compat.tools.index import Instance
from compat.tools.migrate.job import Job
from compat.tools.outline import Function, parameters

_READ_BY_RULES = ("configure_optimizers", "tng_dataloader")


def rewrite(job: Job) -> None:
    _find_attached(job)
    for cls in (*job.project.modules, *job.project.callbacks):
        for name, bindings in cls.scope.bindings.items():
            if not (name in job.release.module_hooks or name in job.release.callback_hooks or name in _READ_BY_RULES):
                continue
            last = bindings[-1]
            place = last if isinstance(last, ast.AST) else cls.node
            if len(bindings) > 1 or not isinstance(last, Function):
                job.doubt(codes.HOOK_SIGNATURE, place, f"`{name}` is defined twice, or by assignment. Keep one `def`")
            elif not last.decorator_list and [each.arg for each in parameters(last)[:1]] != ["self"]:
                job.doubt(codes.HOOK_SIGNATURE, place, f"Name the first parameter of `{name}` `self`")


def _find_attached(job: Job) -> None:
    """Hooks that are put on a class from outside it."""
    project = job.project
    stores = [
        each
        for each in project.attributes(*job.release.module_hooks, *job.release.callback_hooks)
        if isinstance(each.ctx, ast.Store)
    ]
    owners = [each.value for each in stores] + [call.args[0] for call in project.calls("setattr") if call.args]
    for owner in owners:
        meaning = project.index.meaning(owner, project.scope_of(owner))
        is_hook = isinstance(project.parent(owner), ast.Attribute)
        cls = meaning.of if isinstance(meaning, Instance) and is_hook else meaning
        if isinstance(cls, Class) and cls.role in (Role.MODULE, Role.CALLBACK):
            job.doubt(
                codes.HOOK_SIGNATURE, owner, "A hook that is attached like this cannot be read. Define it in the class"
            )
