"""Where a value comes from: through the latest assignments, unpacked tuples and the module's own methods."""

from __future__ import annotations

import ast

from compat.tools.analysis import Project, scope_of
from compat.tools.analysis.dicts import helpers_of
from compat.tools.analysis.syntax import is_set, returns_of

_MOST_STEPS = 8


def origins_of(project: Project, node: ast.expr, steps: int = _MOST_STEPS) -> list[ast.expr]:
    """Each expression whose value `node` may have. What cannot be followed stays as it is."""
    earlier: list[ast.expr | None] = []
    if isinstance(node, ast.IfExp):
        earlier = [node.body, node.orelse]
    elif isinstance(node, ast.Name):
        earlier = _assigned_to(project, node, steps)
    elif isinstance(node, ast.Call):
        earlier = [each.value for helper in helpers_of(project, node) for each in returns_of(helper)]
    if not (steps > 0 and earlier and all(earlier)):
        return [node]
    return [origin for each in earlier if each for origin in origins_of(project, each, steps - 1)]


def _assigned_to(project: Project, use: ast.Name, steps: int) -> list[ast.expr | None]:
    """By the assignments above `use`, back to one that is sure to have run. None stands for an unknown value."""
    stores = [each for each in scope_of(use).nodes(ast.Name) if each.id == use.id and is_set(each)]
    around, values = project.blocks_around(use), list[ast.expr | None]()
    for store in sorted(stores, key=lambda each: -each.lineno):
        statement = project.statement_of(store)
        if isinstance(statement, ast.Assign) and (statement.end_lineno or 0) >= use.lineno:
            continue
        if store.lineno > use.lineno or isinstance(statement, ast.AugAssign):  # which keeps the kind of value
            continue
        values += _stored_in(project, store, statement, steps)
        if statement in around:
            return values
    return [None]


def _stored_in(project: Project, store: ast.Name, statement: ast.stmt, steps: int) -> list[ast.expr | None]:
    target = project.parent(store)
    if not isinstance(statement, ast.Assign | ast.AnnAssign) or statement.value is None:
        return [None]
    if target is statement:
        return [statement.value]
    if not isinstance(target, ast.Tuple) or project.parent(target) is not statement:
        return [None]
    place, length = target.elts.index(store), len(target.elts)
    wholes = origins_of(project, statement.value, steps - 1)
    return [each.elts[place] if isinstance(each, ast.Tuple) and len(each.elts) == length else None for each in wholes]
