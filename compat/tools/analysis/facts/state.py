"""What a hook of a module or a callback reads and changes, as far as its text tells."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field

from compat.tools.analysis import Class, Function, Role
from compat.tools.analysis.syntax import is_set, last_name, parameter_names, receiver_of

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
    for function in cls.reached_from(hook.name):
        modules = {"self"} if cls.role is Role.MODULE else {"pl_module", *parameter_names(hook)[1:2]}
        for node in ast.walk(function):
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
