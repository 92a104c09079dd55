"""Which tensors come from a transposed one. Since torch 1.7 they keep its layout, where they used to be contiguous."""

from __future__ import annotations

import ast
from enum import IntEnum

from compat.releases.timeline import words
from compat.tools.analysis import Class, Function, Project, Scope, parameters, scope_of
from compat.tools.analysis.index import Instance
from compat.tools.analysis.syntax import is_on_self, last_name, receiver_of

_TRANSPOSE = words("t transpose permute movedim moveaxis swapaxes swapdims")
_SHARE_MEMORY = words("detach squeeze unsqueeze narrow select expand expand_as chunk split unbind")
_MAKE_CONTIGUOUS = words(
    """contiguous reshape reshape_as view view_as flatten repeat matmul mm bmm addmm linear Linear LayerNorm layer_norm
    Conv1d conv1d LSTM GRU Embedding softmax log_softmax size dim numel item tolist numpy len int_ range stack gather
    index_select masked_select zeros ones arange"""
)
_MOST_DEPTH = 12


class Layout(IntEnum):
    CONTIGUOUS = 0  # or unknown
    TRANSPOSED = 1  # then as now
    INHERITED = 2  # it was computed from a transposed tensor


class Layouts:
    """It errs towards INHERITED, since `reshape` does whatever `view` does."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._known: dict[ast.AST, Layout] = {}

    def of(self, node: ast.expr, depth: int = _MOST_DEPTH) -> Layout:
        if node not in self._known and depth:
            self._known[node] = Layout.CONTIGUOUS
            self._known[node] = self._of(node, depth - 1)
        return self._known.get(node, Layout.CONTIGUOUS)

    def _of(self, node: ast.expr, depth: int) -> Layout:
        match node:
            case ast.Name():
                return max((self.of(each, depth) for each in self._values(node)), default=Layout.CONTIGUOUS)
            case ast.Attribute(attr="T" | "mT"):
                return Layout.TRANSPOSED
            case ast.Attribute(attr="data") | ast.Subscript():
                return self.of(node.value, depth)
            case ast.Tuple():
                return max((self.of(each, depth) for each in node.elts), default=Layout.CONTIGUOUS)
            case ast.IfExp():
                return max(self.of(node.body, depth), self.of(node.orelse, depth))
            case ast.BinOp() if not isinstance(node.op, ast.MatMult):
                return self._computed([node.left, node.right], depth)
            case ast.UnaryOp():
                return self._computed([node.operand], depth)
            case ast.Compare():
                return self._computed([node.left, *node.comparators], depth)
            case ast.Call():
                return self._result(node, depth)
        return Layout.CONTIGUOUS

    def _computed(self, operands: list[ast.expr], depth: int) -> Layout:
        return Layout.INHERITED if any(self.of(each, depth) for each in operands) else Layout.CONTIGUOUS

    def _result(self, call: ast.Call, depth: int) -> Layout:
        called = self._project.meaning(call.func)
        if isinstance(called, Scope):
            returned = (self.of(each.value, depth) for each in called.nodes(ast.Return) if each.value)
            return max(returned, default=Layout.CONTIGUOUS)
        is_layer = isinstance(called, Instance) and not isinstance(called.of, Class)
        name = str(called.of).rpartition(".")[2] if isinstance(called, Instance) and is_layer else last_name(call)
        is_method = isinstance(call.func, ast.Attribute) and not isinstance(called, str) and not is_on_self(call.func)
        operands = [*[receiver_of(call)] * is_method, *call.args]
        if name in _MAKE_CONTIGUOUS or not operands or str(called).startswith("numpy."):
            return Layout.CONTIGUOUS
        if name in _TRANSPOSE:
            return max(Layout.TRANSPOSED, self.of(operands[0], depth))
        return self.of(operands[0], depth) if name in _SHARE_MEMORY else self._computed(operands, depth)

    def _values(self, name: ast.Name) -> list[ast.expr]:
        """What was last assigned to it, and in each branch since. For a parameter, what the project passes."""
        scope, found = scope_of(name), []
        around = self._project.blocks_around(name)
        for each in reversed(scope.nodes(ast.Assign)):
            targets = (part for target in each.targets for part in getattr(target, "elts", [target]))
            is_earlier = (each.end_lineno or 0) < name.lineno
            if is_earlier and any(isinstance(part, ast.Name) and part.id == name.id for part in targets):
                found.append(each.value)
                if each in around:
                    return found
        return found + self._passed(scope, name.id)

    def _passed(self, scope: Scope, name: str) -> list[ast.expr]:
        if not isinstance(scope.node, Function) or name not in (names := [each.arg for each in parameters(scope.node)]):
            return []
        place, found = names.index(name) - (names[0] in ("self", "cls")), []
        for call in self._project.calls(scope.node.name):
            if self._project.meaning(call.func) is scope and place >= 0:
                found += [*call.args[place : place + 1], *(each.value for each in call.keywords if each.arg == name)]
        return found
