"""One file of Python, and the parts of it that concern Lightning."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

PACKAGE = "pytorch_lightning"
# `migrate` keeps a guessed release in this comment, since half-migrated code would lead to another guess.
MARK = "# compat: written for Lightning "
_STARRED = ("Trainer", "LightningModule", "Callback", "ModelCheckpoint", "EarlyStopping")
_SWITCHES = (ast.Try, ast.If, ast.IfExp)
_LEAVES = frozenset({ast.Name, ast.Constant, ast.Load, ast.Store, str, int, bool, type(None)})


class Source:
    def __init__(self, path: Path, text: str, tree: ast.Module) -> None:
        self.path = path
        self.marked_version = found[1] if (found := re.search(rf"{MARK}(\d[\w.]*\w)", text)) else None
        self.tree = tree
        self.nodes: list[ast.AST] = [tree]
        for node in self.nodes:  # which grows
            self.nodes += _children(node)
        imports = (node for node in self.nodes if type(node) in (ast.Import, ast.ImportFrom))
        self._imported = {local: dotted for node in imports for local, dotted in _bindings(node)}
        self.packages = {dotted.partition(".")[0] for dotted in self._imported.values()}
        classes = [node for node in self.nodes if isinstance(node, ast.ClassDef)]
        self.modules = [node for node in classes if self._looks_like_module(node)]
        self.callbacks = [node for node in classes if self._looks_like_callback(node)]

    def dotted(self, node: ast.expr) -> str:
        """The imported thing that `node` names; empty if it is none."""
        attributes: list[str] = []
        while isinstance(node, ast.Attribute):
            attributes.append(node.attr)
            node = node.value
        if isinstance(node, ast.Name) and node.id in self._imported:
            return ".".join([self._imported[node.id], *reversed(attributes)])
        return ""

    def lightning_name(self, node: ast.expr) -> str:
        """The last part of a name such as `pl.Trainer`; empty for what does not come from Lightning."""
        dotted = self.dotted(node)
        return dotted.rpartition(".")[2] if dotted.startswith(f"{PACKAGE}.") else ""

    def looks_like_trainer(self, node: ast.expr) -> bool:
        match node:
            case ast.Name(id="trainer") | ast.Attribute(attr="trainer"):
                return PACKAGE in self.packages
        return self.lightning_name(node.func if isinstance(node, ast.Call) else node) == "Trainer"

    def keywords(self, call: ast.Call) -> Iterator[str]:
        """Including those of `**options`, where this file spells out the dict."""
        for keyword in call.keywords:
            if keyword.arg:
                yield keyword.arg
                continue
            yield from literal_keys(keyword.value)
            if isinstance(keyword.value, ast.Name):
                for node in self.nodes:
                    match node:
                        case ast.Assign(targets=[ast.Name(id=name)], value=value) if name == keyword.value.id:
                            yield from literal_keys(value)

    def own_attributes(self) -> Iterator[str]:
        """What the LightningModules here define for themselves."""
        for module in self.modules:
            yield from (method.name for method in methods(module))
            for node in ast.walk(module):
                if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                    yield node.attr

    def unconditional_nodes(self, top: ast.AST) -> Iterator[ast.AST]:
        """Every node, but for those that the code is ready to do without."""
        waiting = [top]
        while waiting:
            node = waiting.pop()
            if type(node) not in _SWITCHES or not _looks_like_version_switch(node, self._version_names):
                yield node
                waiting += reversed(_children(node))

    @cached_property
    def _version_names(self) -> set[str]:
        """The names that a test for the release may read, such as `NEW` after `NEW = pl.__version__ >= "1.5"`."""
        names = {"__version__", *(local for local, dotted in self._imported.items() if dotted.endswith(".__version__"))}
        for statement in self.tree.body:
            match statement:
                case ast.Assign(targets=[ast.Name(id=name)], value=value) if not names.isdisjoint(_names(value)):
                    names.add(name)
        return names | {"hasattr", "TYPE_CHECKING"}

    def _looks_like_module(self, node: ast.ClassDef) -> bool:
        if "LightningModule" in map(self.lightning_name, node.bases):
            return True
        if not node.bases or any(self.dotted(base).startswith(("transformers.", "lightning.")) for base in node.bases):
            return False
        return any(method.name in ("training_step", "configure_optimizers") for method in methods(node))

    def _looks_like_callback(self, node: ast.ClassDef) -> bool:
        bases = (self.dotted(base) for base in node.bases)
        return any(base.startswith((f"{PACKAGE}.callbacks.", f"{PACKAGE}.Callback")) for base in bases)


def methods(node: ast.ClassDef) -> list[ast.FunctionDef]:
    return [statement for statement in node.body if isinstance(statement, ast.FunctionDef)]


def literal_keys(node: ast.AST) -> list[str]:
    match node:
        case ast.Dict(keys=keys):
            return [key.value for key in keys if isinstance(key, ast.Constant) and isinstance(key.value, str)]
        case ast.Call(func=ast.Name(id="dict" | "OrderedDict"), keywords=keywords):
            return [keyword.arg for keyword in keywords if keyword.arg]
    return []


def _children(node: ast.AST) -> list[ast.AST]:
    """Without the bare names and constants, which are most of a tree and tell nothing alone."""
    found: list[Any] = []
    for field in node._fields:
        child = getattr(node, field, None)
        if type(child) is list:
            found += [each for each in child if type(each) not in _LEAVES]
        elif type(child) not in _LEAVES:
            found.append(child)
    return found


def _looks_like_version_switch(node: ast.AST, version_names: set[str]) -> bool:
    match node:
        case ast.Try(body=body, handlers=handlers):
            caught = {name for handler in handlers if handler.type for name in _names(handler.type)}
            only_imports = all(isinstance(statement, ast.Import | ast.ImportFrom) for statement in body)
            return only_imports or not caught.isdisjoint({"ImportError", "ModuleNotFoundError", "AttributeError"})
        case ast.If(test=test) | ast.IfExp(test=test):
            return not version_names.isdisjoint(_names(test))
    return False


def _names(top: ast.expr) -> Iterator[str]:
    for node in ast.walk(top):
        match node:
            case ast.Name(id=name) | ast.Attribute(attr=name):
                yield name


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
                    yield from ((name, f"{module}.{name}") for name in _STARRED)
