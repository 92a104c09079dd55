"""Epoch values as the releases up to 1.3 formed them: from references to what was logged, read as the epoch ended.

A parameter or a buffer that is itself logged therefore counts with its last value for each batch.
"""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, cast

from torch import Tensor

from compat.core.collection import ResultCollection
from compat.core.entry import Entry, Options
from compat.core.reducers import Reducer
from compat.diagnostics import add_to_summary
from compat.releases import OutputStyle, Release


@dataclass(eq=False)
class InPlaceReducer(Reducer):
    """Reads a tensor only once another one has taken its place, so it holds one at a time."""

    in_float32 = True
    held: Tensor | None = None
    held_weights: list[float] = field(default_factory=list)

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

    @property
    def values_taken(self) -> int:
        return self.updates + len(self.held_weights)

    def compute(self, **options: Any) -> Any:
        held = self.held
        if held is not None and len(self.held_weights) > 1 and not held.is_inference() and held._version:
            add_to_summary(
                "quirk", f"`{self.name}` is one tensor that changes in place, so each batch counted its last value."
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
