"""The files that are migrated together, at one moment between two rules."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from compat.releases import Release
from compat.tools.classes import Class, Role, lightning_path
from compat.tools.imports import Modules
from compat.tools.index import Index
from compat.tools.migrate.syntax import UNKNOWN, is_on_self, last_name, literal
from compat.tools.outline import Function, Imported, Scope
from compat.tools.sources import Source

_Node = TypeVar("_Node", bound=ast.AST)
_MOST_ALIASES = 8


class Trees:
    """The parent and the file of each node. It outlives a `Project`, so a file is walked once for each version."""

    def __init__(self) -> None:
        self.parents: dict[ast.AST, ast.AST] = {}
        self.sources: dict[ast.AST, Source] = {}
        self._kinds: dict[Source, dict[type, list[Any]]] = {}

    def of(self, source: Source) -> dict[type, list[Any]]:
        if source not in self._kinds:
            self.sources[source.tree] = source
            kinds = self._kinds[source] = defaultdict(list)
            waiting: list[ast.AST] = [source.tree]
            while waiting:
                node = waiting.pop()
                kinds[type(node)].append(node)
                children = list(ast.iter_child_nodes(node))
                self.parents.update(dict.fromkeys(children, node))
                waiting += reversed(children)
        return self._kinds[source]


class Project:
    """`sources` holds the files that were asked for, which are `writable`, and those that they import."""

    def __init__(
        self,
        sources: Sequence[Source],
        writable: Collection[Path],
        release: Release,
        trees: Trees,
        only_old: bool = False,
    ) -> None:
        """With `only_old`, the classes and calls that are Lightning 2's already are out of sight."""
        self._only_old = only_old
        self.sources = list(sources)
        self.writable = writable
        self.release = release
        self.index = Index(sources)
        self._trees = trees
        self._kinds = [trees.of(source) for source in sources]
        self._named: dict[type, dict[str, list[Any]]] = {}
        self.classes = [cls for source in sources for cls in self.index.classes_in(source)]
        self.classes = [cls for cls in self.classes if not self._is_hidden(cls.lightning_base)]
        self.modules = self.with_role(Role.MODULE)
        self.callbacks = self.with_role(Role.CALLBACK)

    def with_files(self, changed: dict[Source, Source], *, only_old: bool = False) -> Project:
        sources = [changed.get(each, each) for each in self.sources]
        return Project(sources, self.writable, self.release, self._trees, only_old or self._only_old)

    def _is_hidden(self, dotted: str) -> bool:
        return self._only_old and dotted.startswith("lightning.")

    def with_role(self, role: Role) -> list[Class]:
        return [cls for cls in self.classes if cls.role is role]

    def nodes(self, kind: type[_Node], source: Source | None = None) -> list[_Node]:
        tables = self._kinds if source is None else [self._trees.of(source)]
        return [node for kinds in tables for node in kinds.get(kind, ())]

    def calls(self, *names: str) -> list[ast.Call]:
        return self._with_name(ast.Call, names)

    def attributes(self, *names: str) -> list[ast.Attribute]:
        return self._with_name(ast.Attribute, names)

    def _with_name(self, kind: type[_Node], names: Sequence[str]) -> list[_Node]:
        if kind not in self._named:
            self._named[kind] = defaultdict(list)
            for node in self.nodes(kind):
                self._named[kind][last_name(node)].append(node)
        return [node for name in names for node in self._named[kind].get(name, ())]

    def methods(self, *names: str, of: Sequence[Class] | None = None) -> list[tuple[Class, Function]]:
        """Those of the modules, unless `of` names other classes."""
        classes = self.modules if of is None else of
        return [(cls, cls.methods[name]) for cls in classes for name in names if name in cls.methods]

    def parent(self, node: ast.AST) -> ast.AST:
        return self._trees.parents[node]

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self._trees.parents:
            node = self._trees.parents[node]
            yield node

    def source_of(self, node: ast.AST) -> Source:
        return self._trees.sources[[node, *self.ancestors(node)][-1]]

    def statement_of(self, node: ast.AST) -> ast.stmt:
        return next(each for each in (node, *self.ancestors(node)) if isinstance(each, ast.stmt))

    def block_of(self, statement: ast.stmt) -> list[ast.stmt]:
        fields = ast.iter_fields(self.parent(statement))
        return next(block for _, block in fields if isinstance(block, list) and statement in block)

    def function_of(self, node: ast.AST) -> Function | None:
        return next((each for each in self.ancestors(node) if isinstance(each, Function)), None)

    def class_of(self, node: ast.AST) -> Class | None:
        return self.index.class_around(self.scope_of(node))

    def scope_of(self, node: ast.AST) -> Scope:
        inner = node
        for outer in self.ancestors(node):
            if isinstance(outer, Function | ast.ClassDef) and inner in outer.body:
                return self.index.scope_of(outer)
            inner = outer
        return self.index.scopes(self.source_of(node))[0]

    def dotted(self, node: ast.expr) -> str:
        return self.index.dotted(node, self.scope_of(node))

    def lightning_name(self, node: ast.expr) -> str:
        """`EarlyStopping`, if `node` stands for that name of Lightning's under any alias; else empty."""
        return (lightning_path(self.dotted(node)) or "").rpartition(".")[2]

    def lightning_calls(self, *names: str) -> list[ast.Call]:
        return [call for call, name in self._lightning_calls if name in names]

    @cached_property
    def _lightning_calls(self) -> list[tuple[ast.Call, str]]:
        scopes = [scope for source in self.sources for scope in self.index.scopes(source)]
        called = [(call, self.index.dotted(call.func, scope)) for scope in scopes for call in scope.nodes(ast.Call)]
        return [
            (call, name.rpartition(".")[2])
            for call, name in called
            if lightning_path(name) and not self._is_hidden(name)
        ]

    def values_of(self, node: ast.expr, depth: int = _MOST_ALIASES) -> list[ast.expr]:
        """Each expression that `node` may hold, through assignments and conditions. What cannot be told stays."""
        if isinstance(node, ast.IfExp):
            given: list[Any] = [node.body, node.orelse]
        elif isinstance(node, ast.Name):
            holder = self.scope_of(node).holder_of(node.id)
            given = holder.bindings[node.id] if holder else []
        elif is_on_self(node) and (cls := self.class_of(node)):
            given = [value for each in cls.family() for value, _ in self.index.own_attributes(each).get(node.attr, ())]
        else:
            given = []
        known = [each for each in given if isinstance(each, ast.expr) and each in self._trees.parents]
        found = [value for each in known for value in self.values_of(each, depth - 1)] if depth else []
        return found if found and len(known) == len(given) else [*found, node]

    def value_of(self, node: ast.expr) -> ast.expr:
        values = self.values_of(node)
        return values[0] if len(values) == 1 else node

    def constant(self, node: ast.expr | None) -> Any:
        """The value of a literal, or of a name that is only ever given one."""
        return UNKNOWN if node is None else literal(self.value_of(node))

    def references(self, cls: Class, name: str) -> list[ast.Attribute]:
        """Each `.name` that may stand for that method of `cls`."""
        family = cls.family()
        return [
            node
            for node in self.attributes(name)
            if self.class_of(node) in family or last_name(node.value) not in ("self", "super")
        ]


def with_imported(sources: Sequence[Source], index: Index, known: Sequence[Source] = ()) -> list[Source]:
    """`sources`, and every file of the project that they import, directly or not."""
    modules = Modules([*sources, *known])
    found = dict.fromkeys(sources)
    for source in (waiting := list(sources)):
        for scope in index.scopes(source):
            bound = [each for bindings in scope.bindings.values() for each in bindings if isinstance(each, Imported)]
            whole = [Imported(alias.name) for node in scope.nodes(ast.Import) for alias in node.names]
            for start in filter(None, (modules.start_of(each, source) for each in (*bound, *whole, *scope.starred))):
                module, parts = start
                for length in range(len(parts) + 1):
                    other = modules.source_of(module.joinpath(*parts[:length]))
                    if other is not None and other not in found:
                        found[other] = None
                        waiting.append(other)
    return list(found)
