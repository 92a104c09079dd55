"""Which files may hold a pin, and which of them comes first."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal

from compat.detection import line_formats, structured_formats
from compat.detection.pins import Pin
from compat.detection.project import Folder, Project
from compat.detection.reading import Reader
from compat.own_files import Foreign

MAX_FILES_OF_A_KIND = 100  # in one folder

Format = Literal["list", "lock", "manifest", "setup.py", "metadata", "conda", "commands", "readme", "notebook"]

_LISTS = r"(?!readme).*(req|dep|constraint|freeze|pip|conda|env|package|spec).*\.(txt|in|pip|lock)|requirements?"
# By the file's name in lower case, best first.
_FORMATS: tuple[tuple[str, Format], ...] = (
    (r"requirements\.txt", "list"),
    (r"(poetry|pdm|uv)\.lock", "lock"),
    (r"pipfile\.lock", "manifest"),
    (r"pipfile|pyproject\.toml", "manifest"),
    (r"setup\.py", "setup.py"),
    (r"setup\.cfg|pkg-info", "metadata"),
    (_LISTS, "list"),
    (r".*(env|conda|req).*\.ya?ml", "conda"),
    (r".*\.ya?ml", "conda"),
    (r".*(docker|container)file.*|singularity.*|makefile|.*\.(sh|bash|bat|ps1|def)", "commands"),
    (r"(readme|install|installation)([-_.][\w-]+)?(\.(md|markdown|rst|txt))|readme|install", "readme"),
    (r".*\.ipynb", "notebook"),
)
_PINS_IN: dict[Format, Callable[[Path, Reader], Iterable[Pin]]] = {
    "list": line_formats.requirement_pins,
    "lock": structured_formats.lock_pins,
    "manifest": structured_formats.manifest_pins,
    "setup.py": structured_formats.setup_py_pins,
    "metadata": line_formats.metadata_pins,
    "conda": line_formats.conda_pins,
    "commands": line_formats.command_pins,
    "readme": line_formats.readme_pins,
    "notebook": line_formats.notebook_pins,
}
_BORROWED = "which may be meant for other code"
_MANIFESTS = 8  # how many of the first entries of _FORMATS are manifests
_ANY_FORMAT = re.compile("|".join(f"(?:{pattern})" for pattern, _ in _FORMATS))
# A folder of such a name speaks for the one that it lies in.
_ANNEX = re.compile(r"\.?(req(uirement)?s?|dep(endencie)?s|env(ironment)?s?|conda|docker(files)?|binder|devcontainer)")


def project_pins(project: Project, reader: Reader) -> list[Pin]:
    """The pins that bear on the script, best first. Other folders are searched only if the way up has none."""
    pins = []
    for path in project.upwards:
        pins += _ranked(with_annexes(path, project), project, reader)
    if all(pin.is_hint or pin.constraint.version is None for pin in pins):
        for folder in project.other_folders:
            found = [pin for pin in _ranked([folder], project, reader) if project.counts(pin.path)]
            is_borrowed = bool(found) and project.is_for_other_code(folder.path)
            pins += [replace(pin, is_hint=True, role=_BORROWED) if is_borrowed else pin for pin in found]
    return sorted(dict.fromkeys(pins), key=lambda pin: pin.is_prose)


def with_annexes(path: Path, project: Project) -> list[Folder]:
    """The folder, and those in it that speak for it, such as `requirements/`."""
    folder = project.folder(path)
    annexes = [project.folder(inner) for inner in folder.subfolders if _ANNEX.fullmatch(inner.name.lower())]
    return [folder, *(annex for annex in annexes if project.own.why_foreign(annex.path) in (None, Foreign.HIDDEN))]


def is_manifest(name: str) -> bool:
    """Whether a file of this name declares what to install, and does no more."""
    rank = _rank(name.lower(), in_annex=False)
    return rank is not None and rank < _MANIFESTS


def _ranked(folders: list[Folder], project: Project, reader: Reader) -> list[Pin]:
    """The pins of folders that are equally near."""
    files = [file for folder in folders for file in ranked_files(folder)]
    found = [(kind, pin) for kind, path in files for pin in _PINS_IN[kind](path, reader)]
    described = [pin for kind, pin in found if kind == "readme"]
    # A notebook beside a script is usually a demonstration, kept up less well than the script.
    demonstrated = [pin for kind, pin in found if kind == "notebook"]
    declared = [pin for kind, pin in found if kind not in ("readme", "notebook")]
    demonstrated = [replace(pin, is_hint=pin.is_hint or project.script is not None) for pin in demonstrated]
    narrowing = list(filter(_is_written_exactly, described)) if declared else []
    return [*_agreed([*declared, *narrowing]), *declared, *described, *demonstrated]


def _is_written_exactly(pin: Pin) -> bool:
    return not pin.is_prose and pin.constraint.allowed is None


def _agreed(pins: list[Pin]) -> list[Pin]:
    """A range gives way to a narrower pin within it, such as its lock file's: that is what was installed."""
    firm = [pin for pin in pins if pin.constraint.version and not pin.is_hint]
    best = firm[:1]
    for pin in firm:
        held, other = best[0].constraint, pin.constraint
        is_narrower = other.allowed is None or not other.allows(held.version)
        if held.allowed is not None and held.allows(other.version) and is_narrower:
            best = [pin]
    return best


def ranked_files(folder: Folder) -> Iterator[tuple[Format, Path]]:
    """The files that may name a version, best first."""
    is_annex = _ANNEX.fullmatch(folder.path.name.lower()) is not None
    kinds: dict[int, list[str]] = {}
    for name in sorted(folder.files, key=len):  # the main file has the shortest name
        if (rank := _rank(name.lower(), is_annex)) is not None:
            kinds.setdefault(rank, []).append(name)
    for rank, names in sorted(kinds.items()):
        yield from ((_FORMATS[rank][1], folder.path / name) for name in names[:MAX_FILES_OF_A_KIND])


def _rank(name: str, in_annex: bool) -> int | None:
    if in_annex and name.endswith((".txt", ".in", ".pip")) and not name.startswith("readme"):
        name = f"requirements-{name}"
    if not _ANY_FORMAT.fullmatch(name):  # one match, not twelve, for each file of a data set
        return None
    return next(rank for rank, (pattern, _) in enumerate(_FORMATS) if re.fullmatch(pattern, name))
