"""The time at which a project was written, and the time at which this Python was new."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from compat.io.git import last_commit
from compat.releases import Release
from compat.releases.dates import superseded_on

# A commit or a pin from later than this after its Lightning is upkeep, and tells nothing of when the work was done.
_LONGEST_USE = timedelta(days=730)
# Python 3.N comes out in October of the year 2011 + N, and most wheels for it follow within three months.
WHEELS_FOR_THIS_PYTHON = date(2012 + sys.version_info.minor, 1, 15)


@dataclass(frozen=True)
class Period:
    day: date
    source: str
    latest: date  # a pin of a later library may move `day` on, up to this date


def period_of(root: Path, release: Release) -> Period:
    superseded = superseded_on(release)
    latest = superseded + _LONGEST_USE
    if day := last_commit(root, latest=latest, among=5000, notebooks=False):
        return Period(day, "the date of the project's last commit to a Python file", latest)
    return Period(superseded, f"when a newer series replaced Lightning {release.version}", latest)


def python_of(day: date) -> str:
    """The Python for which most libraries of that day had wheels."""
    minor = 7 if day < date(2020, 7, 1) else 8 if day.year < 2023 else 10
    return f"3.{minor}"
