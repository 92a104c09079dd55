"""Hooks that are written in a way that the other rules would misread."""

from __future__ import annotations

import ast

from compat.rules import table
from compat.tools.migrate.job import Job
from compat.tools.outline import Function, parameters

_READ_BY_RULES = ("configure_optimizers", "tng_dataloader")


def rewrite(job: Job) -> None:
    for cls in (*job.project.modules, *job.project.callbacks):
        for name, bindings in cls.scope.bindings.items():
            if not (name in job.release.module_hooks or name in job.release.callback_hooks or name in _READ_BY_RULES):
                continue
            last = bindings[-1]
            place = last if isinstance(last, ast.AST) else cls.node
            if len(bindings) > 1 or not isinstance(last, Function):
                job.doubt(table.HOOK_SIGNATURE, place, f"`{name}` is defined twice, or by assignment. Keep one `def`")
            elif not last.decorator_list and [each.arg for each in parameters(last)[:1]] != ["self"]:
                job.doubt(table.HOOK_SIGNATURE, place, f"Name the first parameter of `{name}` `self`")
