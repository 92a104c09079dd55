"""What a pass over a loader adds up to."""

from __future__ import annotations

from typing import Any

from .fingerprints import rows_in, scalars_in


class Tally:
    """The plain and the size-weighted mean of each number that the steps returned, to tell which one was logged."""

    def __init__(self) -> None:
        self._sizes: set[int] = set()
        self._sums: dict[str, list[float]] = {}

    def add(self, batch: Any, output: Any) -> None:
        rows = rows_in(batch) or 1
        self._sizes.add(rows)
        for name, value in scalars_in(output).items():
            total, count, weighted, weight = self._sums.get(name, (0, 0, 0, 0))
            self._sums[name] = [total + value, count + 1, weighted + value * rows, weight + rows]

    @property
    def is_uneven(self) -> bool:
        return len(self._sizes) > 1

    def means(self) -> list[list[float]]:
        return [[total / count, weighted / weight] for total, count, weighted, weight in self._sums.values()]
