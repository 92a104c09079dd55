"""How the torch of the time, 1.6, broke ties. Only the metrics use this; torch itself is left alone.

`auc` sorts a curve by x, and every vertical step of a ROC curve is a run of equal x. The old sort shuffled such
runs, which moves `auroc` in its second decimal on a batch. So the old number needs the old sort.
"""

from __future__ import annotations

import torch
from torch import Tensor

from compat.diagnostics import warn_difference

MAX_POINTS = 200_000  # about a second
_SHORT = 10  # a stretch of at most this many values was left to a last, stable pass


def old_argmax(scores: Tensor, dim: int) -> Tensor:
    """The last of equal maxima, where today's `argmax` takes the first. Of NaNs, both take the first."""
    best, first = scores.max(dim)
    return torch.where(best.isnan(), first, scores.shape[dim] - 1 - scores.flip(dim).argmax(dim))


def old_argsort(values: Tensor) -> Tensor:
    """`values.argsort()` as torch 1.6 gave it on a CPU."""
    if len(values) > MAX_POINTS or values.device.type != "cpu":
        if len(values.unique()) < len(values):
            warn_difference(
                f"On a GPU, or past {MAX_POINTS:,} points, `auc` and `auroc` keep points of equal x in their order. "
                "The old torch could shuffle them, so the old release's area may differ a little from this one."
            )
        return values.argsort(stable=True)
    rough = torch.tensor(_partitioned(values.tolist()), dtype=torch.long)
    return rough[values[rough].argsort(stable=True)]


def _partitioned(keys: list[float]) -> list[int]:
    """Where each key stands after the partitioning of Sedgewick's quicksort ("Implementing Quicksort Programs")."""
    order = list(range(len(keys)))

    def swap(a: int, b: int) -> None:
        keys[a], keys[b], order[a], order[b] = keys[b], keys[a], order[b], order[a]

    stretches = [(0, len(keys) - 1)] if len(keys) - 1 > _SHORT else []
    while stretches:
        first, last = stretches.pop()
        swap((first + last) // 2, first + 1)
        for low, high in ((first + 1, last), (first, last), (first + 1, first)):  # the median of three goes first
            if keys[low] > keys[high]:
                swap(low, high)
        pivot, up, down = keys[first], first + 1, last
        while True:
            up, down = up + 1, down - 1
            while keys[up] < pivot:
                up += 1
            while keys[down] > pivot:
                down -= 1
            if down < up:
                break
            swap(up, down)
        swap(first, down)
        stretches += [(start, end) for start, end in ((first, down - 1), (up, last)) if end - start + 1 > _SHORT]
    return order
