"""What a hook of a module or a callback reads and changes, as far as its text tells."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from compat.tools.analysis import Class, Function, Role
from compat.tools.analysis.syntax import (
    UNKNOWN,
    arguments_of,
    is_name,
    is_on_self,
    is_set,
    last_name,
    parameter_names,
    receiver_of,
    spreads,
    within,
)

_WEIGHTS = "the weights"
_FROZEN = "which parameters are frozen"
_WRITES_WEIGHTS = (
    *("copy_", "mul_", "div_", "add_", "sub_", "clamp_", "lerp_", "zero_", "fill_", "normal_", "uniform_"),
    *("load_state_dict", "copy_to", "restore"),
)
_READS_WEIGHTS = ("parameters", "named_parameters", "state_dict", "forward")
_CHANGES = ("reset", "clear", "update", "update_parameters", "append", "extend", "pop", "step", "load_state_dict")
_FREEZES = ("requires_grad_", "freeze", "unfreeze")
# Lightning's own attributes, whose order of use other rules look after.
_NOT_STATE = ("trainer", "logger", "loggers", "log", "log_dict")


@dataclass
class Effects:
    """Each entry is a phrase for the user, such as "`self.scale`"."""

    used: set[str] = field(default_factory=set)
    changed: set[str] = field(default_factory=set)

    def shared_with(self, other: Effects) -> set[str]:
        """What one changes and the other uses, so that their order matters."""
        return (self.changed & other.used) | (other.changed & self.used)


def effects_of(cls: Class, hook: Function, *, runs_model: bool = False) -> Effects:
    effects = Effects(used={_WEIGHTS} if runs_model else set())
    modules = {"self"} if cls.role is Role.MODULE else {"pl_module", *parameter_names(hook)[1:2]}
    for nodes in _code_run_by(cls, hook.name):
        for node in nodes:
            name, is_call = last_name(node), isinstance(node, ast.Call)
            if isinstance(node, ast.Attribute):
                effects.used |= _state_in(node, cls, modules)
            if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
                effects.changed |= _state_in(node, cls, modules)
            if isinstance(node, ast.Call) and (name in _CHANGES or (name.endswith("_") and not name.endswith("__"))):
                effects.changed |= _state_in(receiver_of(node), cls, modules)
            if name == "requires_grad" or (is_call and name in _FREEZES):
                (effects.changed if is_call or _is_stored(node) else effects.used).add(_FROZEN)
            if is_call and (name in _READS_WEIGHTS or name in modules):
                effects.used.add(_WEIGHTS)
            if (is_call and name in _WRITES_WEIGHTS) or (name == "data" and _is_stored(node)):
                effects.changed.add(_WEIGHTS)
    effects.used |= effects.changed
    return effects


def _code_run_by(cls: Class, name: str) -> Iterator[list[ast.AST]]:
    """The nodes of each method that this one reaches, less the branches that literal arguments rule out."""
    waiting: list[tuple[Function, dict[str, Any]]] = [(each, {}) for each in cls.definitions(name)]
    for function, known in waiting:  # which grows
        yield (nodes := list(_live_nodes(function, known)))
        calls: dict[ast.AST, ast.Call] = {each.func: each for each in nodes if isinstance(each, ast.Call)}
        for node in nodes:
            called = node.attr if is_on_self(node) else "forward" if is_name(node, "self") and node in calls else ""
            for method in cls.definitions(called) if called else ():
                entry = method, _literal_arguments(method, calls.get(node), known)
                if entry not in waiting:
                    waiting.append(entry)


def _literal_arguments(method: Function, call: ast.Call | None, known: dict[str, Any]) -> dict[str, Any]:
    if call is None or spreads(call):
        return {}
    names = parameter_names(method)
    given = dict(zip(reversed(names), reversed(method.args.defaults), strict=False)) | arguments_of(call, names)
    changed = {each.id for each in within(method, ast.Name) if is_set(each)}
    values = {name: _value_of(value, known) for name, value in given.items() if name not in changed}
    return {name: value for name, value in values.items() if isinstance(value, bool | str)}


def _value_of(node: ast.expr, known: dict[str, Any]) -> Any:
    match node:
        case ast.Name(id=name):
            return known.get(name, UNKNOWN)
        case ast.UnaryOp(op=ast.Not(), operand=operand) if (value := _value_of(operand, known)) is not UNKNOWN:
            return not value
        case ast.Compare(left=left, ops=[ast.Eq() | ast.NotEq() as operator], comparators=[right]):
            sides = _value_of(left, known), _value_of(right, known)
            return UNKNOWN if UNKNOWN in sides else (sides[0] == sides[1]) == isinstance(operator, ast.Eq)
    return node.value if isinstance(node, ast.Constant) else UNKNOWN


def _live_nodes(function: Function, known: dict[str, Any]) -> Iterator[ast.AST]:
    dead: set[ast.AST] = set()
    branches: list[ast.If | ast.IfExp] = [*within(function, ast.If), *within(function, ast.IfExp)] if known else []
    for branch in branches:
        if (test := _value_of(branch.test, known)) is not UNKNOWN:
            skipped = branch.orelse if test else branch.body
            dead.update(
                each for part in (skipped if isinstance(skipped, list) else [skipped]) for each in ast.walk(part)
            )
    return (node for node in within(function, ast.AST) if node not in dead)


def _is_stored(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and is_set(node) and last_name(node.value) != "self"


def _state_in(node: ast.AST, cls: Class, modules: set[str]) -> set[str]:
    """The attribute of the module, or of the callback `cls`, that `node` is a part of."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        if isinstance(node, ast.Attribute) and node.attr not in _NOT_STATE:
            owner = node.value.id if isinstance(node.value, ast.Name) else ""
            if owner in modules or last_name(node.value) == "lightning_module":
                return {f"`self.{node.attr}`"}
            if owner == "self":
                return {f"`{cls.lineage()[-1].name}.{node.attr}`"}
        node = node.value
    return set()
