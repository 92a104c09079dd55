"""From clues to the likeliest release."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date
from statistics import median_low

from packaging.version import Version

from compat.detection.clues import Clue
from compat.detection.constraints import Constraint, installable
from compat.io.paths import shown
from compat.releases import Release
from compat.releases.dates import published_on
from compat.releases.versions import PUBLISHED, find_release

# Roughly how often public code pins each of these, or a release that behaved like it.
_SHARES = {
    "0.4.9": 2,
    "0.5.3.2": 2,
    "0.6.0": 3,
    "0.7.1": 7,
    "0.7.6": 13,
    "0.8.5": 16,
    "0.9.0": 17,
    "0.10.0": 1,
    "1.0.8": 6,
    "1.1.8": 20,
    "1.2.10": 30,
    "1.3.8": 35,
    "1.4.9": 50,
    "1.5.10": 75,
    "1.6.5": 65,
    "1.7.7": 50,
    "1.8.6": 40,
    "1.9.5": 65,
}
_PLACES = {version: place for place, version in enumerate(PUBLISHED)}


class Evidence:
    def __init__(self, clues: list[Clue], last_commit: date | None = None) -> None:
        distinct: dict[tuple[str, frozenset[str]], Clue] = {}
        for clue in clues:  # a use counts once, however many files repeat it
            distinct.setdefault((clue.what, clue.versions), clue)
        self._unserved = [clue for clue in distinct.values() if not clue.versions]
        self._firm = [clue for clue in distinct.values() if clue.versions and clue.is_firm]
        self._dated = [clue for clue in distinct.values() if not clue.is_firm]
        objections = {version: len(self._against(version)) for version in PUBLISHED}
        fewest = min(objections.values())
        self._accepting = [version for version in PUBLISHED if objections[version] == fewest]
        self._fitting = out_by(last_commit, self._accepting)
        self._last_commit = last_commit if self._fitting != self._accepting else None

    def fitting(self, constraint: Constraint | None = None) -> list[str]:
        """The releases that the code may have been written for. Where none is in the range, the range decides."""
        if constraint is None or constraint.allowed is None:
            return self._fitting
        allowed = installable(constraint.allowed)
        return out_by(self._last_commit, [each for each in allowed if each in self._accepting] or allowed)

    def guess(self) -> Release | None:
        """The middle one of those that fit best, so that a wrong guess is a near one. None if nothing tells."""
        if not self._firm and not self._dated and not self._last_commit:
            return None
        shares = {version: _SHARES[version] for version in self._fitting if version in _SHARES}
        newest = self._fitting[-1]
        if self._last_commit or not shares:  # it stands for its series, whose last release came later
            shares[newest] = next(_SHARES[each] for each in PUBLISHED[_PLACES[newest] :] if each in _SHARES)
        candidates = list(shares)
        least = min(map(self._staleness, candidates))
        best = [version for version in candidates if self._staleness(version) == least]
        places = [place for place, version in enumerate(best) for _ in range(shares[version])]
        return find_release(best[median_low(places)])

    def earliest_within(self, constraint: Constraint) -> Release | None:
        """The earliest allowed release among those that fit best. A series is represented by its last release."""
        allowed = out_by(self._last_commit, [version for version in self._accepting if constraint.allows(version)])
        return find_release(next((each for each in allowed if each in _SHARES), allowed[-1])) if allowed else None

    def reasons_for(self, release: Release) -> str:
        """The clue that singles it out best, and the one that then narrows the field most."""
        fitting = [clue for clue in (*self._firm, *self._dated) if release.version in clue.versions] or self._dated
        if not fitting:
            return f"the date of the last commit, {self._last_commit}"
        first = min(fitting, key=lambda clue: _share(clue.versions))
        second = min(fitting, key=lambda clue: _share(clue.versions & first.versions))
        if second.what == first.what or _share(second.versions & first.versions) == _share(first.versions):
            return f"the API in use: {_told(first)}"
        return f"the API in use: {first.what if first.path == second.path else _told(first)} and {_told(second)}"

    def objection_to(self, release: Release) -> str | None:
        """What speaks against a release, if another fits better."""
        version = Version(release.version).base_version
        against = self._against(version)
        return _told(against[0]) if against and version not in self._accepting else None

    def doubts(self, guess: Release | None) -> Iterator[str]:
        if self._unserved:
            yield f"no supported Lightning release has {_told(self._unserved[0])}"
        if guess and (against := self._against(guess.version)):
            yield f"no single release fits all of the code: {guess.version} does not support {_told(against[0])}"

    def _against(self, version: str) -> list[Clue]:
        return [clue for clue in self._firm if version not in clue.versions]

    def _staleness(self, version: str) -> int:
        """By how many releases the code's spellings would be out of date."""
        place = _PLACES[version]
        return sum(max(0, place - max(map(_PLACES.__getitem__, clue.versions))) for clue in self._dated)


def out_by(day: date | None, versions: list[str]) -> list[str]:
    """The versions that had been published by `day`. If none had, the date must be wrong, and all are returned."""
    return [version for version in versions if day is None or published_on(version) <= day] or versions


def _share(versions: frozenset[str]) -> int:
    return sum(_SHARES.get(version, 0) for version in versions)


def _told(clue: Clue) -> str:
    return f"{clue.what} in {shown(clue.path)}"
