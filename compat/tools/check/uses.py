"""Where a file imports or spells out a name from outside the project."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from compat.tools.check.findings import Node
from compat.tools.check.project import last_name
from compat.tools.index import Index
from compat.tools.outline import Imported, Scope
from compat.tools.sources import Source

_CAUGHT = ("ImportError", "ModuleNotFoundError", "AttributeError", "Exception")


@dataclass(frozen=True)
class Use:
    dotted: str
    node: Node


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


def missing_names(source: Source, index: Index, is_missing: Callable[[str], bool]) -> Iterator[Use]:
    """Imports and whole chains of attributes. A name that is reported where it is imported is not reported again."""
    for scope in index.scopes(source):
        found = [use for use in imports_in(scope, index) if is_missing(use.dotted)]
        attributes = scope.nodes(ast.Attribute)
        outer = {node.value: node for node in attributes}
        for node in attributes:
            if isinstance(node.value, ast.Name) and (root := index.dotted(node.value, scope)) and not is_missing(root):
                parts = [root, node.attr]
                while node in outer:
                    node = outer[node]
                    parts.append(node.attr)
                if is_missing(dotted := ".".join(parts)) and isinstance(node.ctx, ast.Load):
                    found.append(Use(dotted, node))
        yield from _without_fallbacks(found, scope) if found else ()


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
