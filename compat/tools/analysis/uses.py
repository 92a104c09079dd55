"""Where a file imports or spells out a name from outside the project."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from compat.tools.analysis.findings import Node
from compat.tools.analysis.index import Index
from compat.tools.analysis.outline import Imported, Scope
from compat.tools.analysis.project import Project
from compat.tools.analysis.syntax import last_name

_CAUGHT = ("ImportError", "ModuleNotFoundError", "AttributeError", "Exception")


class Use(NamedTuple):
    dotted: str
    node: Node
    root: str = ""  # what the chain's first name stands for; empty for an import


def _imports_in(scope: Scope, index: Index) -> Iterator[Use]:
    statements: list[ast.Import | ast.ImportFrom] = [*scope.nodes(ast.Import), *scope.nodes(ast.ImportFrom)]
    for statement in statements:
        if isinstance(statement, ast.ImportFrom) and statement.level:
            continue
        start = f"{statement.module}." if isinstance(statement, ast.ImportFrom) else ""
        for alias in statement.names:
            written = f"{start}{alias.name}".removesuffix(".*")
            if index.is_outside(Imported(written), scope.source):
                yield Use(written, alias)


def _uses_in(scope: Scope, index: Index) -> list[Use]:
    """Imports, and whole chains of attributes that start from an import."""
    found = list(_imports_in(scope, index))
    attributes = scope.nodes(ast.Attribute)
    roots: dict[str, str] = {"self": ""}
    outer: dict[ast.expr, ast.Attribute] = {}
    for node in attributes:  # a chain comes from the outside in
        outer[node.value] = node
        if type(node.value) is ast.Name:
            if node.value.id not in roots:
                roots[node.value.id] = index.dotted(node.value, scope)
            if root := roots[node.value.id]:
                dotted = f"{root}.{node.attr}"
                while node in outer:
                    node = outer[node]
                    dotted += f".{node.attr}"
                if type(node.ctx) is ast.Load:
                    found.append(Use(dotted, node, root))
    return found


@lru_cache(maxsize=1)
def uses_by_scope(project: Project) -> dict[Scope, list[Use]]:
    return {scope: uses for scope in project.scopes if (uses := _uses_in(scope, project.index))}


def missing_names(project: Project, is_missing: Callable[[str], object]) -> Iterator[Use]:
    """A name that is reported where it is imported is not reported again."""
    is_missing = cache(is_missing)
    for scope, uses in uses_by_scope(project).items():
        if found := [use for use in uses if is_missing(use.dotted) and not (use.root and is_missing(use.root))]:
            yield from _without_fallbacks(found, scope)


def _without_fallbacks(uses: list[Use], scope: Scope) -> list[Use]:
    """`try: <one spelling> except ImportError: <another>` is right as long as either spelling is."""
    for statement in scope.nodes(ast.Try):
        handlers = [handler for handler in statement.handlers if _catches_a_missing_name(handler)]
        if not handlers or not all(map(_binds, statement.body)) or not any(map(_binds, handlers[0].body)):
            continue
        tried, fallen_back = (
            [use for use in uses if body[0].lineno <= use.node.lineno <= (body[-1].end_lineno or 0)]
            for body in (statement.body, handlers[0].body)
        )
        if not (tried and fallen_back):
            uses = [use for use in uses if use not in tried + fallen_back]
    return uses


def _catches_a_missing_name(handler: ast.ExceptHandler) -> bool:
    kinds = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    return any(kind is None or last_name(kind) in _CAUGHT for kind in kinds)


def _binds(statement: ast.stmt) -> bool:
    """To something of use: `Logger = None` is no fallback."""
    if isinstance(statement, ast.Assign):
        return isinstance(statement.value, ast.Name | ast.Attribute)
    return isinstance(statement, ast.Import | ast.ImportFrom)


def attribute_for(use: Use, dotted: str) -> ast.Attribute | None:
    """The part of a chain that spells `dotted`, with which the chain's name begins."""
    node = use.node
    for _ in range(use.dotted.count(".") - dotted.count(".")):
        node = getattr(node, "value", node)
    return node if isinstance(node, ast.Attribute) else None
