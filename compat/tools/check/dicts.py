"""The keys that a dict is seen to get, however it is built."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace

from compat.tools.check.findings import Node
from compat.tools.check.syntax import last_name, text_of
from compat.tools.index import Index
from compat.tools.outline import Scope

_BUILDERS = ("dict", "OrderedDict", "AttributeDict")
_MAX_DEPTH = 30


@dataclass(frozen=True)
class Entry:
    key: str
    node: Node  # the key, or for one in another file, the call that leads there
    value: ast.expr


def entries(node: ast.expr | None, scope: Scope, index: Index) -> list[Entry]:
    return list(_Search(index).of(node, scope, 0))


class _Search:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._seen: set[tuple[Scope, str]] = set()

    def of(self, node: ast.AST | None, scope: Scope, depth: int) -> Iterator[Entry]:
        if depth > _MAX_DEPTH:
            return
        depth += 1
        match node:
            case ast.Dict(keys=keys, values=values):
                for key, value in zip(keys, values, strict=True):
                    yield from self.of(value, scope, depth) if key is None else _entry(key, value)
            case ast.List(elts=items) | ast.Tuple(elts=items):
                for item in items:
                    if isinstance(item, ast.Tuple) and len(item.elts) == 2:
                        yield from _entry(*item.elts)
            case ast.IfExp(body=one, orelse=other) | ast.BinOp(left=one, op=ast.BitOr(), right=other):
                yield from self.of(one, scope, depth)
                yield from self.of(other, scope, depth)
            case ast.Call(func=function) if last_name(function) in _BUILDERS:
                yield from self._of_arguments(node, scope, depth)
            case ast.Call():
                yield from self._returned_by(node, scope, depth)
            case ast.Name(id=name):
                yield from self._of_variable(name, scope, depth)

    def _of_arguments(self, call: ast.Call, scope: Scope, depth: int) -> Iterator[Entry]:
        for argument in call.args:
            yield from self.of(argument, scope, depth)
        for each in call.keywords:
            yield from [Entry(each.arg, each, each.value)] if each.arg else self.of(each.value, scope, depth)

    def _returned_by(self, call: ast.Call, scope: Scope, depth: int) -> Iterator[Entry]:
        function = self._index.meaning(call.func, scope)
        if isinstance(function, Scope) and self._is_new(function, "return"):
            for statement in function.nodes(ast.Return):
                for entry in self.of(statement.value, function, depth):
                    yield entry if function.source is scope.source else replace(entry, node=call)

    def _of_variable(self, name: str, scope: Scope, depth: int) -> Iterator[Entry]:
        holder = scope.holder_of(name)
        if holder is None or not self._is_new(holder, name):
            return
        for binding in holder.bindings[name]:
            if isinstance(binding, ast.expr):
                yield from self.of(binding, holder, depth)
        for place in dict.fromkeys((holder, scope)):
            for assignment in place.nodes(ast.Assign):
                for target in assignment.targets:
                    if isinstance(target, ast.Subscript) and _is_name(target.value, name):
                        yield from _entry(target.slice, assignment.value)
            for call in place.nodes(ast.Call):
                if isinstance(call.func, ast.Attribute) and _is_name(call.func.value, name):
                    if call.func.attr == "update":
                        yield from self._of_arguments(call, place, depth)
                    elif call.func.attr == "setdefault" and len(call.args) == 2:
                        yield from _entry(*call.args)

    def _is_new(self, scope: Scope, name: str) -> bool:
        is_new = (scope, name) not in self._seen
        self._seen.add((scope, name))
        return is_new


def _entry(key: ast.expr, value: ast.expr) -> list[Entry]:
    text = text_of(key)
    return [] if text is None else [Entry(text, key, value)]


def _is_name(node: ast.expr, name: str) -> bool:
    return isinstance(node, ast.Name) and node.id == name
