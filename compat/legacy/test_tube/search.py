"""Choosing trials. The random draws are test-tube's, one for one, so a seeded search finds the same trials."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from compat.errors import user_error

Options = Mapping[str, Sequence[Any]]


def sample_range(low: Any, high: Any, kind: Any, count: int, log_base: float | None) -> list[Any]:
    """`count` values from `low` up to `high`, drawn from NumPy's global generator."""
    if not count or (log_base is None and kind not in (int, float)):
        return [low, high]
    if low is None or high is None or (log_base is not None and not 0 < low <= high):
        raise user_error(
            ValueError(
                f"opt_range needs `low` and `high`, and with a log_base it needs 0 < low <= high; got {low} and {high}."
            )
        )
    if log_base is not None:
        exponents = np.random.uniform(math.log(low, log_base), math.log(high, log_base), count)  # noqa: NPY002
        return (log_base**exponents).tolist()
    if kind is float:
        return np.random.uniform(low, high, count).tolist()  # noqa: NPY002
    numbers = np.arange(low, high)
    return [int(number) for number in np.random.choice(numbers, min(count, len(numbers)), replace=False)]  # noqa: NPY002


def choose_trials(strategy: str, options: Options, count: int | None) -> list[dict[str, Any]]:
    if strategy == "grid_search":
        choices = list(itertools.islice(itertools.product(*options.values()), count or None))
    elif strategy == "random_search":
        choices = _random_choices(options, count)
    else:
        raise user_error(ValueError(f"There is no strategy {strategy!r}. Use 'grid_search' or 'random_search'."))
    return [dict(zip(options, choice, strict=True)) for choice in choices]


def _random_choices(options: Options, count: int | None) -> list[tuple[Any, ...]]:
    if count is None:
        raise user_error(TypeError("A random search needs the number of trials."))
    pools = [list(values) for values in options.values()]
    for pool in pools:
        random.shuffle(pool)
    distinct = math.prod(len(set(map(repr, pool))) for pool in pools)
    chosen: dict[str, tuple[Any, ...]] = {}
    while len(chosen) < min(count, distinct):
        choice = tuple(random.sample(pool, 1)[0] for pool in pools)
        chosen.setdefault(repr(choice), choice)
    return list(chosen.values())
