"""How far apart two recorded quantities are, as a share of their size."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterable

from compat.traces.trace import Sketch


def number_gap(before: float, after: float, usual_size: float = 0.0) -> float:
    """`usual_size` keeps rounding from looking large where a curve crosses zero."""
    if before == after or (math.isnan(before) and math.isnan(after)):
        return 0.0
    if not (math.isfinite(before) and math.isfinite(after)):
        return math.inf
    return abs(before - after) / max(abs(before), abs(after), usual_size)


def usual_size(values: Iterable[float]) -> float:
    return statistics.median_low([abs(value) for value in values if math.isfinite(value)] or [0.0])


def sketch_gap(before: Sketch, after: Sketch) -> float:
    if not all(map(math.isfinite, before + after)):  # two runs that both diverged agree
        return 0.0 if math.isfinite(before[0]) == math.isfinite(after[0]) else math.inf
    distance = math.dist(before[1:], after[1:]) / math.sqrt(len(before) - 1)
    return max(distance / (max(before[0], after[0]) or 1.0), number_gap(before[0], after[0]))


def sizes_of(batch: list[list[float]]) -> list[float]:
    return sorted(part[0] for part in batch)


def batch_gap(before: list[list[float]], after: list[list[float]]) -> float:
    """The parts may come in any order, as when a tuple has become a dict."""
    if sizes_of(before) != sizes_of(after):
        return math.inf
    gaps = [
        min(sketch_gap(part[1:], other[1:]) for other in others if other[0] == part[0])
        for parts, others in ((before, after), (after, before))
        for part in parts
    ]
    return max(gaps, default=0.0)
