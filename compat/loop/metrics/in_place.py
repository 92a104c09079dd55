"""Epoch values as the releases up to 1.3 formed them: from references to what was logged, read as the epoch ended.

A parameter or a buffer that is itself logged therefore counts with its last value for each batch.
"""

from __future__ import annotations

from array import array
from bisect import bisect_right
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, cast

import torch
from torch import Tensor

from compat.core.collection import ResultCollection
from compat.core.entry import Entry, Options
from compat.core.reducers import Reducer, joined
from compat.diagnostics import add_to_summary
from compat.releases import OutputStyle, Release

_VALUES_PER_BLOCK = 256
_MOST_VALUES = 2**16  # Beyond it an epoch's memory stays constant, and its sum is rounded once.


@dataclass(eq=False)
class InPlaceReducer(Reducer):
    """A reducer that reads a tensor only once another one has taken its place, so changes in place count.

    It also keeps float32 numbers, packed, to add them up at once and so round as the releases did. Where two epochs
    are equally good, that decides which is the best checkpoint. [v1_epoch_mean_rounding]
    """

    in_float32 = True
    held: Tensor | None = None
    held_weights: list[float] = field(default_factory=list)
    blocks: list[Tensor] = field(default_factory=list)
    loose: list[Tensor] = field(default_factory=list)  # the values that are in no block yet
    weights: array[float] = field(default_factory=lambda: array("f"))

    def update(self, value: Any, weight: float) -> None:
        held, is_tensor = self.held, isinstance(value, Tensor)
        if held is not None and not (is_tensor and value.data_ptr() == held.data_ptr() and value.is_set_to(held)):
            self._read_held()
        if is_tensor and not value.is_sparse:
            self.held = value
            self.held_weights.append(weight)
        else:
            super().update(value, weight)

    def _read_held(self) -> None:
        held, weights, self.held, self.held_weights = self.held, self.held_weights, None, []
        for weight in weights:
            Reducer.update(self, held, weight)

    def _fold(self, value: Any, weight: float) -> None:
        super()._fold(value, weight)
        is_number = isinstance(value, Tensor) and value.dtype == torch.float32 and not value.dim()
        if is_number and len(self.weights) == self.updates < _MOST_VALUES and self.reduce_fx in ("mean", "sum"):
            self.loose.append(value.clone())  # A later batch may change it in place.
            self.weights.append(weight)
            if len(self.loose) == _VALUES_PER_BLOCK:
                self._pack()

    def _pack(self) -> None:
        if self.loose:
            self.blocks.append(joined(self.loose))
            self.loose = []

    def _total(self) -> Any:
        if len(self.weights) < self.updates:
            return super()._total()
        self._pack()
        values = joined(self.blocks)
        with torch.autocast(values.device.type, enabled=False):
            return values.dot(values.new_tensor(self.weights)) if self.reduce_fx == "mean" else values.sum()

    @property
    def values_taken(self) -> int:
        return self.updates + len(self.held_weights)

    def compute(self, **options: Any) -> Any:
        held = self.held
        if held is not None and len(self.held_weights) > 1 and not held.is_inference() and held._version:
            add_to_summary(
                "quirk",
                f"`{self.name}` is one tensor that changes in place, so its value for the epoch used the tensor's "
                "last value for every batch.",
            )
        self._read_held()
        return super().compute(**options)


class InPlaceCollection(ResultCollection):
    def __init__(self, training: bool) -> None:
        super().__init__(training)
        self._weights: list[tuple[int, float]] = []  # each batch whose weight is not the one before's, and that weight

    def _count_batch(self, weight: float) -> None:
        if not self._batches:
            self._weights = [(0, weight)]
        elif weight != self._weights[-1][1]:
            self._weights.append((self._batches, weight))
        super()._count_batch(weight)

    def _weight_for(self, entry: Entry, batch_weight: float, style: OutputStyle) -> float:
        place = cast(InPlaceReducer, entry.reducer).values_taken
        if not style.partial_means_take_first_weights or place + 1 >= self._batches:
            return batch_weight
        return self._weights[bisect_right(self._weights, place, key=itemgetter(0)) - 1][1]

    def _new_entry(self, name: str, options: Options) -> Entry:
        entry = Entry(name, options)
        entry.reducer = InPlaceReducer(name, options.reduce_fx)
        return entry


def collection_for(release: Release, *, training: bool) -> ResultCollection:
    """A release that had no Results or `self.log` has no such quirk either."""
    return (InPlaceCollection if release.step_outputs_are_results else ResultCollection)(training)
