"""The torch that a project was written for, and the versions of its other libraries."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.version import Version

from compat.detection.installed import project_of
from compat.detection.libraries import Entry, entries_in_other_folders, entries_on_the_way_up
from compat.detection.libraries.lists import list_entries
from compat.detection.libraries.versions import deciding_entries, pin_of
from compat.detection.project import Project
from compat.detection.reading import Reader
from compat.detection.unified import means_old_lightning
from compat.releases import Release
from compat.releases.libraries.companions import companions_of
from compat.releases.libraries.torch import Series, torch_behaviour
from compat.releases.libraries.torchvision import torchvision_for

# A later torch is one that this package runs on, so its pin is meant for today and tells nothing of the past.
_IMITATED: tuple[Series, ...] = (*((1, minor) for minor in range(2, 14)), *((2, minor) for minor in range(10)))


@dataclass(frozen=True)
class OtherPins:
    """`torch` is None where the project does not say. `source` completes "torch 1.7.1 (...)"."""

    torch: str | None = None
    source: str = ""
    notes: tuple[str, ...] = ()
    libraries: dict[str, str] = field(default_factory=dict)
    unified: bool = False  # whether `import lightning` in the project's own code means its old release


def other_pins(
    release: Release, start: Path, *, release_is_guess: bool = False, freeze: Path | None = None
) -> OtherPins:
    """The pins that bear on the script, or the folder, `start`. `freeze` lists the packages of an earlier run."""
    reader = Reader()
    project = project_of(start, reader)
    is_unified = release.lite_package is not None and means_old_lightning(project)
    return replace(_pins_of(project, reader, release, release_is_guess, freeze), unified=is_unified)


def _pins_of(
    project: Project, reader: Reader, release: Release, release_is_guess: bool, freeze: Path | None
) -> OtherPins:
    listed = entries_on_the_way_up(project, reader)
    if not any(entry.specifier for entry in listed):
        further = entries_in_other_folders(project, reader)
        listed = [entry for entry in further if not project.is_for_other_code(entry.path.parent)]
    if freeze is not None:
        listed += [entry for entry in list_entries(freeze, reader) if entry.name == "torch"]
    entries = deciding_entries(listed)
    libraries = {name: str(pin) for name, entry in entries.items() if (pin := pin_of(entry))}
    entry = entries.get("torch")
    if (entry is None or pin_of(entry) is None) and "torchvision" in libraries:
        entry = entries["torchvision"]
    series = None if entry is None else _series_of(entry, torch_behaviour(release).series)
    if entry is None or series is None:
        return OtherPins(libraries=libraries)

    asked = f"{entry.place} asks for {entry.name}{entry.specifier}"
    oldest = companions_of(release.version).oldest_torch
    if series < oldest and not release_is_guess:
        needed = f"torch {_written(oldest)}"
        note = f"{asked}, but Lightning {release.version} needed {needed} or later, so {needed} is imitated"
        return OtherPins(_written(oldest), "the oldest that this Lightning ran on", (note,), libraries)
    if series < _IMITATED[0]:
        note = f"{asked}, but the oldest torch that can be imitated is {_written(_IMITATED[0])}, so numbers may differ"
        return OtherPins(_written(_IMITATED[0]), "the oldest that can be imitated", (note,), libraries)
    if entry.name == "torchvision":
        return OtherPins(_written(series), f"to match torchvision in {entry.place}", (), libraries)
    return OtherPins(str(entry.exact or _written(series)), entry.place, (), libraries)


def _series_of(entry: Entry, usual: Series) -> Series | None:
    """A range means the usual torch if it allows that one, and else the nearest that it allows."""
    pin = pin_of(entry)
    if pin and entry.name == "torchvision":
        if pin < Version("0.4.1"):
            return (1, 2) if pin.minor == 4 else (1, 1)
        return next((series for series in reversed(_IMITATED) if torchvision_for(series) == pin.release[:2]), None)
    if pin:
        return (pin.major, pin.minor) if (pin.major, pin.minor) <= _IMITATED[-1] else None
    allowed = [each for each in _IMITATED if any(f"{_written(each)}.{patch}" in entry.specifier for patch in range(3))]
    nearest = min(allowed, key=lambda series: abs(_IMITATED.index(series) - _IMITATED.index(usual)), default=usual)
    return None if nearest == usual else nearest


def _written(series: Series) -> str:
    return "{}.{}".format(*series)
