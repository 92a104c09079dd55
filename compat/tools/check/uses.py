"""Where a file imports or spells out a name from outside the project."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import NamedTuple

from compat.tools.check.findings import Node
from compat.tools.check.syntax import last_name
from compat.tools.index import Index
from compat.tools.outline import Imported, Scope

_CAUGHT = ("ImportError", "ModuleNotFoundError", "AttributeError", "Exception")


class Use(NamedTuple):
    dotted: str
    node: Node
    root: str = ""  # what the chain's first name stands for; empty for an import


def imports_in(scope: Scope, index: Index) -> Iterator[Use]:
    statements: list[ast.Import | ast.ImportFrom] = [*scope.nodes(ast.Import), *scope.nodes(ast.ImportFrom)]
    for statement in statements:
        if isinstance(statement, ast.ImportFrom) and statement.level:
            continue
        start = f"{statement.module}." if isinstance(statement, ast.ImportFrom) else ""
        for alias in statement.names:
            written = f"{start}{alias.name}".removesuffix(".*")
            if index.is_outside(Imported(written), scope.source):
                yield Use(written, alias)


def uses_in(scope: Scope, index: Index) -> list[Use]:
    """Imports, and whole chains of attributes that start from an import."""
    found = list(imports_in(scope, index))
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


def missing(uses: list[Use], scope: Scope, is_missing: Callable[[str], object]) -> list[Use]:
    """A name that is reported where it is imported is not reported again."""
    found = [use for use in uses if is_missing(use.dotted) and not (use.root and is_missing(use.root))]
    return _without_fallbacks(found, scope) if found else []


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
