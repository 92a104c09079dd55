"""Which of Lightning's objects an expression holds, where no assignment tells."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.tools.analysis.classes import OLD_PACKAGE, Class, Kind, Role, lightning_path, role_of
from compat.tools.analysis.index import Instance
from compat.tools.analysis.outline import Function, parameters, scope_of
from compat.tools.analysis.project import Project
from compat.tools.analysis.syntax import last_name, text_of

# What Lightning's own objects hold, and what a callback's hooks are given.
_HELD = {
    "trainer": "Trainer",
    "lightning_module": "LightningModule",
    "logger": "loggers.Logger",
    "checkpoint_callback": "callbacks.ModelCheckpoint",
    "early_stop_callback": "callbacks.EarlyStopping",
}
_GIVEN_TO_CALLBACKS = {1: "Trainer", 2: "LightningModule"}
_USUAL_NAMES = {"trainer": "Trainer", "pl_module": "LightningModule"}
_MOST_HOLDERS = 5


def kind_of(project: Project, node: ast.expr, depth: int = 0) -> Kind | None:
    """The class of the value of `node`, if it plays a part in Lightning."""
    meaning = project.meaning(node)
    if meaning is not None:
        return meaning.of if isinstance(meaning, Instance) and role_of(meaning.of) else None
    name = None
    if isinstance(node, ast.Name):
        name = "Trainer" if _looks_like_configured_trainer(node) and project.uses_lightning else None
        name = name or _looks_like_parameter_of(project, node)
    elif isinstance(node, ast.Attribute) and node.attr in _HELD and depth < _MOST_HOLDERS:
        holder = kind_of(project, node.value, depth + 1)
        name = _HELD[node.attr] if holder and not is_assigned(holder, node.attr) else None
    return None if name is None else f"{OLD_PACKAGE}.{name}"


def has_role(project: Project, node: ast.expr, role: Role) -> bool:
    return role_of(kind_of(project, node)) is role


def is_assigned(kind: Kind, name: str) -> bool:
    """The project's own code gives such an object that attribute."""
    return isinstance(kind, Class) and bool(kind.assignments(name))


def accesses(project: Project, *names: str) -> Iterator[tuple[ast.Attribute, Kind]]:
    """Those to an object of Lightning's, with its class, unless a class of the project's declares the name."""
    for node in project.attributes(*names):
        if (kind := kind_of(project, node.value)) and not (isinstance(kind, Class) and kind.declares(node.attr)):
            yield node, kind


def is_lightnings(project: Project, method: ast.expr, *owners: Role) -> bool:
    """It surely is Lightning's own method, on an object or a class with one of those roles."""
    if not isinstance(method, ast.Attribute):
        return False
    kind = kind_of(project, method.value) or project.meaning(method.value)
    return role_of(kind) in owners and not (isinstance(kind, Class) and kind.declares(method.attr))


def looks_like_trainer(project: Project, node: ast.expr) -> bool:
    """It is one, or is named so and not known to be anything else. `check` would report too much by that."""
    if has_role(project, node, Role.TRAINER):
        return True
    kind = project.instance_of(node)
    if isinstance(node, ast.Name) and _looks_like_configured_trainer(node):
        return isinstance(kind, str) and not kind.endswith("Trainer")
    if last_name(node) != "trainer" or project.meaning(node) is not None:
        return False
    return bool(role_of(project.class_of(node)) or project.lightning_calls("Trainer"))


def _looks_like_configured_trainer(node: ast.Name) -> bool:
    """`trainer = instantiate(config.trainer)`."""
    name = node.id
    holder = scope_of(node).holder_of(name) if name == "trainer" else None
    calls = [each for each in holder.bindings[name] if isinstance(each, ast.Call) and each.args] if holder else []
    return any(name in (last_name(call.args[0]), text_of(getattr(call.args[0], "slice", None))) for call in calls)


def _looks_like_parameter_of(project: Project, node: ast.Name) -> str | None:
    name, source = node.id, project.source_of(node)
    holder = scope_of(node).holder_of(name)
    if holder is None or not isinstance(holder.node, Function) or not isinstance(holder.bindings[name][0], ast.arg):
        return None
    role, names = role_of(project.index.class_around(holder)), [each.arg for each in parameters(holder.node)]
    is_hook = role is Role.CALLBACK and holder.node.name.startswith("on_")
    if is_hook and name in names and "logs" not in names:  # up to 0.6, callbacks were given `epoch, logs`
        return _GIVEN_TO_CALLBACKS.get(names.index(name))
    has_other_trainer = any(each.endswith("Trainer") and lightning_path(each) is None for each in source.imports)
    return _USUAL_NAMES.get(name) if role or (source.imports_lightning and not has_other_trainer) else None
