"""The release that wrote what a project's earlier runs left: lists of packages, checkpoints and notebooks' output."""

from __future__ import annotations

import os
import re
import zipfile
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from compat.detection.constraints import NAME, from_specifier
from compat.detection.line_formats import requirement_pins
from compat.detection.pins import Pin
from compat.detection.project import Folder, Project
from compat.detection.reading import Reader
from compat.io.notebooks import Cell

MAX_FILES = 50  # of each kind
FREEZE = "the packages of an earlier run"

_TRACKERS = frozenset({"wandb", "mlruns", "mlartifacts"})  # each keeps a `pip freeze` with a run
_WEIGHTS = (".ckpt", ".pt", ".pth")
_HEAD = 1 << 16  # the version is among a checkpoint's first entries, in either of torch's formats
# The key, the pickle's note of it, and the length of the text that follows.
_SAVED_VERSION = re.compile(rb"pytorch-lightning_version(?:q.|r.{4}|\x94)?(?:X(.)\0\0\0|\x8c(.))", re.DOTALL)
_WRITTEN_TODAY = ".format_version"  # an entry that torch has put in its archives since 2.7
_VERSION = r"(\d\.\d{1,2}\.\d[\w.]{0,12}?)"
_IN_OUTPUT = (
    re.compile(rf"^Successfully installed.{{0,5000}}? {NAME.pattern}-{_VERSION}(?:\s|$)", re.MULTILINE),
    re.compile(rf"^Requirement already satisfied: {NAME.pattern}(?![-_]?[a-z]).{{0,500}} \({_VERSION}\)", re.MULTILINE),
    # `pip list`, `pip freeze`, and a line that the notebook printed itself.
    re.compile(rf"^[ -]{{0,4}}{NAME.pattern}(?: version)?[ \t:=]+v?{_VERSION}(?:\s|$)", re.MULTILINE | re.IGNORECASE),
)
_SHOWS_VERSION = re.compile(r"(?:print\()?(?:pl|pytorch_lightning)\.__version__\)?")


def leftover_pins(project: Project) -> list[Pin]:
    """Each version once, the most frequent first. A 2.x is dropped: it shows only that somebody tried it later."""
    reader = Reader()  # what cannot be read here is no fault of the project's
    own = [*map(project.folder, project.inside), *project.other_folders]
    runs = project.outputs
    tracked = (folder for folder in runs if not _TRACKERS.isdisjoint(folder.path.parts))
    freezes = [folder.path / "requirements.txt" for folder in tracked if "requirements.txt" in folder.files]
    pins = [replace(pin, role=FREEZE) for path in freezes[:MAX_FILES] for pin in requirement_pins(path, reader)]
    for path in _files([*runs, *own], _WEIGHTS):
        pins += _pin(_saved_version(path), path, "", "which that release wrote")
    for path in _files(own, (".ipynb",)):
        text = reader.text(path)
        for cell in reversed(reader.code_cells(path, text)) if NAME.search(text) else ():
            if version := _version_in_output(cell):
                pins += _pin(version, path, f"cell {cell.number}", "whose output names it")
                break
    pins = [pin for pin in pins if pin.constraint.allowed is None and (pin.constraint.version or "2") < "2"]
    counts = Counter(pin.constraint.version for pin in pins)
    first = {pin.constraint.version: pin for pin in reversed(pins)}
    return [replace(first[version], is_hint=True) for version, _ in counts.most_common()]


def _files(folders: list[Folder], suffixes: tuple[str, ...]) -> list[Path]:
    found = [folder.path / name for folder in folders for name in folder.files if name.endswith(suffixes)]
    return sorted(found, key=lambda path: suffixes.index(os.path.splitext(f"_{path.name}")[1]))[:MAX_FILES]


def _pin(version: str | None, path: Path, position: str, role: str) -> list[Pin]:
    constraint = from_specifier(version) if version else None
    return [Pin(constraint, path, position, role=role)] if constraint else []


def _saved_version(path: Path) -> str | None:
    """Nothing is unpickled. A file from today's torch holds the release that we imitated, and so is no evidence."""
    with suppress(OSError, ValueError, NotImplementedError, zipfile.BadZipFile), path.open("rb") as file:
        head = file.read(_HEAD)
        if found := _SAVED_VERSION.search(head):
            if head.startswith(b"PK"):
                with zipfile.ZipFile(file) as archive:
                    if any(name.endswith(f"/{_WRITTEN_TODAY}") for name in archive.namelist()):
                        return None
            return head[found.end() :][: ord(found[1] or found[2])].decode("ascii")
    return None


def _version_in_output(cell: Cell) -> str | None:
    found = next(filter(None, (pattern.search(cell.output) for pattern in _IN_OUTPUT)), None)
    if not found and _SHOWS_VERSION.fullmatch(cell.text.strip().rpartition("\n")[2]):
        found = re.fullmatch(rf"'?{_VERSION}'?", cell.output.strip().rpartition("\n")[2])
    return found[1] if found else None
