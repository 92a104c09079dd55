"""The mean over the ranks that some releases took of what an evaluation's epoch end returned."""

from __future__ import annotations

from typing import Any

from torch import Tensor, distributed

from compat.core.distributed import floating
from compat.diagnostics import add_to_summary


def average_over_ranks(result: dict[str, Any], summed: list[Tensor]) -> None:
    """Each tensor is summed in place, so one that stands under two keys is summed twice."""
    for name, value in result.items():
        if isinstance(value, dict):
            average_over_ranks(value, summed)
        elif isinstance(value, Tensor):
            if any(value is each for each in summed):
                add_to_summary(
                    "quirk",
                    f"`{name}` shares its tensor with another key, so it was summed over the ranks more than once.",
                )
            summed.append(value)
            distributed.all_reduce(value)
            result[name] = floating(value) / distributed.get_world_size()
