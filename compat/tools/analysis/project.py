"""The files that are checked or migrated together, and the questions that finders and fixers ask about them."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

from compat.releases import Release
from compat.tools.analysis.classes import Class, Kind, Role, lightning_path
from compat.tools.analysis.imports import Modules
from compat.tools.analysis.index import Index, Instance, Meaning
from compat.tools.analysis.outline import Function, Imported, scope_of
from compat.tools.analysis.sources import Source
from compat.tools.analysis.syntax import UNKNOWN, is_on_self, last_name, literal
from compat.tools.analysis.yaml_files import Item

_Node = TypeVar("_Node", bound=ast.AST)
_Named = TypeVar("_Named", ast.Call, ast.Attribute)
_MOST_ALIASES = 8


class Project:
    """It never changes: `migrate` makes a new one after each fixer that edits a file.

    Asking for a node's parent walks its file a second time, so finders go by scopes and names where they can.
    """

    def __init__(
        self, sources: Sequence[Source], release: Release | None, *, is_guess: bool = False, only_old: bool = False
    ) -> None:
        """With `only_old`, the classes and calls that are Lightning 2's already are out of sight."""
        self.sources = list(sources)
        self.likely_release = release
        self.sure_release = None if is_guess else release  # only this one may excuse a construct
        self._is_guess, self._only_old = is_guess, only_old
        self.index = Index(sources)
        self.scopes = [scope for source in sources for scope in source.scopes]
        self._order = {source: place for place, source in enumerate(sources)}
        self._nodes: dict[type, list[Any]] = {}
        self._named: dict[type, dict[str, list[Any]]] = {}
        classes = (cls for source in sources for cls in self.index.classes_in(source))
        self.classes = [cls for cls in classes if not self._is_hidden(cls.lightning_base)]
        self.modules = self.with_role(Role.MODULE)
        self.callbacks = self.with_role(Role.CALLBACK)

    @property
    def release(self) -> Release:
        """For fixers, which always have one, and for the finders that run only if there is one."""
        assert self.likely_release is not None
        return self.likely_release

    def with_files(self, changed: Mapping[Source, Source], *, only_old: bool = False) -> Project:
        sources = [changed.get(each, each) for each in self.sources]
        return Project(sources, self.likely_release, is_guess=self._is_guess, only_old=only_old or self._only_old)

    def _is_hidden(self, dotted: str) -> bool:
        return self._only_old and dotted.startswith("lightning.")

    # Imports

    @cached_property
    def imports(self) -> set[str]:
        return {name for source in self.sources for name in source.imports}

    @cached_property
    def uses_lightning(self) -> bool:
        return any(each.imports_lightning for each in self.sources)

    @cached_property
    def has_switched(self) -> bool:
        """It imports Lightning by the new name alone."""
        return self.uses_lightning and not any(each.imports_old_package for each in self.sources)

    # Classes

    def with_role(self, role: Role) -> list[Class]:
        return [cls for cls in self.classes if cls.role is role]

    def methods(self, *names: str, of: Sequence[Class] | None = None) -> list[tuple[Class, Function]]:
        """Those of the modules, unless `of` names other classes."""
        classes = self.modules if of is None else of
        return [(cls, cls.methods[name]) for cls in classes for name in names if name in cls.methods]

    # Finding nodes

    def nodes(self, kind: type[_Node], source: Source | None = None) -> list[_Node]:
        if source is not None:
            return [node for scope in source.scopes for node in scope.nodes(kind)]
        if kind not in self._nodes:
            self._nodes[kind] = [node for scope in self.scopes for node in scope.nodes(kind)]
        return self._nodes[kind]

    def calls(self, *names: str) -> list[ast.Call]:
        return self._with_name(ast.Call, names)

    def attributes(self, *names: str) -> list[ast.Attribute]:
        return self._with_name(ast.Attribute, names)

    def _with_name(self, kind: type[_Named], names: Sequence[str]) -> list[_Named]:
        if kind not in self._named:
            named = self._named[kind] = defaultdict(list)
            for node in self.nodes(kind):
                named[node.attr if type(node) is ast.Attribute else last_name(node)].append(node)
        return self._in_order(node for name in names for node in self._named[kind].get(name, ()))

    def _in_order(self, nodes: Iterable[_Named]) -> list[_Named]:
        return sorted(nodes, key=lambda node: (self._order[self.source_of(node)], node.lineno, node.col_offset))

    @cached_property
    def _by_callee(self) -> dict[Meaning, list[ast.Call]]:
        found = defaultdict(list)
        for scope in self.scopes:
            for call in scope.nodes(ast.Call):
                found[self.index.meaning(call.func, scope)].append(call)
        return found

    def calls_where(self, is_wanted: Callable[[Meaning], object]) -> list[ast.Call]:
        """By what they call, under whatever alias."""
        return self._in_order(call for callee, calls in self._by_callee.items() if is_wanted(callee) for call in calls)

    def calls_from(self, *starts: str) -> list[ast.Call]:
        """The calls of what lies outside the project, by the start of its dotted name."""
        return self.calls_where(lambda callee: isinstance(callee, str) and callee.startswith(starts))

    def lightning_calls(self, *names: str) -> list[ast.Call]:
        ends = tuple(f".{name}" for name in names)
        return self.calls_where(
            lambda name: (
                isinstance(name, str) and name.endswith(ends) and lightning_path(name) and not self._is_hidden(name)
            )
        )

    # What lies around a node

    def source_of(self, node: ast.AST | Item) -> Source:
        return node.source if isinstance(node, Item) else scope_of(node).source

    def parent(self, node: ast.AST) -> ast.AST:
        return self.source_of(node).parents[node]

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        parents = self.source_of(node).parents
        while node in parents:
            node = parents[node]
            yield node

    def statement_of(self, node: ast.AST) -> ast.stmt:
        return next(each for each in (node, *self.ancestors(node)) if isinstance(each, ast.stmt))

    def block_of(self, statement: ast.stmt) -> list[ast.stmt]:
        fields = ast.iter_fields(self.parent(statement))
        return next(block for _, block in fields if isinstance(block, list) and statement in block)

    def blocks_around(self, node: ast.AST) -> set[ast.stmt]:
        """The statements of each block that holds `node`. Those above it have run whenever it does."""
        holders = (each for each in (node, *self.ancestors(node)) if isinstance(each, ast.stmt))
        return {statement for each in holders for statement in self.block_of(each)}

    def top_statement(self, node: ast.AST) -> ast.stmt:
        return [each for each in (node, *self.ancestors(node)) if isinstance(each, ast.stmt)][-1]

    def is_returned(self, method: ast.Attribute) -> bool:
        """As in `return self.method(...)`."""
        return isinstance(self.parent(self.parent(method)), ast.Return)

    def function_of(self, node: ast.AST) -> Function | None:
        return next((each for each in self.ancestors(node) if isinstance(each, Function)), None)

    def class_of(self, node: ast.AST) -> Class | None:
        return self.index.class_around(scope_of(node))

    # What a node stands for

    def meaning(self, node: ast.expr) -> Meaning:
        return self.index.meaning(node, scope_of(node))

    def dotted(self, node: ast.expr) -> str:
        return self.index.dotted(node, scope_of(node))

    def instance_of(self, node: ast.expr) -> Kind:
        """The class of its value; empty if that cannot be told."""
        meaning = self.meaning(node)
        return meaning.of if isinstance(meaning, Instance) else ""

    def lightning_name(self, node: ast.expr) -> str:
        """`EarlyStopping`, if `node` stands for that name of Lightning's under any alias; else empty."""
        return (lightning_path(self.dotted(node)) or "").rpartition(".")[2]

    def values_of(self, node: ast.expr, depth: int = _MOST_ALIASES) -> list[ast.expr]:
        """Each expression that `node` may hold, through assignments and conditions. What cannot be told stays."""
        if isinstance(node, ast.IfExp):
            given: list[Any] = [node.body, node.orelse]
        elif isinstance(node, ast.Name):
            holder = scope_of(node).holder_of(node.id)
            given = holder.bindings[node.id] if holder else []
        elif is_on_self(node) and (cls := self.class_of(node)):
            given = [value for value, _ in cls.assignments(node.attr)]
        else:
            given = []
        known = [each for each in given if isinstance(each, ast.expr)]
        found = [value for each in known for value in self.values_of(each, depth - 1)] if depth else []
        return found if found and len(known) == len(given) else [*found, node]

    def value_of(self, node: ast.expr) -> ast.expr:
        values = self.values_of(node)
        return values[0] if len(values) == 1 else node

    def constant(self, node: ast.expr | None, default: Any = UNKNOWN) -> Any:
        """The value of a literal, or of a name that is only ever given one. `default` stands for a missing node."""
        return default if node is None else literal(self.value_of(node))

    def references(self, cls: Class, name: str) -> list[ast.Attribute]:
        """Each `.name` that may stand for that method of `cls`."""
        return [
            node
            for node in self.attributes(name)
            if self.class_of(node) in cls.family or last_name(node.value) not in ("self", "super")
        ]


def with_imported(sources: Sequence[Source], known: Sequence[Source] = ()) -> list[Source]:
    """`sources`, and every file of the project that they import, directly or not."""
    modules = Modules([*sources, *known])
    found = dict.fromkeys(sources)
    for source in (waiting := list(sources)):
        for scope in source.scopes:
            whole = [Imported(alias.name) for node in scope.nodes(ast.Import) for alias in node.names]
            for start in filter(None, (modules.start_of(each, source) for each in (*scope.imports(), *whole))):
                module, parts = start
                for length in range(len(parts) + 1):
                    other = modules.source_of(module.joinpath(*parts[:length]))
                    if other is not None and other not in found:
                        found[other] = None
                        waiting.append(other)
    return list(found)
