"""One pass over a file's tree: its scopes, what each name is bound to, and the nodes in each."""

from __future__ import annotations

import ast
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from compat.tools.analysis.sources import Source

Function = ast.FunctionDef | ast.AsyncFunctionDef
_Node = TypeVar("_Node", bound=ast.AST)


@dataclass(frozen=True)
class Imported:
    dotted: str
    level: int = 0  # the leading dots of a relative import


# An expression is the value that was assigned; None is a value that cannot be told, such as a loop's.
Binding = Imported | ast.ClassDef | Function | ast.arg | ast.expr | None


class Scope:
    """The top of a file, a class's body or a function's."""

    def __init__(self, source: Source, node: ast.AST, parent: Scope | None) -> None:
        self.source = source
        self.node = node
        self.parent = parent
        self.bindings: dict[str, list[Binding]] = {}
        self.starred: list[Imported] = []
        self._nodes: dict[type, list[Any]] = defaultdict(list)

    def nodes(self, kind: type[_Node]) -> list[_Node]:
        """Those of this scope itself, in the order of the text."""
        return self._nodes.get(kind, [])

    def holder_of(self, name: str) -> Scope | None:
        """The scope in which `name`, written here, is bound."""
        scope: Scope | None = self
        while scope is not None:
            if name in scope.bindings and (scope is self or not isinstance(scope.node, ast.ClassDef)):
                return scope
            scope = scope.parent
        return None

    def imports(self) -> list[Imported]:
        bound = (each for bindings in self.bindings.values() for each in bindings if isinstance(each, Imported))
        return [*bound, *self.starred]

    def bind(self, name: str, binding: Binding) -> None:
        self.bindings.setdefault(name, []).append(binding)


_OPENS_SCOPE = frozenset({ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda})
_BINDS = frozenset({ast.Assign, ast.AnnAssign, ast.NamedExpr, ast.Import, ast.ImportFrom})
_NO_CHILDREN = frozenset({"ctx", "op", "ops", "attr", "arg", "name", "type_comment", "conversion", "level", "module"})
_NO_NODES = frozenset({type(None), str, int, bool})  # what else the fields of a node hold


def scopes_of(source: Source) -> list[Scope]:
    """The top of the file comes first. There is no recursion here, so whatever parses can be walked."""
    scopes = [Scope(source, source.tree, None)]
    vars(source.tree)["scope"] = scopes[0]
    for scope in scopes:  # which grows
        body = scope.node.body  # type: ignore[attr-defined]
        waiting: list[Any] = body[::-1] if isinstance(body, list) else [body]
        nodes, plain_targets = scope._nodes, set()
        while waiting:
            node = waiting.pop()
            kind: type = type(node)
            if kind in _NO_NODES:
                continue
            node.scope = scope
            nodes[kind].append(node)
            if kind is ast.Name:
                if type(node.ctx) is ast.Store and node not in plain_targets:
                    scope.bind(node.id, None)
                continue
            if kind is ast.Constant:
                continue
            if kind in _OPENS_SCOPE:
                scopes.append(_opened(node, scope))
            elif kind in _BINDS:
                plain_targets.update(_bind(node, scope))
            for field in _child_fields(kind):
                child = getattr(node, field)
                if type(child) is list:
                    waiting += child[::-1]
                elif child is not None:
                    waiting.append(child)
    return scopes


def scope_of(node: ast.AST) -> Scope:
    """The one in which `node` is evaluated. For a function or a class, that is the scope around it."""
    return node.scope  # type: ignore[attr-defined]


def body_of(node: Function | ast.ClassDef) -> Scope:
    return node.body_scope  # type: ignore[union-attr]


def children_of(node: ast.AST) -> list[ast.AST]:
    """As `ast.iter_child_nodes` gives them, but sooner, and without operators and contexts."""
    children = []
    kind: type = type(node)
    for field in _fields_with_nodes(kind):
        child = getattr(node, field, None)
        if type(child) is list:
            children += [each for each in child if type(each) not in _NO_NODES]
        elif type(child) not in _NO_NODES:
            children.append(child)
    return children


def walked(node: ast.AST) -> list[ast.AST]:
    """It and all the nodes inside it, the outer ones first. Trees never change, so the node keeps the list."""
    if (nodes := vars(node).get("walked")) is None:
        nodes = vars(node)["walked"] = [node]
        for each in nodes:  # which grows
            if type(each) is not ast.Name:
                nodes += children_of(each)
    return nodes


def parameters(function: Function | ast.Lambda) -> list[ast.arg]:
    """Those that can be passed by position."""
    return [*function.args.posonlyargs, *function.args.args]


@cache
def _child_fields(kind: type) -> tuple[str, ...]:
    """Those within one scope, the last first."""
    return tuple(field for field in reversed(_fields_with_nodes(kind)) if field != "body" or kind not in _OPENS_SCOPE)


@cache
def _fields_with_nodes(kind: type[ast.AST]) -> tuple[str, ...]:
    return () if kind is ast.Constant else tuple(field for field in kind._fields if field not in _NO_CHILDREN)


def _opened(node: Function | ast.ClassDef | ast.Lambda, parent: Scope) -> Scope:
    scope = vars(node)["body_scope"] = Scope(parent.source, node, parent)
    if not isinstance(node, ast.Lambda):
        parent.bind(node.name, node)
    if not isinstance(node, ast.ClassDef):
        for parameter in filter(None, [*parameters(node), node.args.vararg, *node.args.kwonlyargs, node.args.kwarg]):
            scope.bind(parameter.arg, parameter)
    return scope


def _bind(node: ast.AST, scope: Scope) -> list[ast.Name]:
    """Returns the names that got a known value."""
    match node:
        case ast.Import(names=aliases):
            for alias in aliases:
                top = alias.name.partition(".")[0]
                scope.bind(alias.asname or top, Imported(alias.name if alias.asname else top))
        case ast.ImportFrom(module=module, names=aliases, level=level):
            for alias in aliases:
                if alias.name == "*":
                    scope.starred.append(Imported(module or "", level))
                else:
                    scope.bind(alias.asname or alias.name, Imported(f"{module or ''}.{alias.name}".lstrip("."), level))
        case ast.Assign(value=value) | ast.AnnAssign(value=value) | ast.NamedExpr(value=value):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            names = [target for target in targets if isinstance(target, ast.Name)]
            for name in names:
                scope.bind(name.id, value)
            return names
    return []
