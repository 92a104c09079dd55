"""The order in which the ways of naming a release count."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.version import Version

from compat.detection.clues import clues_in
from compat.detection.constraints import installable
from compat.detection.guess import Evidence, out_by
from compat.detection.installed import distribution_pins, installation_folder, project_of
from compat.detection.leftovers import FREEZE, leftover_pins
from compat.detection.pins import Pin
from compat.detection.project import Project
from compat.detection.reading import Reader
from compat.detection.search import project_pins
from compat.detection.setting import configured_release
from compat.detection.sources import sources_from_script, sources_in_project
from compat.detection.syntax import Source
from compat.detection.unified import unified_pins
from compat.errors import user_error
from compat.io.paths import shown
from compat.releases import Release
from compat.releases.versions import PUBLISHED, WHEN_NONE_IS_INSTALLED, Span, UnknownRelease, find_release

_VARIABLE = "COMPAT_RELEASE"
_WAY_OUT = "Name the release to use with --release, COMPAT_RELEASE or `release` under [tool.compat] in pyproject.toml"
_MAX_NOTES = 5


@dataclass(frozen=True)
class Choice:
    """`source` completes "Lightning 0.9.0 (...)". `notes` report conflicting pins and unread files."""

    release: Release
    source: str
    notes: tuple[str, ...] = ()
    is_guess: bool = False
    # For a guess or a range: every release that the project may have been written for, with the chosen one.
    fitting: tuple[str, ...] = ()
    freeze: Path | None = None  # the list of an earlier run's packages that named it

    @property
    def headline(self) -> str:
        return f"Lightning {self.release.version} ({self.source})"


def choose_release(requested: str | None, start: Path) -> Choice:
    """The release for the script, or the folder, `start`. Raises `UnknownRelease` for an unsupported one."""
    try:
        if requested is not None:
            return Choice(find_release(requested), "--release")
        if variable := os.environ.get(_VARIABLE, "").strip():
            return Choice(_served(variable, _VARIABLE, "Change it, or unset it"), _VARIABLE)
        reader = Reader()
        choice = _detect(Path(os.path.realpath(start)), reader)
    except UnknownRelease as error:
        raise user_error(error) from None
    notes = reader.notes
    if len(notes) > _MAX_NOTES + 1:
        notes = [*notes[:_MAX_NOTES], f"{len(notes) - _MAX_NOTES} more notes like these are not shown"]
    return replace(choice, notes=tuple(notes))


def _detect(start: Path, reader: Reader) -> Choice:
    site = installation_folder(start) if os.path.isfile(start) else None
    project = project_of(start, reader)
    if configured := configured_release(project, reader):
        version, place = configured
        return Choice(_served(version, place, "Change it, or pass --release"), place)

    pins = list(distribution_pins(start, site, reader)) if site else []
    unified: list[Pin] = []
    if not any(pin.constraint.version for pin in pins):
        pins += project_pins(project, reader)
        unified = unified_pins(project)
        pins += unified
    for pin in pins:
        if pin.constraint.version and not pin.is_hint:
            if not pin.constraint.version[0].isdigit():
                why = ": code for Lightning 2 runs with plain `python`" if pin.constraint.allows("2.99") else ""
                raise UnknownRelease(
                    f"{pin.place}: no supported release matches {pin.constraint.written}{why}. {_WAY_OUT}"
                )
            release = _served(pin.constraint.version, pin.place, _WAY_OUT)
            firm = [other for other in pins if not other.is_hint]
            if pin.constraint.allowed is None:
                return _pinned(release, pin, firm, reader)
            if site:
                return _among(Evidence([]).fitting(pin.constraint), _pinned(release, pin, firm, reader))
            return _in_range(release, pin, firm, project, reader)

    sources = list(sources_from_script(start, [site], reader)) if site else []
    if not (clues := clues_in(sources)):
        sources = sources_in_project(project, reader)
        clues = clues_in(sources)
    evidence = Evidence(clues, project.last_commit)
    if marked := _marked(sources, reader):
        return _among(evidence.fitting(), marked)
    hints = [*unified, *leftover_pins(project), *(pin for pin in pins if pin not in unified)]
    choice, hint = _unpinned(evidence, hints, reader)
    if hint in unified:  # it is the project's own, and the code agrees
        fitting = [] if hint is None or hint.constraint.allowed is None else evidence.fitting(hint.constraint)
        return _among(fitting, choice)
    return _among(evidence.fitting(), choice if hint is None else _as_guess(choice, hint))


def _among(fitting: list[str], choice: Choice) -> Choice:
    own = Version(choice.release.version).base_version
    held = tuple(version for version in PUBLISHED if version in fitting or version == own)
    return replace(choice, fitting=held if len(held) > 1 or choice.is_guess else ())


def _as_guess(choice: Choice, pin: Pin) -> Choice:
    source = ", ".join(filter(None, (f"a guess from {pin.place}", pin.role)))
    return replace(choice, source=source, is_guess=True, freeze=pin.path if pin.role == FREEZE else None)


def _in_range(release: Release, pin: Pin, pins: list[Pin], project: Project, reader: Reader) -> Choice:
    evidence = Evidence(clues_in(sources_in_project(project, Reader())), project.last_commit)
    fitting = evidence.fitting(pin.constraint)
    for left in leftover_pins(project):
        version = left.constraint.version or ""
        if pin.constraint.allows(version) and Version(version).base_version in fitting:
            choice = _as_guess(_pinned(find_release(version), pin, pins, reader), left)
            return _among(fitting, replace(choice, source=f"{choice.source}; {pin.place} allows it"))
    if pin.constraint.means_newest and pin.constraint.allowed is not None:
        release = find_release(out_by(project.last_commit, installable(pin.constraint.allowed))[-1])
    return _among(fitting, _pinned(_unless_outgrown(release, pin, evidence, reader), pin, pins, reader))


def _marked(sources: list[Source], reader: Reader) -> Choice | None:
    marks = {each.marked_version: shown(each.path) for each in reversed(sources) if each.marked_version}
    if not marks:
        return None
    version = next(each.marked_version for each in sources if each.marked_version)
    place = f"the comment that migrate left in {marks.pop(version)}"
    reader.notes[:0] = [
        f"{path} disagrees: it says Lightning {other}, but {place} takes priority" for other, path in marks.items()
    ]
    return Choice(_served(version, place, "Change it, or pass --release"), place, is_guess=True)


def _unpinned(evidence: Evidence, pins: list[Pin], reader: Reader) -> tuple[Choice, Pin | None]:
    """The first of `pins` that the code agrees with, and else a guess from the code alone."""
    passed_over = []
    for pin in pins:
        written, version = pin.constraint.written, pin.constraint.version
        if version is None:
            passed_over.append(f"{pin.place} is ignored: it asks for {written}, which names no Lightning release")
            continue
        try:
            release = find_release(version)
        except UnknownRelease:
            passed_over.append(f"{pin.place} is ignored: it names Lightning {version}, which is not supported")
            continue
        if objection := evidence.objection_to(release):
            passed_over.append(f"{pin.place} is ignored: it names {version}, which does not support {objection}")
        else:
            return _pinned(release, pin, pins, reader), pin
    guess = evidence.guess()
    reader.notes[:0] = [*passed_over, *evidence.doubts(guess)]
    if guess is None:
        default = find_release(WHEN_NONE_IS_INSTALLED.version)
        return Choice(default, "the default: neither a pin nor the code points to a release", is_guess=True), None
    return Choice(guess, f"a guess from {evidence.reasons_for(guess)}", is_guess=True), None


def _pinned(release: Release, winner: Pin, pins: list[Pin], reader: Reader) -> Choice:
    others = {pin.place: pin.constraint for pin in pins if not pin.constraint.allows(release.version)}
    reader.notes[:0] = [
        f"{place} disagrees: it asks for {constraint.written.lstrip('= ')}, but {winner.place} takes priority"
        for place, constraint in others.items()
        if place != winner.place or constraint != winner.constraint
    ]
    return Choice(release, winner.place)


def _unless_outgrown(release: Release, pin: Pin, evidence: Evidence, reader: Reader) -> Release:
    """The release at a range's lower bound, unless the code needs a later one. People forget to raise such bounds.

    From 1.1 on, the first series that fits the code is used instead. Earlier releases differ too much to choose for
    the user, so the bound stays, and a note suggests another release.
    """
    objection = evidence.objection_to(release)
    fitting = evidence.earliest_within(pin.constraint) if objection else None
    if fitting and release in Span("1.1.0"):
        reader.note(
            f"Lightning {release.version}, the pin's lower bound, does not support {objection}, "
            f"so {fitting.version} is used"
        )
        return fitting
    guess = evidence.guess()
    if objection and guess and pin.constraint.allows(guess.version):
        reader.note(
            f"Lightning {release.version} does not support {objection}; if the run fails, try --release {guess.version}"
        )
    return release


def _served(version: str, place: str, way_out: str) -> Release:
    try:
        return find_release(version)
    except UnknownRelease as error:
        raise UnknownRelease(f"{place}: {error}. {way_out}") from None
