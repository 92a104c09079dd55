"""A helper that serves many releases, cut down to what one project needs.

Such a helper declares constants in capitals, the switches, and tests them in `if` statements that test nothing else.
It may take names from another helper with `from .other import name`.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping

from compat.tools.editing.helpers import stock

_SIBLING = re.compile(r"^from \.(\w+) import .*$", re.MULTILINE)
_INDENT = 4


def specialized(module: str, switches: Mapping[str, object]) -> str:
    """The text of a stock helper, with only those branches that `switches` choose."""
    text = _with_siblings(module)
    lines = text.splitlines()
    kept = dict(enumerate(lines, 1))
    for branch in _branches(ast.parse(text), switches):
        end, body_end = branch.end_lineno or 0, branch.body[-1].end_lineno or 0
        header_end = branch.test.end_lineno or 0
        otherwise = next((n for n in range(body_end + 1, end) if lines[n - 1].strip() == "else:"), end)
        is_on = _value(branch.test, switches)
        chosen = range(header_end + 1, body_end + 1) if is_on else range(otherwise + 1, end + 1)
        for number in kept.keys() & range(branch.lineno, end + 1):
            if number in chosen:
                kept[number] = kept[number][_INDENT:]
            else:
                del kept[number]
    return re.sub(r"\n{3,}(?= )", "\n\n", "\n".join(kept.values())) + "\n"


def _with_siblings(module: str) -> str:
    return _SIBLING.sub(lambda match: _with_siblings(match[1]), stock(module))


def _branches(tree: ast.AST, switches: Mapping[str, object]) -> Iterator[ast.If]:
    for node in ast.walk(tree):
        if isinstance(node, ast.If) and _value(node.test, switches) is not None:
            yield node


def _value(test: ast.expr, switches: Mapping[str, object]) -> bool | None:
    """None for a test that only a run can decide."""
    match test:
        case ast.Name(id=name) if name.isupper():
            return bool(switches[name])
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            value = _value(operand, switches)
            return None if value is None else not value
        case ast.BoolOp(op=operator, values=parts):
            values = [_value(each, switches) for each in parts]
            return None if None in values else (all if isinstance(operator, ast.And) else any)(values)
    return None
