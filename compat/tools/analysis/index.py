"""What the names in a project mean, through import aliases, assignments and subclasses, across files."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from compat.releases import names as old_names
from compat.tools.analysis.classes import OLD_PACKAGE, Class, Role, lightning_path, role_of
from compat.tools.analysis.imports import Modules
from compat.tools.analysis.outline import Binding, Function, Imported, Scope, body_of, parameters
from compat.tools.analysis.sources import Source

MAX_STEPS = 60  # of aliases, attributes and calls that are followed from one expression
_BUILDERS = frozenset({"from_argparse_args", "load_from_checkpoint", "load_from_metrics"})
_KEEP_THE_MODULE = frozenset({"to", "cuda", "cpu", "eval", "train", "double", "float", "half"})
PLAIN_BASES = ("torch.", "abc.", "typing.", "builtins.", "collections.", "unittest.")


@dataclass(frozen=True)
class Instance:
    of: Class | str


# A string is the dotted name of something outside the project, a path is a module of the project,
# and a scope is a function's.
Meaning = str | Path | Class | Instance | Scope | None


class Index:
    """Files that `sources` import are read as they are needed, so one file can be checked alone."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._modules = Modules(sources)
        self._sources: set[Source] = set()
        self._classes: dict[ast.AST, Class] = {}
        self._unlinked: list[Class] = []
        self._known: dict[tuple[Scope | Class, str], Meaning] = {}
        self._steps = 0
        for source in sources:
            self._add(source)
        self._link()

    def _add(self, source: Source) -> None:
        if source not in self._sources:
            self._sources.add(source)
            for scope in source.scopes:
                if isinstance(scope.node, ast.ClassDef):
                    self._classes[scope.node] = Class(scope.node)
                    self._unlinked.append(self._classes[scope.node])

    def classes_in(self, source: Source) -> list[Class]:
        return [self._classes[scope.node] for scope in source.scopes if scope.node in self._classes]

    def class_around(self, scope: Scope | None) -> Class | None:
        while scope is not None and scope.node not in self._classes:
            scope = scope.parent
        return None if scope is None else self._classes[scope.node]

    def meaning(self, node: ast.expr, scope: Scope) -> Meaning:
        found = self._meaning(node, scope)
        if self._unlinked:
            self._link()
        return found

    def dotted(self, node: ast.expr, scope: Scope) -> str:
        """The name outside the project that `node` stands for, such as "numpy.int"; else empty."""
        found = self.meaning(node, scope)
        return found if isinstance(found, str) else ""

    def imported(self, imported: Imported, importer: Source) -> Meaning:
        start = self._modules.start_of(imported, importer)
        if start is None:
            return imported.dotted
        found: Meaning = start[0]
        for name in start[1][:-1]:  # modules, even where a package has a function of the same name
            is_module = isinstance(found, Path) and self._modules.exists(found / name)
            found = found / name if is_module and isinstance(found, Path) else self._member(found, name)
        for name in start[1][-1:]:
            found = self._member(found, name)
        if found is None and lightning_path(imported.dotted) is not None and not imported.level:
            return imported.dotted  # the project has a lightning.py of its own, but this is not in it
        return found

    def is_outside(self, imported: Imported, importer: Source) -> bool:
        """Whether it comes from no file of the project's."""
        return self._modules.start_of(imported, importer) is None or (
            lightning_path(imported.dotted) is not None and self.imported(imported, importer) == imported.dotted
        )

    def _meaning(self, node: ast.expr | None, scope: Scope) -> Meaning:
        if isinstance(node, ast.Name):
            return self._name(node.id, scope)
        if self._steps > MAX_STEPS:
            return None
        self._steps += 1
        try:
            if isinstance(node, ast.Attribute):
                return self._member(self._meaning(node.value, scope), node.attr)
            if isinstance(node, ast.Call):
                return self._result(node, scope)
            if isinstance(node, ast.IfExp):
                return self._meaning(node.body, scope) or self._meaning(node.orelse, scope)
            return None
        finally:
            self._steps -= 1

    def _name(self, name: str, scope: Scope) -> Meaning:
        holder = scope.holder_of(name) or scope.source.scopes[0]
        if (holder, name) not in self._known and self._steps <= MAX_STEPS:
            self._steps += 2  # the expression, and its binding
            self._known[holder, name] = None  # what a name that is defined by itself sees
            self._known[holder, name] = next(filter(None, self._candidates(name, holder)), None)
            self._steps -= 2
        return self._known.get((holder, name))

    def _candidates(self, name: str, holder: Scope) -> Iterator[Meaning]:
        """The last binding first, since that is the one that functions see."""
        for binding in reversed(holder.bindings.get(name, ())):
            yield self._bound(binding, holder)
        for star in reversed(holder.starred) if name not in holder.bindings else ():
            module = self.imported(star, holder.source)
            if not isinstance(module, str) or _old_module_has(module, name):
                yield self._member(module, name)

    def _bound(self, binding: Binding, holder: Scope) -> Meaning:
        if isinstance(binding, Imported):
            return self.imported(binding, holder.source)
        if isinstance(binding, ast.ClassDef):
            return self._classes[binding]
        if isinstance(binding, Function):
            return body_of(binding)
        if isinstance(binding, ast.arg):
            return self._parameter(binding, holder)
        return self._meaning(binding, holder)

    def _parameter(self, parameter: ast.arg, scope: Scope) -> Meaning:
        function, outer = scope.node, scope.parent or scope
        if isinstance(function, Function) and outer.node in self._classes and [parameter] == parameters(function)[:1]:
            decorators = {each.id for each in function.decorator_list if isinstance(each, ast.Name)}
            if "staticmethod" not in decorators:
                cls = self._classes[outer.node]
                return cls if "classmethod" in decorators else Instance(cls)
        kind = self._meaning(parameter.annotation, outer)
        return Instance(kind) if isinstance(kind, Class | str) and not str(kind).startswith("typing.") else None

    def _member(self, owner: Meaning, name: str) -> Meaning:
        if isinstance(owner, str):
            return f"{owner}.{name}"
        if isinstance(owner, Path):
            source = self._modules.source_of(owner)
            if source:
                self._add(source)
            found = self._name(name, source.scopes[0]) if source else None
            return found or (owner / name if self._modules.exists(owner / name) else None)
        cls = owner.of if isinstance(owner, Instance) else owner
        if not isinstance(cls, Class):
            return None
        if (cls, name) not in self._known:
            self._known[cls, name] = None
            self._known[cls, name] = next(filter(None, self._attribute_candidates(cls, name)), None)
        return self._known[cls, name]

    def _attribute_candidates(self, cls: Class, name: str) -> Iterator[Meaning]:
        for each in cls.lineage():
            if name in each.scope.bindings:
                yield self._name(name, each.scope)
            for value, method in each.own_assignments.get(name, ()):
                yield self._meaning(value, body_of(method))

    def _result(self, call: ast.Call, scope: Scope) -> Meaning:
        if isinstance(call.func, ast.Attribute) and call.func.attr in _BUILDERS | _KEEP_THE_MODULE:
            owner = self._meaning(call.func.value, scope)
            if isinstance(owner, Instance):
                return owner
            return Instance(owner) if isinstance(owner, Class | str) and call.func.attr in _BUILDERS else None
        called = self._meaning(call.func, scope)
        if isinstance(called, Scope):
            if (called, "return") not in self._known:
                self._known[called, "return"] = None
                values = (self._meaning(each.value, called) for each in called.nodes(ast.Return))
                self._known[called, "return"] = next(filter(None, values), None)
            return self._known[called, "return"]
        is_class = isinstance(called, Class) or (isinstance(called, str) and called.rpartition(".")[2][:1].isupper())
        return Instance(called) if is_class and isinstance(called, Class | str) else None

    def _link(self) -> None:
        linked = []
        while self._unlinked:
            linked.append(cls := self._unlinked.pop())
            cls.bases = [self._base(node, cls) for node in cls.node.bases]
            for base in cls.bases:
                if isinstance(base, Class):
                    base.subclasses.append(cls)
        for cls in linked:
            cls.lightning_base = next(filter(role_of, cls.foreign_bases()), "")
            cls.role = role_of(cls.lightning_base) or (Role.MODULE if _looks_like_module(cls) else None)
        for cls in linked:
            for ancestor in cls.lineage():
                ancestor.role = ancestor.role or cls.role
                vars(ancestor).pop("family", None)  # it has grown

    def _base(self, node: ast.expr, cls: Class) -> Class | str:
        outer = cls.scope.parent or cls.scope
        found = self._meaning(node.value if isinstance(node, ast.Subscript) else node, outer)
        if found is cls:  # class Trainer(Trainer)
            bindings = outer.bindings[cls.name]
            earlier = bindings[: bindings.index(cls.node)]
            found = self._bound(earlier[-1], outer) if earlier else None
        if found is None and isinstance(node, ast.Name) and node.id == "object":
            return "builtins.object"
        return found if isinstance(found, Class | str) else ""


def _old_module_has(module: str, name: str) -> bool:
    return module.startswith(OLD_PACKAGE) and old_names.span_of(lightning_path(module) or "", name) is not None


def _looks_like_module(cls: Class) -> bool:
    """Its base is in a package that is not read, so only its methods can tell."""
    if all(base.startswith(PLAIN_BASES) for base in cls.foreign_bases()):
        return False
    if cls.method("configure_optimizers"):
        return True
    steps = filter(None, map(cls.method, ("training_step", "validation_step", "test_step")))
    return any(each.arg in ("batch_idx", "batch_nb") for _, step in steps for each in parameters(step))
