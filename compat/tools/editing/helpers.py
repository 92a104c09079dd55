"""Functions and classes that rewritten code calls, and that `migrate` adds to the project."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import resources
from itertools import count
from typing import NamedTuple

from compat.tools.analysis import Source
from compat.tools.analysis.syntax import within


class Helper(NamedTuple):
    """A function or a class, with all that it needs. Both tables go from a name to the code that binds it."""

    name: str
    imports: Mapping[str, str]
    definitions: Mapping[str, str]  # in the order of their module


@cache
def stock(module: str) -> str:
    """The text of a file in `compat/tools/helpers`."""
    return (resources.files("compat.tools") / "helpers" / f"{module}.py").read_text(encoding="utf-8")


def helper_from(code: str, name: str, taken: Mapping[str, str]) -> Helper:
    """`name`, out of the module `code`. A definition gets a number if `taken` has other code under its name."""
    helper = _extracted(code, name)
    for each, definition in helper.definitions.items():
        if taken.get(each, definition) != definition:
            stem = re.sub(r"_\d+$", "", each)
            after = int(each[len(stem) + 1 :] or 1)
            free = next(new for number in count(after + 1) if (new := f"{stem}_{number}") not in helper.definitions)
            return helper_from(re.sub(rf"(?<![\w.]){each}\b", free, code), free if each == name else name, taken)
    return helper


def definitions_in(source: Source) -> dict[str, str]:
    """Its top-level functions, classes and constants, each with the comments right above it."""
    return {name: _text_of(node, source.lines) for node in source.tree.body if (name := _name_of(node))}


@cache
def _extracted(code: str, name: str) -> Helper:
    imports, definitions = _statements(code)
    needed = [name]
    for each in needed:  # which grows
        needed += sorted(definitions[each][1].difference(needed)) if each in definitions else []
    return Helper(
        name,
        {each: text for each, text in imports.items() if each in needed},
        {each: text for each, (text, _) in definitions.items() if each in needed},
    )


@cache
def _statements(code: str) -> tuple[dict[str, str], dict[str, tuple[str, set[str]]]]:
    """The imports, one for each name, and the definitions with the names that each mentions."""
    lines, imports, definitions = code.splitlines(), {}, {}
    for node in ast.parse(code).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = f"from {node.module} " if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                imports[alias.asname or alias.name.partition(".")[0]] = f"{start}import {ast.unparse(alias)}"
        elif name := _name_of(node):
            definitions[name] = _text_of(node, lines), {each.id for each in within(node, ast.Name)}
    return imports, definitions


def _name_of(node: ast.stmt) -> str:
    """What it defines, if anything."""
    target = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "target", None)
    return getattr(node, "name", "") or getattr(target, "id", "")


def _text_of(node: ast.stmt, lines: Sequence[str]) -> str:
    first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ()))) - 1
    while first and lines[first - 1].startswith("#"):
        first -= 1
    return "\n".join(lines[first : node.end_lineno])
