"""The text of a helper for one project: only the branches that hold for its release and its libraries."""

from __future__ import annotations

import ast
import re
from functools import cache

from compat.tools.editing.helpers import stock

_SIBLING = re.compile(r"^from \.(\w+) import (?:\([^)]*\)|.*)\n", re.MULTILINE)
_FLAGS = re.compile(r"^((?:_[A-Z_]+ = )+)True\n", re.MULTILINE)
_FOR_OUR_TOOLS = re.compile(r"  # (?:noqa|type): .*")


def tailored(module: str, *behaviours: object, **given: bool) -> str:
    """A file of `helpers`, after those that it imports. Each flag has its value from `given` or from a behaviour."""
    text = _joined(module)
    names = {name.strip("_").lower() for line in _FLAGS.findall(text) for name in line.split()[::2]}
    values = {name: getattr(each, name) for each in behaviours for name in names if hasattr(each, name)} | given
    return _decided(_FLAGS.sub("", text), frozenset((f"_{name.upper()}", values[name]) for name in names))


@cache
def _joined(module: str) -> str:
    texts = (_SIBLING.sub("", stock(each)) for each in _with_imported(module))
    return _FOR_OUR_TOOLS.sub("", "\n\n".join(texts))


def _with_imported(module: str) -> list[str]:
    earlier = (each for sibling in _SIBLING.findall(stock(module)) for each in _with_imported(sibling))
    return list(dict.fromkeys([*earlier, module]))


@cache
def _decided(text: str, flags: frozenset[tuple[str, bool]]) -> str:
    """No test of a flag lies inside another, so they can be settled from the last to the first."""
    lines, values = text.split("\n"), {**dict(flags), **{f"not {name}": not value for name, value in flags}}
    tests = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.If | ast.IfExp))
    for node in sorted(tests, key=lambda node: -node.lineno):
        if (holds := values.get(ast.unparse(node.test))) is None:
            continue
        if isinstance(node, ast.IfExp):
            line, kept = lines[node.lineno - 1], node.body if holds else node.orelse
            middle = line[kept.col_offset : kept.end_col_offset]
            lines[node.lineno - 1] = line[: node.col_offset] + middle + line[node.end_col_offset :]
            continue
        start, otherwise = node.lineno - 1, node.body[-1].end_lineno or 0
        branch = lines[start + 1 : otherwise] if holds else lines[otherwise + 1 : node.end_lineno]
        branch = branch[1:] if branch[:1] == [""] else branch
        start -= not branch and not lines[start - 1]
        lines[start : node.end_lineno] = [line[4:] for line in branch]
    return "\n".join(lines)
