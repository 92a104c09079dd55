"""The YAML of hparams.yaml: written as PyYAML writes Python objects, and read without running any code."""

from __future__ import annotations

import enum
import sys
from argparse import Namespace
from collections import OrderedDict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
import yaml
from lightning.fabric.utilities.data import AttributeDict

from compat.diagnostics import warn_user
from compat.errors import user_error
from compat.legacy.loggers.params import is_config, resolved
from compat.legacy.moved import todays_name

MOST_DEPTH = 100
MOST_VALUES = 200_000  # with every alias counted as what it stands for

_PYTHON = "tag:yaml.org,2002:python/"


class _Dumper(yaml.Dumper):
    def represent_data(self, data: Any) -> yaml.Node:
        if is_config(data):
            data = resolved(data)
        elif isinstance(data, np.bool_ | np.integer | np.floating | np.str_):
            data = data.item()
        elif isinstance(data, torch.dtype):
            return self.represent_scalar(f"{_PYTHON}name:{data}", "")
        return super().represent_data(data)


def dump(hparams: Mapping[Any, Any], *, keep_order: bool = False) -> str:
    """A value that YAML cannot hold is written as the name of its type, with a warning."""

    def text_of(values: Mapping[Any, Any]) -> str:
        return yaml.dump(dict(values), Dumper=_Dumper, sort_keys=not keep_order, allow_unicode=keep_order)

    def writable(name: Any, value: Any) -> Any:
        try:
            text_of({name: value})
        except Exception as error:  # an object's own `__reduce__` may raise anything
            warn_user(f"The hyperparameter {name!r} has no YAML form ({error}), so only its type's name is saved.")
            return type(value).__name__
        return value

    try:
        return text_of(hparams)
    except Exception:
        return text_of({name: writable(name, value) for name, value in hparams.items()})


class _NeedsTrust(Exception):
    """The file holds an object that can be built only by running its class's code."""


def load(text: str, source: str, *, is_trusted: bool = False) -> Any:
    try:
        try:
            return _Loader(text, source, is_trusted).get_single_data()
        except _NeedsTrust:
            return yaml.unsafe_load(text)
    except (yaml.YAMLError, ValueError) as error:
        raise user_error(ValueError(f"{source} cannot be read as hyperparameters: {error}")) from None


class _Loader(yaml.SafeLoader):
    def __init__(self, text: str, source: str, is_trusted: bool) -> None:
        super().__init__(text)
        self.name, self._is_trusted = source, is_trusted
        self._depth = 0
        self._values = 0
        self._values_by_anchor: dict[str, int] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        event, before = self.peek_event(), self._values
        is_alias = isinstance(event, yaml.AliasEvent)
        self._values += self._values_by_anchor.get(event.anchor, 1) if is_alias else 1
        self._depth += 1
        if self._depth > MOST_DEPTH or self._values > MOST_VALUES:
            raise ValueError(f"it is past the limits of {MOST_DEPTH} levels and {MOST_VALUES:,} values.")
        node = super().compose_node(parent, index)
        self._depth -= 1
        if event.anchor and not is_alias:
            self._values_by_anchor[event.anchor] = self._values - before
        return node

    def python_value(self, tag: str, node: Any) -> Any:
        kind, _, name = tag.partition(":")
        place = f"line {node.start_mark.line + 1}"
        try:
            if kind in _BUILTINS:
                return _BUILTINS[kind](self, node)
            if kind == "name":
                return self._named(name, place)
            if kind == "object":
                if self._is_trusted and not name.endswith("Namespace") and _already_imported(name) is not None:
                    raise _NeedsTrust
                return self._attributes(name, self.construct_mapping(node, deep=True), place)
            if kind in ("object/apply", "object/new"):
                return self._reduced(name, node, place)
        except (TypeError, LookupError, RuntimeError, AttributeError, OverflowError) as error:
            raise ValueError(f"the {name or kind} on {place} is malformed ({error}).") from None
        raise self._would_run(tag, place)

    def _named(self, name: str, place: str) -> Any:
        found = _already_imported(name)
        if found is not None:
            return found
        warn_user(
            f"{self.name}, {place}: {name} is read as a string, because its module is not imported. To get the object, "
            "import that module before you load the file."
        )
        return name

    def _attributes(self, name: str, attributes: dict[Any, Any], place: str) -> Namespace:
        if not name.endswith("Namespace"):
            warn_user(
                f"{self.name}, {place}: the {name} is read as a Namespace of its attributes, without its methods. "
                "To get the object, import its class and pass the file to `lightning-compat trust`."
            )
        if any(str(key).startswith("__") and callable(value) for key, value in attributes.items()):
            raise self._would_run(name, place)  # `copy` and `pickle` would call such an attribute unasked
        namespace = Namespace()
        vars(namespace).update(attributes)
        return namespace

    def _reduced(self, name: str, node: Any, place: str) -> Any:
        """An object that was written as a call, in the way of `pickle`."""
        if isinstance(node, yaml.SequenceNode):
            parts: dict[Any, Any] = {"args": self.construct_sequence(node, deep=True)}
        else:
            parts = self.construct_mapping(node, deep=True)
        arguments, items = parts.get("args", []), parts.get("dictitems", {})
        package, short_name = name.partition(".")[0], name.rpartition(".")[2]
        if short_name in ("AttributeDict", "EasyDict"):
            return AttributeDict(items)
        if name == "argparse.Namespace":
            return self._attributes(name, parts.get("state", {}), place)
        if package == "pathlib":
            return Path(*arguments)
        if name == "collections.OrderedDict":
            return OrderedDict(*arguments) | items
        if name == "collections.defaultdict":
            return dict(items)  # its factory is code
        if package == "numpy" and short_name in _NUMPY:
            return _NUMPY[short_name](arguments, parts.get("state"))
        if name in _INERT:
            return _INERT[name](*arguments)
        if isinstance(members := _already_imported(name), enum.EnumMeta):
            return {member.value: member for member in list[Any](members)}[arguments[0]]
        raise self._would_run(name, place)

    def _would_run(self, name: str, place: str) -> Exception:
        if self._is_trusted:
            return _NeedsTrust()
        return ValueError(
            f"building the {name} on {place} could run code. Remove that entry, and pass the value to "
            "load_from_checkpoint as a keyword; or pass the file to `lightning-compat trust`."
        )


def _already_imported(name: str) -> Any:
    """Look `name` up without importing anything, and without calling a module's `__getattr__`."""
    module, _, attribute = todays_name(name).rpartition(".")
    return getattr(sys.modules.get(module or "builtins"), "__dict__", {}).get(attribute)


def _dtype(arguments: list[Any], state: Any) -> np.dtype[Any]:
    dtype = np.dtype(str(arguments[0]))
    if dtype.kind not in "biufcSU":
        raise TypeError("only numbers and text are read")
    return dtype.newbyteorder(state[1]) if state else dtype


def _array(arguments: list[Any], state: Any) -> Any:
    _, shape, dtype, is_fortran, data = state
    return np.frombuffer(data, dtype).reshape(shape, order="F" if is_fortran else "C").copy()


_NUMPY: dict[str, Callable[[list[Any], Any], Any]] = {
    "dtype": _dtype,
    "scalar": lambda arguments, state: np.frombuffer(arguments[1], arguments[0])[0],
    "_reconstruct": _array,
}
_INERT: dict[str, Callable[..., Any]] = {
    "builtins.range": range,
    "builtins.slice": slice,
    "torch.device": torch.device,
    "torch.Size": lambda sizes: torch.Size(sizes[:MOST_VALUES]),  # a range could be of any length
}
_BUILTINS: dict[str, Callable[[_Loader, Any], Any]] = {
    "tuple": lambda loader, node: tuple(loader.construct_sequence(node, deep=True)),
    "complex": lambda loader, node: complex(loader.construct_scalar(node)),
    "str": _Loader.construct_yaml_str,
    "unicode": _Loader.construct_yaml_str,
    "long": _Loader.construct_yaml_int,
}
_Loader.add_multi_constructor(_PYTHON, _Loader.python_value)
