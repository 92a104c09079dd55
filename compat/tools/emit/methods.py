"""Renaming a method together with its overrides and its callers."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from compat.tools.analysis import Class, Function, lightning2
from compat.tools.analysis.facts.hooks import STEPS
from compat.tools.analysis.facts.inheritance import (
    has_unread_base,
    method_order,
    onward_calls,
    uses_of_method,
    with_heirs,
)
from compat.tools.analysis.syntax import CannotRewrite, is_set
from compat.tools.editing.job import Job


def rename_method(job: Job, classes: Sequence[Class], old: str, new: str) -> None:
    """`classes` are all that define `old`, as `definers` gives them."""
    uses, is_sure = uses_of_method(job.project, classes, old)
    if not is_sure and new != old:
        raise CannotRewrite(
            f"This method has to be renamed, but other code calls `{old}` on an object of unknown class. "
            "Move the body to a method of another name, and call that from both places"
        )
    has_counterpart = new in lightning2.HOOKS["LightningModule"] or new in lightning2.HOOKS["Callback"]
    for cls in classes:
        method = cls.methods[old]
        job.edit.rename(new, method)
        for alias in (each for each in cls.scope.nodes(ast.Name) if each.id == old and not is_set(each)):
            job.edit.replace(alias, new)
        for call in onward_calls(method) if not has_counterpart else ():
            if _reaches_lightning(cls, method, call):
                uses = [use for use in uses if use is not call.func]
                if old not in STEPS:
                    _drop(job, call)
    job.edit.rename(new, *uses)


def _reaches_lightning(cls: Class, method: Function, call: ast.Call) -> bool:
    """Whether no class of the project's answers this call of `super()`."""
    orders = {each: method_order(each) for each in with_heirs(cls) if each.lightning_base or has_unread_base(each)}
    are_last = {
        each: not any(method.name in later.methods for later in order[order.index(cls) + 1 :])
        for each, order in orders.items()
        if cls in order
    }
    if any(is_last and has_unread_base(each) for each, is_last in are_last.items()):
        raise CannotRewrite(
            f"This calls `{method.name}` of a class in another package, which Lightning 2 needs under another name. "
            "Use a version of that package for Lightning 2, and override its new hook",
            call,
        )
    if len(set(are_last.values())) > 1:
        raise CannotRewrite(
            f"For some subclasses this calls Lightning's `{method.name}`, which did nothing and is gone. "
            "Give those a base that defines it",
            call,
        )
    return all(are_last.values())


def _drop(job: Job, call: ast.Call) -> None:
    """Lightning's own hook did nothing, and returned None."""
    statement = job.project.statement_of(call)
    if isinstance(statement, ast.Expr) and statement.value is call:
        job.edit.instead(statement)
    elif isinstance(statement, ast.Return) and statement.value is call:
        function = job.project.function_of(statement)
        job.edit.instead(statement, *["return"] * (function is None or statement is not function.body[-1]))
    else:
        job.edit.replace(call, "None")
