"""Declaring a behaviour: its value over the versions, what it means, and the case that shows it.

    @behaviours
    class Optimization:
        '''Optimizer steps and gradient accumulation.'''

        #: The batches that are left over from accumulation get a step of their own.
        steps_on_leftover_batches: bool = since("0.9.0", case="optim_accumulate_leftover")
        #: An integer `accumulate_grad_batches` takes effect:
        #: - 0: from the first epoch.
        #: - 1: only from the second epoch.
        accumulation_delay: int = changes(0, {"0.8.2": 1, "0.8.5": 0}, case="optim_accumulate", headline=True)

A version is the first that behaved in the new way, and includes its own release candidates.

`lightning-compat explain` prints the class's docstring as a title, and the `#:` comments below it, so each comment must
stand alone. A comment may list the values, each with the rest of a sentence that says what such a release does.
"""

from __future__ import annotations

import enum
import math
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields
from functools import cache
from typing import Any, Generic, TypedDict, TypeVar

from packaging.version import Version
from typing_extensions import Unpack, dataclass_transform

_T = TypeVar("_T")
_Position = tuple[tuple[int, ...], float]
Headline = bool | tuple[str, ...] | Mapping[str, str]
_START = "0.4.0"  # the oldest supported version


class Notes(TypedDict, total=False):
    #: The test that fails if the behaviour is given a wrong value.
    case: str
    #: Rounding aside, the behaviour changes neither the weights nor the best checkpoint. A run whose release was
    #: guessed does not warn of it.
    harmless: bool
    #: The changes that the table in docs/releases.md lists: all of them, or those of some versions. A mapping gives
    #: each version a sentence of its own, for a value such as a table, whose comment cannot say what changed.
    headline: Headline


@dataclass(frozen=True)
class Timeline(Generic[_T]):
    """`values` has the first value, and then one for each of `versions`."""

    versions: tuple[str, ...]
    values: tuple[_T, ...]
    case: str = ""
    harmless: bool = False
    headline: Headline = False

    def at(self, version: str) -> _T:
        return self.values[bisect_right(self.versions, position(version), key=opening)]


@cache
def position(version: str) -> _Position:
    """A key that sorts versions. A post-release or a development version counts as its release."""
    parsed = Version(version)
    return (*parsed.release, 0, 0, 0)[:4], parsed.pre[1] if parsed.pre else math.inf


@cache
def opening(version: str) -> _Position:
    """The position at which a change in `version` begins to count."""
    numbers, candidate = position(version)
    return numbers, 0 if candidate == math.inf else candidate


def changes(first: _T, later: Mapping[str, _T], **notes: Unpack[Notes]) -> _T:
    """`first`, and from each version in `later` on the value that is given there."""
    return field(metadata={Timeline: Timeline(tuple(later), (first, *later.values()), **notes)})


def since(version: str, **notes: Unpack[Notes]) -> bool:
    return changes(False, {version: True}, **notes)


def before(version: str, **notes: Unpack[Notes]) -> bool:
    return changes(True, {version: False}, **notes)


def between(start: str, end: str, **notes: Unpack[Notes]) -> bool:
    """True from `start` up to, but without, `end`."""
    return changes(False, {start: True, end: False}, **notes)


def outside(start: str, end: str, **notes: Unpack[Notes]) -> bool:
    return changes(True, {start: False, end: True}, **notes)


class Removed(enum.Enum):
    REMOVED = enum.auto()


REMOVED = Removed.REMOVED


def layered(layers: Mapping[str, Mapping[str, _T | Removed]], **notes: Unpack[Notes]) -> Mapping[str, _T]:
    """A table that starts empty. Each version lists the entries that it set, or that it `REMOVED`."""
    table: Mapping[str, _T] = {}
    tables = {}
    for version in sorted(layers, key=opening):
        merged = {**table, **layers[version]}
        tables[version] = table = {name: value for name, value in merged.items() if not isinstance(value, Removed)}
    empty: Mapping[str, _T] = {}
    return changes(tables.pop(_START, empty), tables, **notes)


@dataclass(frozen=True)
class Dated(Generic[_T]):
    """An item of a `sequence`, which is there from `since` up to, but without, `before`."""

    item: _T
    since: str
    before: str


def stage(item: _T, *, since: str = _START, before: str = "") -> Dated[_T]:
    return Dated(item, since, before)


def sequence(*stages: Dated[_T], **notes: Unpack[Notes]) -> tuple[_T, ...]:
    """For each version, the stages that it has, in the order in which they are listed.

    A stage that moved is listed at each of its places, and leaves one place in the version in which it takes the next.
    """

    def at(version: str) -> tuple[_T, ...]:
        begun = [each for each in stages if opening(each.since) <= opening(version)]
        latest = {each.item: each for each in sorted(begun, key=lambda each: opening(each.since))}
        placed = [each for each in begun if latest[each.item] is each]
        return tuple(each.item for each in placed if not each.before or opening(version) < opening(each.before))

    versions = sorted({version for each in stages for version in (each.since, each.before)} - {"", _START}, key=opening)
    listed = {version: at(version) for version in (_START, *versions)}
    return changes(listed.pop(_START), listed, **notes)


def words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


@dataclass_transform(frozen_default=True, kw_only_default=True, eq_default=False)
def behaviours(topic: type[_T]) -> type[_T]:
    """Make a class of timelines into one that lends its fields to a dataclass."""
    return dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)(topic)


def timelines(topic: Any) -> dict[str, Timeline[Any]]:
    declared: tuple[Field[Any], ...] = fields(topic)
    return {each.name: each.metadata[Timeline] for each in declared if Timeline in each.metadata}


def values_at(topic: type, version: str) -> dict[str, Any]:
    return {name: timeline.at(version) for name, timeline in timelines(topic).items()}
