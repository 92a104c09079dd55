"""What one file's use of the API says about its release."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from compat.releases.behaviours import Release
from compat.releases.detection import landmarks
from compat.releases.lookup import Span, find_release
from compat.releases.names import span_of
from compat.releases.table import PUBLISHED

PACKAGE = "pytorch_lightning"

_Function = ast.FunctionDef
_Hooks = Mapping[str, tuple[str, ...] | None]
_SIGNED = ("Trainer", "ModelCheckpoint", "EarlyStopping")


@dataclass(frozen=True)
class Clue:
    """`what` works in `versions` alone; or, if the clue is not firm, was usually written for them."""

    what: str
    path: Path
    versions: frozenset[str]
    is_firm: bool = True


class Source:
    """One file of Python, with its imports worked out."""

    def __init__(self, path: Path, tree: ast.Module) -> None:
        self.path = path
        self.nodes = list(ast.walk(tree))
        self._imported = {local: dotted for node in self.nodes for local, dotted in _bindings(node)}
        classes = [node for node in self.nodes if isinstance(node, ast.ClassDef)]
        self.modules = [node for node in classes if self._looks_like_module(node)]
        self.callbacks = [
            node
            for node in classes
            if any(".callbacks." in base or base.endswith(".Callback") for base in self._bases(node))
        ]
        self._tree = tree

    def own_names(self) -> set[str]:
        """The attributes that this file's classes give themselves."""
        names = set()
        for node in self.nodes:
            match node:
                case ast.ClassDef() if node in self.modules:
                    names |= {method.name for method in _methods(node)}
                    names |= {
                        inner.attr
                        for inner in ast.walk(node)
                        if isinstance(inner, ast.Attribute) and isinstance(inner.ctx, ast.Store)
                    }
        return names

    def clues(self, own_names: set[str]) -> Iterator[Clue]:
        uses = [use for node in _unconditional(self._tree) for use in self._uses(node)]
        for module in self.modules:
            uses += _module_uses(module, own_names)
        for callback in self.callbacks:
            uses += _hook_uses(callback, _callback_hooks)
        for what, name, versions in dict.fromkeys(uses):
            if len(versions) < len(PUBLISHED):
                yield Clue(what, self.path, versions)
            if name in landmarks.IN_FASHION:
                yield Clue(what, self.path, _within(landmarks.IN_FASHION[name]), is_firm=False)

    def _uses(self, node: ast.AST) -> Iterator[_Use]:
        match node:
            case ast.Import(names=aliases):
                for alias in aliases:
                    yield from _path_uses(alias.name)
            case ast.ImportFrom(module=str(module), names=aliases, level=0):
                for alias in aliases:
                    yield from _path_uses(f"{module}.{alias.name}".removesuffix(".*"))
            case ast.Attribute(value=owner, attr=name):
                yield from _path_uses(self._dotted(node))
                yield from _listed(name, name, landmarks.DISTINCT_ATTRIBUTES)
                if self._looks_like_trainer(owner):
                    yield from _listed(f"Trainer.{name}", name, landmarks.TRAINER_ATTRIBUTES)
            case ast.Call(func=function, keywords=keywords) if called := self._called(function):
                for keyword in keywords:
                    if keyword.arg and (versions := _taking(called, keyword.arg)) is not None:
                        yield f"{called}({keyword.arg}=)", keyword.arg, versions

    def _called(self, function: ast.expr) -> str | None:
        match function:
            case ast.Attribute(value=owner, attr="fit" | "test" as name) if self._looks_like_trainer(owner):
                return name
            case ast.Attribute(value=owner, attr="from_argparse_args") if self._looks_like_trainer(owner):
                return "Trainer"
        dotted = self._dotted(function)
        name = dotted.rpartition(".")[2]
        return name if dotted.startswith(f"{PACKAGE}.") and name in _SIGNED else None

    def _dotted(self, node: ast.expr) -> str:
        """The imported thing that `node` names; empty if it is none."""
        attributes: list[str] = []
        while isinstance(node, ast.Attribute):
            attributes.append(node.attr)
            node = node.value
        if isinstance(node, ast.Name) and node.id in self._imported:
            return ".".join([self._imported[node.id], *reversed(attributes)])
        return ""

    def _bases(self, node: ast.ClassDef) -> list[str]:
        return [base for base in map(self._dotted, node.bases) if base.startswith(f"{PACKAGE}.")]

    def _looks_like_module(self, node: ast.ClassDef) -> bool:
        if any(base.endswith(".LightningModule") for base in self._bases(node)):
            return True
        is_foreign = any(self._dotted(base).startswith(("transformers.", "lightning.")) for base in node.bases)
        return (
            bool(node.bases)
            and not is_foreign
            and any(method.name in ("training_step", "configure_optimizers") for method in _methods(node))
        )

    def _looks_like_trainer(self, node: ast.expr) -> bool:
        match node:
            case ast.Name(id="trainer") | ast.Attribute(attr="trainer"):
                return any(dotted.partition(".")[0] == PACKAGE for dotted in self._imported.values())
        dotted = self._dotted(node.func if isinstance(node, ast.Call) else node)
        return dotted.startswith(f"{PACKAGE}.") and dotted.endswith(".Trainer")


_Use = tuple[str, str, frozenset[str]]  # how to tell of it, its bare name, and the versions that had it


def _bindings(node: ast.AST) -> Iterator[tuple[str, str]]:
    match node:
        case ast.Import(names=aliases):
            for alias in aliases:
                top = alias.name.partition(".")[0]
                yield (alias.asname, alias.name) if alias.asname else (top, top)
        case ast.ImportFrom(module=str(module), names=aliases, level=0):
            for alias in aliases:
                if alias.name != "*":
                    yield alias.asname or alias.name, f"{module}.{alias.name}"
                elif module.partition(".")[0] == PACKAGE:
                    yield from ((name, f"{module}.{name}") for name in (*_SIGNED, "LightningModule", "Callback"))


def _unconditional(tree: ast.Module) -> Iterator[ast.AST]:
    """Every node, but for those that the code is ready to do without."""
    waiting: list[ast.AST] = [tree]
    while waiting:
        node = waiting.pop()
        if not _looks_like_version_switch(node):
            yield node
            waiting += reversed(list(ast.iter_child_nodes(node)))


def _looks_like_version_switch(node: ast.AST) -> bool:
    def names(*parts: ast.AST | None) -> set[str]:
        inner = (inner for part in parts if part for inner in ast.walk(part))
        return {getattr(node, "id", None) or getattr(node, "attr", "") for node in inner}

    match node:
        case ast.Try(body=body, handlers=handlers):
            only_imports = all(isinstance(statement, ast.Import | ast.ImportFrom) for statement in body)
            caught = names(*(handler.type for handler in handlers))
            return only_imports or bool(caught & {"ImportError", "ModuleNotFoundError", "AttributeError"})
        case ast.If(test=test) | ast.IfExp(test=test):
            return bool(names(test) & {"__version__", "hasattr", "TYPE_CHECKING"})
    return False


def _path_uses(dotted: str) -> Iterator[_Use]:
    """The longest start of `dotted` that is a module of the package, and the name after it."""
    top, *parts = dotted.split(".")
    if top != PACKAGE or not parts:
        return
    length = 0
    while length < len(parts) and span_of(".".join(parts[: length + 1])):
        length += 1
    module = ".".join(parts[:length])
    if length:
        yield f"{PACKAGE}.{module}", parts[0], _within(span_of(module))
    if length < len(parts) and ((span := span_of(module, parts[length])) or not module):
        yield parts[length], parts[length], _within(span)


def _module_uses(module: ast.ClassDef, own_names: set[str]) -> Iterator[_Use]:
    yield from _hook_uses(module, _module_hooks)
    for method in _methods(module):
        yield from _listed(method.name, method.name, landmarks.MODULE_METHODS)
        for node in _unconditional(ast.Module(method.body, [])):
            match node:
                case ast.Attribute(value=ast.Name(id="self"), attr=name) if name not in own_names:
                    yield from _listed(f"self.{name}", name, landmarks.MODULE_ATTRIBUTES)
                case ast.Dict(keys=keys) if method.name.endswith(("_step", "_end")):
                    for key in keys:
                        if isinstance(key, ast.Constant) and isinstance(key.value, str):
                            yield from _listed(f'the key "{key.value}"', key.value, landmarks.OUTPUT_KEYS)


def _hook_uses(node: ast.ClassDef, hooks_of: Callable[[Release], _Hooks]) -> Iterator[_Use]:
    for method in _methods(node):
        if method.name in landmarks.MODULE_METHODS:
            continue
        most = len(method.args.posonlyargs) + len(method.args.args) - 1
        counts = range(most - len(method.args.defaults), 99 if method.args.vararg else most + 1)
        if versions := _calling(hooks_of, method.name, counts):
            yield method.name, method.name, versions


def _methods(node: ast.ClassDef) -> list[_Function]:
    return [statement for statement in node.body if isinstance(statement, _Function)]


def _listed(what: str, name: str, table: Mapping[str, Span]) -> Iterable[_Use]:
    return [(what, name, _within(table[name]))] if name in table else []


def _module_hooks(release: Release) -> _Hooks:
    return release.module_hooks


def _callback_hooks(release: Release) -> _Hooks:
    return release.callback_hooks


@cache
def _releases() -> tuple[Release, ...]:
    return tuple(map(find_release, PUBLISHED))


@cache
def _within(span: Span | None) -> frozenset[str]:
    return frozenset(release.version for release in _releases() if span and release in span)


def _calling(hooks_of: Callable[[Release], _Hooks], name: str, counts: range) -> frozenset[str]:
    """The versions that called the hook with a number of arguments that it takes."""
    given = {release.version: hooks_of(release)[name] for release in _releases() if name in hooks_of(release)}
    return frozenset(version for version, names in given.items() if names is None or len(names) in counts)


def _taking(function: str, keyword: str) -> frozenset[str] | None:
    if span := landmarks.KEYWORDS.get(f"{function}:{keyword}"):
        return _within(span)
    if function not in _SIGNED:
        return None
    return frozenset(release.version for release in _releases() if keyword in release.signatures[function].names)
