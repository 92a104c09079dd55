"""The order in which the ways of naming a release count."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from compat.errors import refusal
from compat.releases.behaviours import Release
from compat.releases.detection.guess import Evidence
from compat.releases.detection.installed import distribution_pins, installation_folder
from compat.releases.detection.pins import Pin
from compat.releases.detection.project import Project
from compat.releases.detection.reading import Reader
from compat.releases.detection.search import project_pins
from compat.releases.detection.setting import configured_release
from compat.releases.detection.sources import clues_in_project, clues_near_script
from compat.releases.lookup import UnknownRelease, find_release
from compat.releases.table import WHEN_NONE_IS_INSTALLED

_VARIABLE = "COMPAT_RELEASE"
_WAY_OUT = "Name the release to use with --release, COMPAT_RELEASE or `release` under [tool.compat] in pyproject.toml"
_MAX_NOTES = 5


@dataclass(frozen=True)
class Choice:
    """`source` completes "Lightning 0.9.0 (...)". `notes` tell of pins that disagree and files that were not read."""

    release: Release
    source: str
    notes: tuple[str, ...] = ()


def choose_release(requested: str | None, start: Path) -> Choice:
    """The release for the script, or the folder, `start`. Raises `UnknownRelease` for one that is not served."""
    try:
        if requested is not None:
            return Choice(find_release(requested), "--release")
        if variable := os.environ.get(_VARIABLE, "").strip():
            return Choice(_served(variable, _VARIABLE, "Change it, or unset it"), _VARIABLE)
        reader = Reader()
        release, source = _detect(Path(os.path.realpath(start)), reader)
    except UnknownRelease as error:
        raise refusal(error) from None
    notes = reader.notes
    if len(notes) > _MAX_NOTES + 1:
        notes = [*notes[:_MAX_NOTES], f"{len(notes) - _MAX_NOTES} more notes like these are not shown"]
    return Choice(release, source, tuple(notes))


def _detect(start: Path, reader: Reader) -> tuple[Release, str]:
    # An installed script may be a mere runner, such as pytest, so the project is the one in the current folder.
    site = installation_folder(start) if os.path.isfile(start) else None
    project = Project(Path.cwd() if site else start, reader)
    if configured := configured_release(project, reader):
        version, place = configured
        return _served(version, place, "Change it, or pass --release"), place

    pins = list(distribution_pins(start, site, reader)) if site else []
    if not any(pin.constraint.version for pin in pins):
        pins += project_pins(project, reader)
    for pin in pins:
        if pin.constraint.version and not pin.is_hint:
            if not pin.constraint.version[0].isdigit():
                raise UnknownRelease(f"{pin.place}: no served release is {pin.constraint.written}. {_WAY_OUT}")
            release = _served(pin.constraint.version, pin.place, _WAY_OUT)
            if pin.constraint.allowed is not None and not site:
                _note_if_outgrown(release, pin, project, reader)
            return _pinned(release, pin, [other for other in pins if not other.is_hint], reader)

    clues = clues_near_script(start, [site], reader) if site else []
    return _unpinned(Evidence(clues or clues_in_project(project, reader)), pins, reader)


def _unpinned(evidence: Evidence, pins: list[Pin], reader: Reader) -> tuple[Release, str]:
    passed_over = []
    for pin in pins:
        written, version = pin.constraint.written, pin.constraint.version
        if version is None:
            passed_over.append(f"{pin.place} asks for {written}, which names no release")
            continue
        try:
            release = find_release(version)
        except UnknownRelease:
            passed_over.append(f"{pin.place} names {version}, which is not served")
            continue
        if objection := evidence.objection_to(release):
            passed_over.append(f"{pin.place} names {version}, which does not fit {objection}")
        else:
            return _pinned(release, pin, pins, reader)
    guess = evidence.guess()
    reader.notes[:0] = [*passed_over, *evidence.doubts(guess)]
    if guess is None:
        return find_release(WHEN_NONE_IS_INSTALLED.version), "the default: no pin was found, and the code does not tell"
    return guess, f"a guess from the API in use: {evidence.reasons_for(guess)}"


def _pinned(release: Release, winner: Pin, pins: list[Pin], reader: Reader) -> tuple[Release, str]:
    others = {pin.place: pin.constraint for pin in pins if not pin.constraint.allows(release.version)}
    reader.notes[:0] = [
        f"{place} disagrees: it asks for {constraint.written.lstrip('= ')}, but {winner.place} comes first"
        for place, constraint in others.items()
        if place != winner.place or constraint != winner.constraint
    ]
    return release, winner.place


def _note_if_outgrown(release: Release, pin: Pin, project: Project, reader: Reader) -> None:
    """People forget to raise a lower bound. It still counts, but the user should hear of it before the run fails."""
    evidence = Evidence(clues_in_project(project, Reader()))
    objection, guess = evidence.objection_to(release), evidence.guess()
    if objection and guess and pin.constraint.allows(guess.version):
        reader.note(f"{release.version} does not fit {objection}; if the run fails, try --release {guess.version}")


def _served(version: str, place: str, way_out: str) -> Release:
    try:
        return find_release(version)
    except UnknownRelease as error:
        raise UnknownRelease(f"{place}: {error}. {way_out}") from None
