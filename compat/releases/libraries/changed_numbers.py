"""The versions of other libraries that give old code other numbers, with no error."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date

from packaging.version import Version

from compat.releases.dates import superseded_on
from compat.releases.libraries.pinned import pinned_version
from compat.releases.release import Release


@dataclass(frozen=True)
class Change:
    library: str  # its name on the index
    since: str
    day: str  # on which that version came out
    effect: str  # completes "from that version on, ..."


CHANGES = (
    Change("numpy", "2.0", "2024-06-16", "a Python number no longer widens a type, so sums of uint8 can wrap round"),
    Change("transformers", "4.6", "2021-05-12", "from_pretrained draws less, so a seed gives other heads and batches"),
    Change("transformers", "4.31", "2023-07-18", "checkpoints have other keys, which strict=False skips in silence"),
    Change("transformers", "4.36", "2023-12-11", "attention is computed in another way, and draws other dropout masks"),
    Change("transformers", "5.0", "2026-01-26", "pad_to_max_length is ignored"),
    Change("albumentations", "1.4.21", "2024-11-01", "transforms ignore the seeds of random and NumPy"),
    Change("librosa", "0.9", "2022-02-07", "stft and the features on it pad with zeros, not by reflection"),
    Change("librosa", "0.10", "2023-02-20", "load and resample use another filter"),
    Change("pandas", "3.0", "2026-01-21", "a chained assignment no longer changes the frame"),
    Change("scikit-learn", "1.4", "2024-01-18", "KMeans starts once, not ten times"),
    Change("scipy", "1.11", "2023-06-25", "stats.mode drops the axis that it reduces"),
    Change("timm", "0.9", "2023-05-12", "pretrained=True gives other weights for many models"),
)


def changes_since_the_project(library: str, installed: Version, release: Release) -> list[Change]:
    """The project has the version that it pins, and else one from the time of its Lightning."""
    own = pinned_version(library)
    return [
        change
        for change in CHANGES
        if change.library == library
        and Version(change.since) <= installed
        and (own < Version(change.since) if own else superseded_on(release) < date.fromisoformat(change.day))
    ]
