"""What the standard library has removed since Python 3.7."""

from __future__ import annotations

import collections
import collections.abc
import inspect
from types import ModuleType
from typing import Any

from compat.drift.patching import Changes, Function

ArgSpec = collections.namedtuple("ArgSpec", "args varargs keywords defaults")


def apply(module: ModuleType, changes: Changes) -> None:
    match module.__name__:
        case "base64":
            changes.add(module, "encodestring", module.encodebytes)
            changes.add(module, "decodestring", module.decodebytes)
        case "collections":
            for name in collections.abc.__all__:
                if name not in ("Buffer", "ByteString"):  # one is newer than the aliases, and one is on its way out
                    changes.add(module, name, getattr(collections.abc, name))
        case "fractions":
            changes.add(module, "gcd", gcd)
        case "inspect":
            changes.add(module, "ArgSpec", ArgSpec)
            changes.add(module, "getargspec", getargspec)
        case "multiprocessing":
            _fork_by_default(module, changes)
        case "time":
            changes.add(module, "clock", module.process_time)


def getargspec(func: Function) -> ArgSpec:
    return ArgSpec(*inspect.getfullargspec(func)[:4])


def gcd(a: Any, b: Any) -> Any:
    """Unlike `math.gcd`, it takes any numbers and has the sign of `b`."""
    while b:
        a, b = b, a % b
    return a


def _fork_by_default(multiprocessing: ModuleType, changes: Changes) -> None:
    """Until Python 3.14 a worker on Linux was a fork, so scripts lack a `__main__` guard, and data hold lambdas."""
    if multiprocessing.get_all_start_methods()[0] == "forkserver":  # the default is listed first
        default = multiprocessing.context._default_context
        changes.replace(default, "_default_context", multiprocessing.get_context("fork"))
        if multiprocessing.get_start_method(allow_none=True) == "forkserver":  # making any lock settles on it
            changes.replace(default, "_actual_context", None)
