"""What a Trainer's list of callbacks holds, through variables, `append` and the functions that build it."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from compat.tools.analysis import Class, Project, base_name, scope_of
from compat.tools.analysis.outline import Scope
from compat.tools.analysis.syntax import is_name, is_nothing, last_name, receiver_of, within

_MOST_STEPS = 8


class _Entry(NamedTuple):
    kind: str | None  # the name of its class in Lightning, empty for another, or None if that cannot be told
    is_certain: bool


def holds(project: Project, callbacks: ast.expr | None, *kinds: str) -> bool | None:
    """Whether the list has a callback of one of those classes, or of a subclass. None if only a run can tell."""
    entries = [] if callbacks is None else list(_entries(project, callbacks, _MOST_STEPS))
    if any(each.kind in kinds and each.is_certain for each in entries):
        return True
    return None if any(each.kind is None or each.kind in kinds for each in entries) else False


def _entries(project: Project, node: ast.expr, steps: int) -> Iterator[_Entry]:
    """`node` is a list of callbacks, or one of them."""
    if is_nothing(node):
        return
    parts: list[ast.expr] = []
    choices: list[ast.expr] = []
    if isinstance(node, ast.List | ast.Tuple):
        parts = node.elts
    elif isinstance(node, ast.Starred):
        parts = [node.value]
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        parts = [node.left, node.right]
    elif isinstance(node, ast.IfExp):
        choices = [node.body, node.orelse]
    elif isinstance(node, ast.Name) and (given := _given_to(node)):
        choices = given
        for addition, statement in _additions(project, node):
            is_certain = statement in project.blocks_around(node) and statement.lineno < node.lineno
            for each in _entries(project, addition, steps - 1) if steps else [_Entry(None, False)]:
                yield each._replace(is_certain=each.is_certain and is_certain)
    elif isinstance(node, ast.Call) and (returned := _returned_by(project, node)):
        choices = returned
    elif not (isinstance(node, ast.Call) and is_name(node.func, "list") and not node.args):
        kind = project.instance_of(node) if isinstance(node, ast.Call) else ""
        yield _Entry(base_name(kind) if isinstance(kind, Class) or kind else None, True)
    if not steps and (parts or choices):
        yield _Entry(None, False)
        return
    for part in parts:
        yield from _entries(project, part, steps - 1)
    found = [list(_entries(project, each, steps - 1)) for each in choices]
    for each in (each for some in found for each in some):
        yield each._replace(is_certain=all(_Entry(each.kind, True) in some for some in found))


def _given_to(name: ast.Name) -> list[ast.expr]:
    """The values that it is assigned. Empty if one cannot be told, or the list is handed to other code."""
    holder = scope_of(name).holder_of(name.id)
    if holder is None:
        return []
    values = [each for each in holder.bindings[name.id] if isinstance(each, ast.expr)]
    grown = [each for each in holder.nodes(ast.AugAssign) if is_name(each.target, name.id)]
    calls = [call for call in holder.nodes(ast.Call) if last_name(call) not in ("append", "insert", "print", "len")]
    is_handed_on = any(isinstance(each, ast.List) for each in values) and any(
        is_name(each, name.id) for call in calls for each in call.args
    )
    return values if len(values) + len(grown) == len(holder.bindings[name.id]) and not is_handed_on else []


def _additions(project: Project, name: ast.Name) -> Iterator[tuple[ast.expr, ast.stmt]]:
    holder = scope_of(name).holder_of(name.id)
    for call in project.calls("append", "extend", "insert"):
        if is_name(receiver_of(call), name.id) and call.args and scope_of(call).holder_of(name.id) is holder:
            yield call.args[-1], project.statement_of(call)
    for statement in holder.nodes(ast.AugAssign) if holder else ():
        if is_name(statement.target, name.id):
            yield statement.value, statement


def _returned_by(project: Project, call: ast.Call) -> list[ast.expr]:
    function = project.meaning(call.func)
    return [each.value for each in function.nodes(ast.Return) if each.value] if isinstance(function, Scope) else []


@lru_cache(maxsize=256)
def calls_behind(project: Project, node: ast.expr) -> set[ast.Call]:
    """The calls that are written in `node`, in what its names hold, or in what its functions return."""
    found: set[ast.Call] = set()
    waiting, seen = [node], {node}
    for each in waiting:
        found.update(calls := within(each, ast.Call))
        names = within(each, ast.Name)
        values = {value for name in (*names, *within(each, ast.Attribute)) for value in project.values_of(name)}
        values |= {value for name in names for value, _ in _additions(project, name)}
        values |= {value for call in calls for value in _returned_by(project, call)}
        waiting += values - seen
        seen |= values
    return found
