"""The arguments that Python's `random` no longer takes."""

from __future__ import annotations

import sys
from collections.abc import Callable, Set
from types import ModuleType
from typing import Any

from compat.drift.patching import Changes, Function


def _sample(todays: Function, self: Any, population: Any, *args: Any, **kwargs: Any) -> Any:
    is_set = isinstance(population, Set)  # as a dict's keys are
    return todays(self, tuple(population) if is_set else population, *args, **kwargs)


def _seed(todays: Function, self: Any, a: Any = None, version: int = 2) -> None:
    """Anything else that has a hash, such as a NumPy integer, counted as that hash without a sign."""
    is_taken_today = a is None or isinstance(a, int | float | str | bytes | bytearray)
    todays(self, a if is_taken_today else hash(a) % 2**sys.hash_info.width, version)


def _shuffle(todays: Function, self: Any, x: Any, random: Callable[[], float] | None = None) -> None:
    if random is None:
        todays(self, x)
        return
    for last in range(len(x) - 1, 0, -1):
        other = int(random() * (last + 1))
        x[last], x[other] = x[other], x[last]


def _with_whole_floats(todays: Function, self: Any, *args: Any, **kwargs: Any) -> int:
    """For bounds such as `1e6`."""
    try:
        return todays(self, *args, **kwargs)
    except TypeError:
        return todays(self, *map(_whole, args), **{name: _whole(value) for name, value in kwargs.items()})


def _whole(bound: Any) -> Any:
    return bound if bound is None or int(bound) != bound else int(bound)


def apply(random: ModuleType, changes: Changes) -> None:
    replacements: dict[str, Function] = {"sample": _sample, "seed": _seed, "shuffle": _shuffle}
    if sys.version_info >= (3, 12):
        replacements |= {"randrange": _with_whole_floats, "randint": _with_whole_floats}
    for name, replacement in replacements.items():
        changes.intercept(random.Random, name, replacement)
        if (shared := getattr(getattr(random, name), "__self__", None)) is not None:
            changes.replace(random, name, getattr(shared, name))
