"""From clues to the likeliest release."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from packaging.version import Version

from compat.releases.behaviours import Release
from compat.releases.detection.clues import Clue
from compat.releases.detection.reading import shown
from compat.releases.lookup import find_release
from compat.releases.table import PUBLISHED

# Among releases that fit equally well, the one that public code pins most often.
_MOST_PINNED = ("0.9.0", "0.8.5", "0.7.6", "0.7.1", "0.6.0", "0.5.3.2", "1.0.8", "0.10.0", "0.4.9")
_PREFERENCE = tuple(dict.fromkeys([*_MOST_PINNED, *reversed(PUBLISHED)]))


class Evidence:
    def __init__(self, clues: list[Clue]) -> None:
        # A use counts once, however many files repeat it.
        distinct = {replace(clue, path=clues[0].path): clue for clue in reversed(clues)}
        self._unserved = [clue for clue in reversed(distinct.values()) if not clue.versions]
        self._clues = [clue for clue in reversed(distinct.values()) if clue.versions]

    def guess(self) -> Release | None:
        """The release that the fewest clues speak against. None if there are none."""
        if not self._clues:
            return None
        return find_release(
            min(_PREFERENCE, key=lambda version: (len(self._against(version)), len(self._against(version, firm=False))))
        )

    def reasons_for(self, release: Release) -> str:
        """The clue that singles it out best, and the one that then narrows the field most."""
        fitting = sorted(
            (clue for clue in self._clues if release.version in clue.versions), key=lambda clue: not clue.is_firm
        )
        first = min(fitting, key=lambda clue: len(clue.versions))
        second = min(fitting, key=lambda clue: len(clue.versions & first.versions))
        if second.versions >= first.versions or second.what == first.what:
            return _told(first)
        return f"{first.what} and {_told(second)}" if first.path == second.path else f"{_told(first)}, {_told(second)}"

    def objection_to(self, release: Release) -> str | None:
        """What speaks against a release, if another one fits better."""
        against = self._against(Version(release.version).base_version)
        fewest = min(len(self._against(version)) for version in PUBLISHED)
        return _told(against[0]) if len(against) > fewest else None

    def doubts(self, guess: Release | None) -> Iterator[str]:
        if self._unserved:
            yield f"no served release had {_told(self._unserved[0])}"
        if guess and (against := self._against(guess.version)):
            yield f"no one release fits all of the code: {_told(against[0])} is not of {guess.version}"

    def _against(self, version: str, *, firm: bool = True) -> list[Clue]:
        return [clue for clue in self._clues if clue.is_firm == firm and version not in clue.versions]


def _told(clue: Clue) -> str:
    return f"{clue.what} in {shown(clue.path)}"
