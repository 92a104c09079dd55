"""Comparing metrics, each by the step that produced it."""

from __future__ import annotations

import bisect
import math
import re
from collections.abc import Iterator

from compat.traces.distances import number_gap, usual_size
from compat.traces.trace import Trace
from compat.traces.verdict import Difference, Quantity

# What Lightning itself adds to a name, and has spelt in several ways.
_AFFIXES = re.compile(r"^(step|epoch)_|_(step|epoch)(?=/|$)|/epoch_\d+$")
# What Lightning's own monitors log, under names and at times that vary by release.
_BUILT_IN = re.compile(r"lr-|grad_[\d.inf]+_norm|gpu_id: |gpu_\d|DeviceStatsMonitor")

Curve = dict[int, list[float]]


def metric_differences(before: Trace, after: Trace, last_step: int, rtol: float) -> Iterator[Difference]:
    """The first difference of each metric. One that only `after` has is none."""
    for name, curve in before.metrics.items():
        if _is_from_a_monitor(name, before, after):
            continue
        theirs = _joined([after.metrics[other] for other in _spellings(name, before, after)])
        due = [step for step in curve if step in theirs or not theirs or _is_owed(name, step, before, after)]
        yield from _first_difference(name, curve, theirs, [step for step in due if step <= last_step], rtol)
    for name, curve in before.results.items():  # old releases also return metrics that are left over from the fit
        theirs = after.results.get(name, {})
        yield from _first_difference(name, curve, theirs, [s for s in curve if s in theirs and s <= last_step], rtol)


def metric_notes(before: Trace, after: Trace, last_step: int) -> Iterator[str]:
    paired: set[str] = set()
    for name, curve in before.metrics.items():
        spellings = _spellings(name, before, after)
        paired.update(spellings)
        if spellings and name not in spellings:
            yield f"`{name}` is now called {listed(spellings)}."
        steps = {step for step in curve if step <= last_step}
        shared = steps & {step for other in spellings for step in after.metrics[other]}
        if steps and _is_from_a_monitor(name, before, after):
            yield f"`{name}` was not compared: a callback of Lightning's logs it, at times that vary by release."
        elif spellings and shared != steps:
            yield f"`{name}` could be compared on both sides at only {len(shared)} of its {len(steps)} steps."
    if new := [name for name, curve in after.metrics.items() if name not in paired and min(curve) <= last_step]:
        yield f"Only the second run logs {listed(new)}."


def new_name_of(name: str, before: Trace, after: Trace, rtol: float) -> str | None:
    """A metric that only `after` has, with the values that `name` had."""
    curve = before.metrics.get(name, {})
    for other, theirs in after.metrics.items():
        shared = [step for step in curve if step in theirs]
        if other not in before.metrics and shared and not any(_first_difference(name, curve, theirs, shared, rtol)):
            return other
    return None


def bare_name(name: str) -> str:
    """As the code spells it."""
    return _AFFIXES.sub("", name)


def _spellings(name: str, before: Trace, after: Trace) -> list[str]:
    bare = bare_name(name)
    others = [other for other in after.metrics if other not in before.metrics and bare_name(other) == bare]
    return [name] if name in after.metrics else others


def _is_from_a_monitor(name: str, before: Trace, after: Trace) -> bool:
    """A scheduler's `name` replaces the usual one. Earlier traces do not say who logged a value, but the other may."""
    return bool(_BUILT_IN.match(name)) or name in (before.monitored or after.monitored)


def _joined(curves: list[Curve]) -> Curve:
    joined: Curve = {}
    for curve in curves:
        for step, values in curve.items():
            joined.setdefault(step, []).extend(values)
    return joined


def _is_owed(name: str, number: int, before: Trace, after: Trace) -> bool:
    """False where a missing value may only mean that the logger gets every so many rows."""
    if not 0 < number <= min(len(before.steps), len(after.steps)):
        return True
    own = before.step(number).metrics
    if own is not None and name in own:
        return after.step(number).metrics is not None
    return number in before.evaluations or before.ends_epoch(number)


def _first_difference(name: str, ours: Curve, theirs: Curve, steps: list[int], rtol: float) -> Iterator[Difference]:
    size = usual_size(value for values in ours.values() for value in values)
    for step in sorted(steps):
        if step not in theirs:
            yield Difference(step, Quantity.METRIC, ours[step][0], None, name=name)
            return
        # Trainers log a step's row and its epoch's in either order.
        ordered = sorted(value for value in theirs[step] if not math.isnan(value))
        nans = [math.nan] * (len(ordered) < len(theirs[step]))
        for value in ours[step]:
            place = bisect.bisect(ordered, value)
            near = ordered[max(place - 1, 0) : place + 1] + nans
            gap, nearest = min((number_gap(value, other, size), other) for other in near)
            if gap > rtol:
                yield Difference(step, Quantity.METRIC, value, nearest, gap, name)
                return


def listed(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
