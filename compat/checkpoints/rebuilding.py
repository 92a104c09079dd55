"""Replacing the stand-ins in what was loaded by the objects that they stand for."""

from __future__ import annotations

from types import FunctionType, ModuleType
from typing import Any

from compat.checkpoints import known, omegaconf_values, torch_values
from compat.checkpoints.errors import NeedsTrust
from compat.checkpoints.lightning_names import callback_key, is_enum
from compat.checkpoints.stand_ins import Call, as_call, as_name

MAX_NESTING = 100

_LEAVES = (str, bytes, int, float, type(None))
_NOT_DATA = (type, FunctionType, ModuleType)


def rebuild(loaded: Any) -> Any:
    """`loaded` without stand-ins. What was shared stays shared, and containers are changed in place."""
    return _Rebuilder().visit(loaded)


def name_callbacks(loaded: Any) -> None:
    """Lightning 0.10 keys callback states by class. A key is only compared, so any callback class may be one."""
    states = loaded.get("callbacks") if isinstance(loaded, dict) else None
    if isinstance(states, dict):
        named = [(key if isinstance(key, str) else as_name(key), key, state) for key, state in states.items()]
        _refill(states, [(key if name is None else callback_key(name), state) for name, key, state in named])


class _Rebuilder:
    def __init__(self) -> None:
        self._done: dict[int, tuple[Any, Any]] = {}  # holding the original keeps its id from being reused
        self._depth = 0
        self._configurations = omegaconf_values.Configurations(self.visit)

    def visit(self, value: Any) -> Any:
        if isinstance(value, _LEAVES):
            return value
        if id(value) in self._done:
            return self._done[id(value)][1]
        if self._depth >= MAX_NESTING:
            raise NeedsTrust(f"nests objects more than {MAX_NESTING} deep, the limit of the safe reader")
        self._depth += 1
        try:
            return self._note(value, self._rebuilt(value))
        finally:
            self._depth -= 1

    def _note(self, original: Any, result: Any) -> Any:
        """Called before a container is filled, so that it may hold itself."""
        self._done[id(original)] = original, result
        return result

    def _rebuilt(self, value: Any) -> Any:
        if (name := as_name(value)) is not None:
            return self._named(name)
        if (call := as_call(value)) is not None:
            return self._called(value, call)
        if type(value) is tuple:
            return tuple(self.visit(item) for item in value)
        self._note(value, value)
        if isinstance(value, dict):
            _refill(value, self._pairs(value))
        elif isinstance(value, list):
            value[:] = [self.visit(item) for item in value]
        elif isinstance(value, set):
            members = [self.visit(item) for item in value]
            value.clear()
            value.update(members)
        if not isinstance(value, _NOT_DATA) and getattr(value, "__dict__", None):
            self.visit(vars(value))  # a state dict's `_metadata`, or what a script hung on a tensor
        return value

    def _pairs(self, mapping: dict[Any, Any]) -> list[tuple[Any, Any]]:
        pairs = [(self.visit(key), self.visit(item)) for key, item in dict.items(mapping)]
        for key, item in pairs:  # `copy` and `pickle` would call such an attribute unasked
            if callable(item) and isinstance(key, str) and key.startswith("__") and key.endswith("__"):
                raise NeedsTrust(f"holds an object that overrides {key}")
        return pairs

    def _named(self, name: str) -> Any:
        if name in omegaconf_values.CONTAINERS:
            return omegaconf_values.container_class(name)
        if (found := known.named(name)) is None:
            raise NeedsTrust(f"holds {name}")
        return found

    def _called(self, original: Any, call: Call) -> Any:
        if call.name in omegaconf_values.CONTAINERS:
            return self._configurations.build(call)
        if call.name in known.VALUES:
            return known.VALUES[call.name](self.visit(call.args), self.visit(call.state))
        if call.name in known.NAMESPACES:
            namespace = self._note(original, known.NAMESPACES[call.name]())
            vars(namespace).update(self._pairs(call.state or {}))
            return namespace
        if call.is_mapping:
            mapping = self._note(original, known.empty_mapping(call.name, self.visit(call.args)))
            mapping.update(self._pairs(call.items))
            return mapping
        if is_enum(call.name) and [type(each) for each in call.args] == [str]:
            return call.args[0]  # each member of Lightning's enums equals its string value
        if torch_values.is_simple_layer(call.name) and not call.args:
            return torch_values.build_layer(call.name, self.visit(call.state))
        if (member := known.enum_member(call.name, call.args)) is not None:
            return member
        if call.name == "builtins.getattr":  # for a bound method, the error should name its object's class
            self.visit(call.args)
        raise NeedsTrust(f"holds {call.name}")


def _refill(mapping: dict[Any, Any], pairs: list[tuple[Any, Any]]) -> None:
    """Replace the items without calling the mapping's methods, which a file can hide behind attributes."""
    before = list(dict.items(mapping))
    if any(old[0] is not new[0] or old[1] is not new[1] for old, new in zip(before, pairs, strict=True)):
        type(mapping).clear(mapping)
        for key, item in pairs:
            mapping[key] = item
