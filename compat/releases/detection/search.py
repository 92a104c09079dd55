"""Which files may hold a pin, and which of them comes first."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from compat.releases.detection import line_formats, structured_formats
from compat.releases.detection.pins import Pin
from compat.releases.detection.project import Folder, Project
from compat.releases.detection.reading import Reader

MAX_FILES_OF_A_KIND = 100  # in one folder

_Format = Callable[[Path, Reader], Iterable[Pin]]

# By the file's name in lower case, best first.
_DECLARATIONS: tuple[tuple[str, _Format], ...] = (
    (r"requirements\.txt", line_formats.requirement_pins),
    (r"(poetry|pdm|uv)\.lock", structured_formats.lock_pins),
    (r"pipfile\.lock|pipfile|pyproject\.toml", structured_formats.manifest_pins),
    (r"setup\.py", structured_formats.setup_py_pins),
    (r"setup\.cfg|pkg-info", line_formats.metadata_pins),
    (
        r"(?!readme).*(req|dep|constraint|freeze|pip|conda|env|package|spec).*\.(txt|in|pip|lock)",
        line_formats.requirement_pins,
    ),
    (r"requirements?", line_formats.requirement_pins),
    (r".*(env|conda|req).*\.ya?ml", line_formats.conda_pins),
    (r".*\.ya?ml", line_formats.conda_pins),
    (r".*(docker|container)file.*|singularity.*|makefile|.*\.(sh|bash|bat|ps1|def)", line_formats.command_pins),
)
_README = r"(readme|install(ation)?)([-_.]\w+)?\.(md|markdown|rst|txt)|readme|install"
_FORMATS: tuple[tuple[re.Pattern[str], _Format], ...] = tuple(
    (re.compile(pattern), read)
    for pattern, read in (
        *_DECLARATIONS,
        (_README, line_formats.readme_pins),
        (r".*\.ipynb", line_formats.notebook_pins),
    )
)
# A folder of such a name speaks for the one that it lies in.
_ANNEX = re.compile(r"\.?(req(uirement)?s?|dep(endencie)?s|env(ironment)?s?|conda|docker(files)?|binder|devcontainer)")


def project_pins(project: Project, reader: Reader) -> list[Pin]:
    """The pins that bear on the script, best first. Other folders are searched only if the way up has none."""
    pins = []
    for path in project.upwards:
        folder = project.folder(path)
        annexes = [project.folder(inner) for inner in folder.subfolders if _ANNEX.fullmatch(inner.name.lower())]
        pins += _ranked([folder, *(annex for annex in annexes if not annex.is_foreign)], project, reader)
    if all(pin.is_hint or pin.constraint.version is None for pin in pins):
        programs = {folder.path for folder in project.elsewhere if folder.has_code}
        for folder in project.elsewhere:
            is_for_other_code = not programs.isdisjoint([folder.path, *folder.path.parents])
            pins += [
                replace(pin, is_hint=pin.is_hint or is_for_other_code) for pin in _ranked([folder], project, reader)
            ]
    return list(dict.fromkeys(pins))


def _ranked(folders: list[Folder], project: Project, reader: Reader) -> list[Pin]:
    found = [(rank, pin) for folder in folders for rank, pin in _pins_in(folder, reader)]
    found.sort(key=lambda item: item[0] if item[0] >= len(_DECLARATIONS) else 0)
    pins = [replace(pin, is_hint=True) if pin.path.suffix == ".ipynb" and project.script else pin for _, pin in found]
    # A range gives way to an exact version that lies within it: that is what was installed.
    firm = [pin for (rank, _), pin in zip(found, pins, strict=True) if rank < len(_DECLARATIONS) and not pin.is_hint]
    first = next((pin.constraint for pin in firm if pin.constraint.version), None)
    if first and first.allowed is not None:
        for pin in firm:
            if pin.constraint.allowed is None and pin.constraint.version and first.allows(pin.constraint.version):
                return [pin, *pins]
    return pins


def _pins_in(folder: Folder, reader: Reader) -> Iterator[tuple[int, Pin]]:
    kinds: dict[int, list[Path]] = {}
    for path in folder.files:
        name = path.name.lower()
        if _ANNEX.fullmatch(folder.path.name.lower()) and not name.startswith("readme"):
            name = re.sub(r".*\.(txt|in|pip)$", "requirements.txt", name)
        rank = next((rank for rank, (pattern, _) in enumerate(_FORMATS) if pattern.fullmatch(name)), None)
        if rank is not None:
            kinds.setdefault(rank, []).append(path)
    for rank, paths in sorted(kinds.items()):
        for path in islice(sorted(paths, key=lambda path: len(path.name)), MAX_FILES_OF_A_KIND):
            yield from ((rank, pin) for pin in _FORMATS[rank][1](path, reader))
