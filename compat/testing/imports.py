"""What a source file imports as it loads."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from compat.io.parsing import Unreadable, parse


def syntax_of(file: str | Path) -> ast.AST:
    """Empty for a file that does not parse. Importing it will say why."""
    try:
        return parse(Path(file).read_bytes())
    except (OSError, Unreadable):
        return ast.Module([], [])


def imported_by(module: Any) -> set[str]:
    """The dotted names that its source imports outside functions, and each of their parents."""
    file = vars(module).get("__file__")
    return _imported_by(file, vars(module).get("__package__")) if file else set()


@cache
def _imported_by(file: str, package: str | None) -> set[str]:
    paths = [name.split(".") for name in _names(syntax_of(file), package)]
    return {".".join(parts[:length]) for parts in paths for length in range(1, len(parts) + 1)}


def _names(node: ast.AST, package: str | None) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        try:
            parent = resolve_name("." * node.level + (node.module or ""), package)
        except ImportError:
            return
        yield from (f"{parent}.{alias.name}" for alias in node.names)
    elif not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.expr):
        for child in ast.iter_child_nodes(node):
            yield from _names(child, package)
