"""Attributes that are still there, but hold something of another shape."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.check.findings import Sighting
from compat.tools.check.project import Project, role
from compat.tools.check.syntax import last_name
from compat.tools.classes import Role
from compat.tools.outline import Scope
from compat.tools.sources import Source

_LOADER_LISTS = ("val_dataloaders", "test_dataloaders", "predict_dataloaders")
_OLD_PRECISIONS = (16, 32, 64, "16", "32", "64", "bf16", "mixed")


def detect(source: Source, project: Project) -> Iterator[Sighting]:
    is_precise, is_combined = "precision" in source.text, ".loaders" in source.text
    for scope in project.index.scopes(source):
        for subscript in scope.nodes(ast.Subscript):
            if type(subscript.value) is ast.Attribute:
                yield from _indexed(subscript, subscript.value, scope, project)
        for comparison in scope.nodes(ast.Compare) if is_precise else ():
            values = [each.value for each in ast.walk(comparison.comparators[0]) if isinstance(each, ast.Constant)]
            is_old = bool(values) and all(value in _OLD_PRECISIONS for value in values)
            if is_old and _is_of(Role.TRAINER, comparison.left, "precision", scope, project):
                message = 'Lightning 2\'s `precision` is a string such as "16-mixed", so it never equals this'
                yield Sighting(codes.TRAINER_ATTRIBUTE, comparison, "precision", message, silent=True, fixable=False)
        for node in scope.nodes(ast.Attribute) if is_combined else ():
            if node.attr == "loaders" and _is_of(Role.TRAINER, node.value, "train_dataloader", scope, project):
                message = "Lightning 2's `train_dataloader` is what you gave it, with no `loaders`"
                yield Sighting(codes.TRAINER_ATTRIBUTE, node, "train_dataloader", message, fixable=False)


def _indexed(node: ast.Subscript, held: ast.Attribute, scope: Scope, project: Project) -> Iterator[Sighting]:
    name = held.attr
    if name in _LOADER_LISTS and _is_of(Role.TRAINER, held, name, scope, project):
        if isinstance(node.slice, ast.Constant) and node.slice.value == 0:
            message = f"With one loader, Lightning 2's `{name}` is that loader, not a list"
            yield Sighting(codes.TRAINER_ATTRIBUTE, node, name, message, fixable=False, only_if_old=True)
    elif name in ("logger", "experiment") and isinstance(node.slice, ast.Constant) and type(node.slice.value) is int:
        logger = held if name == "logger" else held.value
        if last_name(logger) == "logger" and role(project.class_of(logger, scope)) is Role.LOGGER:
            message = "Lightning 2's `logger` is the first logger, not a collection"
            yield Sighting(codes.LOGGER_ARGUMENT, node, "logger", message, fixable=False)


def _is_of(owner: Role, node: ast.expr, name: str, scope: Scope, project: Project) -> bool:
    return isinstance(node, ast.Attribute) and node.attr == name and role(project.class_of(node.value, scope)) is owner
