"""The attributes that surely are a Trainer's or a module's own, so that they can be rewritten."""

from __future__ import annotations

import ast

from compat.tools.analysis import Class, Project, Role, role_of
from compat.tools.analysis.kinds import accesses, is_assigned, kind_of, looks_like_trainer
from compat.tools.analysis.syntax import is_set, last_name

_HOLD_A_TRAINER = ("self", "pl_module", "module", "model", "system", "task", "cli")


def is_trainer(project: Project, node: ast.expr) -> bool:
    """`config.trainer` is none, though it is named like one."""
    if role_of(kind_of(project, node)) is Role.TRAINER:
        return True
    is_held = not isinstance(node, ast.Attribute) or last_name(node.value) in _HOLD_A_TRAINER
    return is_held and looks_like_trainer(project, node)


def of_trainer(project: Project, *names: str) -> list[ast.Attribute]:
    """Those that are read or set, unless a subclass of the Trainer declares them."""
    own = project.with_role(Role.TRAINER)
    found = (node for node in project.attributes(*names) if is_trainer(project, node.value))
    return [node for node in found if not any(cls.shadows(node.attr) for cls in own)]


def read_of_trainer(project: Project, *names: str) -> list[ast.Attribute]:
    """Those that the project only reads."""
    found = of_trainer(project, *names)
    assigned = {node.attr for node in found if is_set(node)}
    return [node for node in found if node.attr not in assigned]


def read_of(project: Project, role: Role, *names: str) -> list[ast.Attribute]:
    """Those of an object in that role, where the project has no attribute of its own by that name."""
    return [
        node
        for node, kind in accesses(project, *names)
        if role_of(kind) is role and not is_set(node) and not is_assigned(kind, node.attr)
    ]


def call_of(project: Project, method: ast.expr) -> ast.Call | None:
    parent = project.parent(method)
    return parent if isinstance(parent, ast.Call) and parent.func is method else None


def on_super(project: Project, cls: Class, *names: str) -> list[ast.Attribute]:
    """Each `super().name` in `cls` that reaches Lightning's class, and not another of the project's."""
    return [
        node
        for node in project.attributes(*names)
        if last_name(node.value) == "super"
        and project.class_of(node) is cls
        and not any(node.attr in base.scope.bindings for base in cls.lineage()[1:])
    ]


def is_condition(project: Project, node: ast.AST) -> bool:
    """Only its truth matters."""
    parent = project.parent(node)
    if isinstance(parent, ast.BoolOp):
        return is_condition(project, parent)
    return getattr(parent, "test", None) is node or isinstance(getattr(parent, "op", None), ast.Not)
