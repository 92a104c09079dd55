"""The order in which the CPU sort of torch 1.6 left equal elements.

It was a quicksort around the median of three, which left short stretches to a stable insertion sort.
"""

from __future__ import annotations

import torch
from torch import Tensor

from compat.diagnostics import warn_difference

_LONGEST_STABLE_STRETCH = 10
_MOST_ELEMENTS = 1 << 16  # about a tenth of a second in Python


def reorder_ties(values: Tensor, order: Tensor) -> Tensor:
    """The old order along the last dimension, given what a stable sort returned. It may be `order` itself."""
    size = values.shape[-1]
    if size <= _LONGEST_STABLE_STRETCH + 1 or not values.numel():
        return order
    values = values.detach().reshape(-1, size)
    earlier, later = values[:, :-1], values[:, 1:]
    is_tie = (earlier == later) | (earlier.isnan() & later.isnan())
    tied_rows = is_tie.any(1).nonzero().flatten()
    if len(tied_rows) * size > _MOST_ELEMENTS:
        warn_difference(
            "This sort puts equal elements in today's order, so its indices may differ from the old torch's. The old "
            f"order is reproduced for at most {_MOST_ELEMENTS:,} elements."
        )
    elif len(tied_rows):
        rows = order.reshape(-1, size).clone()
        ranks = torch.nn.functional.pad((~is_tie[tied_rows]).cumsum(1), (1, 0))
        keys = torch.empty_like(ranks).scatter_(1, rows[tied_rows], ranks)
        rows[tied_rows] = rows.new_tensor(list(map(_quicksort, keys.tolist(), ranks.tolist())))
        return rows.view(order.shape)
    return order


def _quicksort(keys: list[int], ranks: list[int]) -> list[int]:
    """`ranks` are the keys in sorted order. They show which stretches hold no ties, and so need no following."""
    order = list(range(len(keys)))
    stretches = [(0, len(keys) - 1)]
    while stretches:
        first, last = stretches.pop()
        if last - first >= _LONGEST_STABLE_STRETCH and ranks[last] - ranks[first] < last - first:
            pivot_place, upper_start = _partition(keys, order, first, last)
            stretches += (first, pivot_place - 1), (upper_start, last)
    return sorted(order, key=keys.__getitem__)


def _partition(keys: list[int], order: list[int], first: int, last: int) -> tuple[int, int]:
    middle, second = (first + last) // 2, first + 1
    order[middle], order[second] = order[second], order[middle]
    for lesser, greater in (second, last), (first, last), (second, first):
        if keys[order[lesser]] > keys[order[greater]]:
            order[lesser], order[greater] = order[greater], order[lesser]
    pivot, up, down = keys[order[first]], second + 1, last - 1
    while True:
        while keys[order[up]] < pivot:
            up += 1
        while keys[order[down]] > pivot:
            down -= 1
        if down < up:
            break
        order[up], order[down] = order[down], order[up]
        up, down = up + 1, down - 1
    order[first], order[down] = order[down], order[first]
    return down, up
