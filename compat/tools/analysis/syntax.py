"""Small questions about `ast` nodes, which need no knowledge of the project."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from itertools import count, takewhile
from typing import Any, TypeGuard, TypeVar

from compat.tools.analysis.outline import Function, body_of, parameters, walked

UNKNOWN: Any = object()
_Node = TypeVar("_Node", bound=ast.AST)


class CannotRewrite(Exception):
    """A rewrite might change the program's numbers. The message tells a person what to do instead."""

    def __init__(self, message: str, node: ast.AST | None = None) -> None:
        super().__init__(message)
        self.node = node


def literal(node: ast.expr | None, default: Any = UNKNOWN) -> Any:
    """`default` stands for a missing node."""
    try:
        return default if node is None else ast.literal_eval(node)
    except (ValueError, TypeError):
        return UNKNOWN


def text_of(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def last_name(node: ast.AST | None) -> str:
    """`c` of `a.b.c`, of `c` and of `a.c(...)`; else empty."""
    if isinstance(node, ast.Call):
        node = node.func
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def receiver_of(call: ast.Call) -> ast.expr:
    """`a` of `a.b(...)`."""
    return call.func.value if isinstance(call.func, ast.Attribute) else call.func


def is_name(node: ast.AST | None, name: str) -> bool:
    return isinstance(node, ast.Name) and node.id == name


def is_on_self(node: ast.AST | None) -> TypeGuard[ast.Attribute]:
    return isinstance(node, ast.Attribute) and is_name(node.value, "self")


def is_plain(node: ast.expr) -> bool:
    """It can be evaluated twice, late or not at all, with the same effect."""
    if isinstance(node, ast.Subscript):
        return is_plain(node.value) and is_plain(node.slice)
    return is_plain(node.value) if isinstance(node, ast.Attribute) else isinstance(node, ast.Name | ast.Constant)


def is_nothing(node: ast.expr | None) -> bool:
    return literal(node, None) is None


def same(one: ast.AST, other: ast.AST) -> bool:
    return ast.dump(one) == ast.dump(other)


def within(node: ast.AST, kind: type[_Node]) -> list[_Node]:
    """Operators and contexts, such as `ast.Add` and `ast.Store`, are not found."""
    return [each for each in walked(node) if isinstance(each, kind)]


def words_in(node: ast.AST) -> set[str]:
    """The names and attributes that it mentions."""
    return {last_name(each) for each in walked(node)} - {""}


def texts_in(node: ast.AST) -> set[str]:
    return {text for each in walked(node) if (text := text_of(each)) is not None}


def is_set(node: ast.AST) -> bool:
    """It is the target of an assignment."""
    return isinstance(getattr(node, "ctx", None), ast.Store)


def uses_of(name: str, node: ast.AST) -> list[ast.Name]:
    return [each for each in within(node, ast.Name) if each.id == name]


def calls_in(node: ast.AST, *names: str) -> list[ast.Call]:
    return [call for call in within(node, ast.Call) if last_name(call) in names]


def called_in(node: ast.AST) -> set[str]:
    """The last name of whatever it calls."""
    return set(map(last_name, within(node, ast.Call)))


def returns_of(function: Function) -> list[ast.Return]:
    """Its own, without those of functions inside it."""
    return body_of(function).nodes(ast.Return)


def returns_nothing(function: Function) -> bool:
    return all(is_nothing(each.value) for each in returns_of(function))


def parameter_names(function: Function) -> list[str]:
    """Those after `self`."""
    return [each.arg for each in parameters(function)[1:]]


def unused_name(wanted: str, node: ast.AST) -> str:
    taken = {each.id for each in within(node, ast.Name)} | {each.arg for each in within(node, ast.arg)}
    return next(name for n in count(1) if (name := wanted if n == 1 else f"{wanted}_{n}") not in taken)


def arguments_of(call: ast.Call, positional: Sequence[str] = ()) -> dict[str, ast.expr]:
    """The values, by name. What is spread with `*` or `**` is left out."""
    leading = takewhile(lambda each: not isinstance(each, ast.Starred), call.args)
    return dict(zip(positional, leading, strict=False)) | {each.arg: each.value for each in call.keywords if each.arg}


def spreads(call: ast.Call) -> bool:
    return any(isinstance(each, ast.Starred) for each in call.args) or any(not each.arg for each in call.keywords)


def quoted(value: object) -> str:
    """`value` as code, with the double quotes that formatters prefer."""
    code = repr(value)
    return f'"{code[1:-1]}"' if isinstance(value, str) and '"' not in value else code
