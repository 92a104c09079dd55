"""The strings that an expression may give, such as the names behind `f"{stage}_loss"`."""

from __future__ import annotations

import ast
from itertools import islice, product

from compat.tools.analysis.outline import Function, parameters, scope_of
from compat.tools.analysis.project import Project
from compat.tools.analysis.syntax import arguments_of, text_of

_MOST_STEPS = 6
_MOST_TEXTS = 64


def possible_texts(project: Project, node: ast.AST | None, steps: int = _MOST_STEPS) -> set[str]:
    """Those that the project's literals lead to. It may give others too."""
    if (text := text_of(node)) is not None:
        return {text}
    if not steps:
        return set()
    match node:
        case ast.JoinedStr(values=values):
            return _joined(project, [getattr(x, "value", x) if text_of(x) is None else x for x in values], steps)
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return _joined(project, [left, right], steps)
        case ast.BinOp(left=left, op=ast.Mod(), right=right) if (text := text_of(left)) and text.count("%") == 1:
            return {text.replace("%s", each) for each in possible_texts(project, right, steps - 1)}
        case ast.Call(func=ast.Attribute(value=left, attr="format"), args=[right]) if text := text_of(left):
            return {text.replace("{}", each) for each in possible_texts(project, right, steps - 1)}
        case ast.Name() | ast.IfExp() | ast.Attribute():
            values = [each for each in project.values_of(node) if each is not node]
            values += _arguments_for(project, node) if isinstance(node, ast.Name) else []
            return {text for each in values for text in possible_texts(project, each, steps - 1)}
    return set()


def _joined(project: Project, parts: list[ast.expr], steps: int) -> set[str]:
    choices = [sorted(possible_texts(project, each, steps - 1)) for each in parts]
    return set(map("".join, islice(product(*choices), _MOST_TEXTS)))


def _arguments_for(project: Project, name: ast.Name) -> list[ast.expr]:
    """What callers pass for it, if it is a parameter."""
    holder = scope_of(name).holder_of(name.id)
    function = holder.node if holder else None
    if not isinstance(function, Function):
        return []
    names = [each.arg for each in parameters(function)]
    defaults = dict(zip(reversed(names), reversed(function.args.defaults), strict=False))
    names = names[1:] if names[:1] == ["self"] and project.class_of(function) else names
    given = [(defaults | arguments_of(call, names)).get(name.id) for call in project.calls(function.name)]
    return [each for each in given if each is not None]
