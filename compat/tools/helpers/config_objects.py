"""Hyperparameters in an object of any class."""

import argparse
import collections.abc
from typing import Any


class AttributesAsMapping(collections.abc.MutableMapping[str, Any]):
    """Shows Lightning an object's attributes as entries. Every read and every change goes to that object."""

    def __init__(self, wrapped: Any) -> None:
        vars(self)["_wrapped"] = wrapped

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "_wrapped":  # `copy` and `pickle` ask for these
            raise AttributeError(name)
        return getattr(self._wrapped, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._wrapped, name, value)

    def __getitem__(self, name: str) -> Any:
        entries = getattr(self._wrapped, "__dict__", {})
        return entries[name] if name in entries or not hasattr(self._wrapped, "__getitem__") else self._wrapped[name]

    def __setitem__(self, name: str, value: Any) -> None:
        if hasattr(self._wrapped, "__setitem__"):
            self._wrapped[name] = value
        else:
            setattr(self._wrapped, name, value)

    def __delitem__(self, name: str) -> None:
        delattr(self._wrapped, name)

    def __contains__(self, name: object) -> bool:
        return name in (self._wrapped if hasattr(self._wrapped, "__contains__") else list(self))

    def __iter__(self) -> collections.abc.Iterator[str]:
        return iter(getattr(self._wrapped, "__dict__", {}))

    def __len__(self) -> int:
        return len(list(iter(self)))

    def __bool__(self) -> bool:
        return True  # `save_hyperparameters` would drop an object that has only its class's attributes

    def __eq__(self, other: object) -> bool:
        return other is self._wrapped or other is self  # by this Lightning finds the constructor's argument


def as_hyperparameters(config: Any) -> Any:
    """`config` in a form that `save_hyperparameters` takes. It refuses all but a Namespace and a mapping."""
    is_taken = config is None or isinstance(config, (argparse.Namespace, collections.abc.MutableMapping))
    return config if is_taken else AttributesAsMapping(config)
