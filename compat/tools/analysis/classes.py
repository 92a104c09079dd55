"""A class of the user's, and its part in a Lightning program."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from enum import Enum
from functools import cache, cached_property
from typing import TypeVar

from compat.tools.analysis.outline import Binding, Function, body_of, parameters
from compat.tools.analysis.syntax import calls_in, is_on_self, is_set, within

OLD_PACKAGE = "pytorch_lightning"
NEW_PACKAGE = "lightning.pytorch"
PROGRESS_BARS = ("ProgressBar", "TQDMProgressBar", "RichProgressBar")
_AT_THE_TOP = ("Trainer", "LightningModule", "LightningDataModule", "Callback", "seed_everything")


class Role(Enum):
    MODULE = "module"
    DATAMODULE = "datamodule"
    CALLBACK = "callback"
    LOGGER = "logger"
    TRAINER = "trainer"


_ROLES = {
    "LightningModule": Role.MODULE,
    "LightningDataModule": Role.DATAMODULE,
    "Callback": Role.CALLBACK,
    "Trainer": Role.TRAINER,
}


ROLE_CLASSES: dict[Role | None, str] = {role: name for name, role in _ROLES.items()}
Assignment = tuple[ast.expr | None, Function]  # the value, if it can be told, and the method that assigns it
_Node = TypeVar("_Node", bound=ast.AST)


class Class:
    """`bases` holds the project's own classes, and the dotted names of others; "" is one that cannot be told."""

    def __init__(self, node: ast.ClassDef) -> None:
        self.node = node
        self.name = node.name
        self.scope = body_of(node)
        self.source = self.scope.source
        self.methods: dict[str, Function] = {
            name: binding
            for name, bindings in self.scope.bindings.items()
            for binding in bindings
            if isinstance(binding, Function)
        }
        self.bases: list[Class | str] = []
        self.subclasses: list[Class] = []
        self.role: Role | None = None  # a mixin has that of the classes which use it
        self.lightning_base = ""  # the dotted name of the Lightning class that it derives from

    def lineage(self) -> list[Class]:
        """Itself and its ancestors in the project, nearest first."""
        return list(_reached(self, "bases"))

    def descendants(self) -> list[Class]:
        return list(_reached(self, "subclasses"))[1:]

    def method(self, name: str) -> tuple[Class, Function] | None:
        """Its own, or the one that it inherits within the project."""
        return next(((each, each.methods[name]) for each in self.lineage() if name in each.methods), None)

    def foreign_bases(self) -> list[str]:
        return [base for each in self.lineage() for base in each.bases if isinstance(base, str)]

    @cached_property
    def own_assignments(self) -> dict[str, list[Assignment]]:
        """What its own methods assign to `self.<name>`."""
        found: dict[str, list[Assignment]] = {}
        for method in self.methods.values():
            scope, own = body_of(method), [each.arg for each in parameters(method)[:1]]
            given = {target: each.value for each in scope.nodes(ast.Assign) for target in each.targets}
            for node in filter(is_set, scope.nodes(ast.Attribute)):
                if isinstance(node.value, ast.Name) and node.value.id in own:
                    found.setdefault(node.attr, []).append((given.get(node), method))
        return found

    @cached_property
    def family(self) -> list[Class]:
        """Every class whose code can run on the same `self`. The methods below ask all of these."""
        return list(dict.fromkeys(each for below in (self, *self.descendants()) for each in below.lineage()))

    def definitions(self, *names: str) -> list[Function]:
        return [each.methods[name] for each in self.family for name in names if name in each.methods]

    def bindings(self, *names: str) -> list[Binding]:
        """In the classes' bodies. A mere annotation is None."""
        return [binding for each in self.family for name in names for binding in each.scope.bindings.get(name, ())]

    def assignments(self, *names: str) -> list[Assignment]:
        return [found for each in self.family for name in names for found in each.own_assignments.get(name, ())]

    def declares(self, *names: str) -> bool:
        return any(self.bindings(*names))

    def shadows(self, *names: str) -> bool:
        """It has a method or an attribute of its own under one of those names."""
        return self.declares(*names) or bool(self.assignments(*names))

    def nodes(self, kind: type[_Node]) -> list[_Node]:
        """Those in the methods."""
        return [
            node for each in self.family for method in each.methods.values() for node in body_of(method).nodes(kind)
        ]

    def reached_from(self, *names: str) -> Iterator[Function]:
        """Those methods, and each that they call on `self`."""
        waiting, seen = list(names), set(names)
        for name in waiting:
            for function in self.definitions(name):
                yield function
                called = {each.attr for each in within(function, ast.Attribute) if is_on_self(each)}
                called |= {"forward" for _ in calls_in(function, "self")}
                waiting += sorted(called - seen)
                seen |= called


def is_in_old_package(dotted: str) -> bool:
    return dotted.partition(".")[0] == OLD_PACKAGE


def lightning_path(dotted: str) -> str | None:
    """What follows the package's name, old or new: "callbacks.EarlyStopping". None if it is not Lightning's."""
    for package in OLD_PACKAGE, NEW_PACKAGE:
        if dotted == package or dotted.startswith(f"{package}."):
            return dotted[len(package) + 1 :]
    top, _, rest = dotted.partition(".")
    return rest if top == "lightning" and rest.partition(".")[0] in _AT_THE_TOP else None


@cache
def _role_of_name(dotted: str) -> Role | None:
    """That of one of Lightning's own classes."""
    path = lightning_path(dotted) or ""
    first, last = path.partition(".")[0], path.rpartition(".")[2]
    if not last[:1].isupper():
        return None
    if last in _ROLES:
        return _ROLES[last]
    if first == "callbacks":
        return Role.CALLBACK
    return Role.LOGGER if first in ("loggers", "logging") and "Logger" in last else None


Kind = Class | str  # a class of the project's, or the dotted name of another


def role_of(kind: object) -> Role | None:
    return kind.role if isinstance(kind, Class) else _role_of_name(kind) if isinstance(kind, str) else None


def lightning_class(kind: Kind) -> str:
    """The dotted name of the class from outside the project that `kind` is, or of its base in Lightning."""
    return kind.lightning_base if isinstance(kind, Class) else kind


def base_name(kind: Kind) -> str:
    """The name of the Lightning class that `kind` is, or derives from."""
    return lightning_class(kind).rpartition(".")[2]


def _reached(start: Class, link: str) -> Iterator[Class]:
    waiting, seen = [start], {start}
    while waiting:
        cls = waiting.pop()
        yield cls
        fresh = [each for each in getattr(cls, link) if isinstance(each, Class) and each not in seen]
        seen.update(fresh)
        waiting += reversed(fresh)
