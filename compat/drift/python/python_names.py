"""What the standard library has removed since Python 3.7."""

from __future__ import annotations

import collections
import collections.abc
from collections.abc import Callable
from types import ModuleType
from typing import Any

from compat.drift.patching import Changes

ArgSpec = collections.namedtuple("ArgSpec", "args varargs keywords defaults")


def apply(module: ModuleType, changes: Changes) -> None:
    _BY_MODULE[module.__name__](module, changes)


def _collections(module: ModuleType, changes: Changes) -> None:
    for name in collections.abc.__all__:
        if name not in ("Buffer", "ByteString"):  # one is newer than the aliases, and the other is on its way out
            changes.add(module, name, getattr(collections.abc, name))


def _inspect(inspect: ModuleType, changes: Changes) -> None:
    def getargspec(func: Callable[..., Any]) -> ArgSpec:
        return ArgSpec(*inspect.getfullargspec(func)[:4])

    changes.add(inspect, "ArgSpec", ArgSpec)
    changes.add(inspect, "getargspec", getargspec)


def gcd(a: Any, b: Any) -> Any:
    """Unlike `math.gcd`, it takes any numbers and has the sign of `b`."""
    while b:
        a, b = b, a % b
    return a


def _fractions(fractions: ModuleType, changes: Changes) -> None:
    changes.add(fractions, "gcd", gcd)


def _base64(base64: ModuleType, changes: Changes) -> None:
    changes.add(base64, "encodestring", base64.encodebytes)
    changes.add(base64, "decodestring", base64.decodebytes)


def _time(time: ModuleType, changes: Changes) -> None:
    changes.add(time, "clock", time.process_time)


def _multiprocessing(multiprocessing: ModuleType, changes: Changes) -> None:
    """Until Python 3.14 a worker on Linux was a fork, so scripts lack a `__main__` guard, and data hold lambdas."""
    if multiprocessing.get_all_start_methods()[0] == "forkserver":  # the default is listed first
        default = multiprocessing.context._default_context
        changes.replace(default, "_default_context", multiprocessing.get_context("fork"))
        if multiprocessing.get_start_method(allow_none=True) == "forkserver":  # making any lock settles on it
            changes.replace(default, "_actual_context", None)


_BY_MODULE = {
    "base64": _base64,
    "collections": _collections,
    "fractions": _fractions,
    "inspect": _inspect,
    "multiprocessing": _multiprocessing,
    "time": _time,
}
