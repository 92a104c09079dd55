"""Every library that a project's files ask for. These are the files in which its release is looked for."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from compat.detection.libraries import commands, lists, manifests
from compat.detection.libraries.entry import Entry, Need
from compat.detection.project import Folder, Project
from compat.detection.reading import Reader
from compat.detection.search import Format, ranked_files, with_annexes

__all__ = ["Entry", "Need", "entries_in_other_folders", "entries_on_the_way_up"]

_ENTRIES_IN: dict[Format, Callable[[Path, Reader], Iterable[Entry]]] = {
    "list": lists.list_entries,
    "lock": manifests.lock_entries,
    "manifest": manifests.manifest_entries,
    "setup.py": manifests.setup_py_entries,
    "metadata": manifests.metadata_entries,
    "conda": lists.conda_entries,
    "commands": commands.script_entries,
    "readme": commands.readme_entries,
    "notebook": commands.notebook_entries,
}
_DESCRIPTIONS: tuple[Format, ...] = ("readme", "notebook")


def entries_on_the_way_up(project: Project, reader: Reader) -> list[Entry]:
    """Those of the script's folder and of each above it, best first."""
    return _entries([folder for path in project.upwards for folder in with_annexes(path, project)], reader)


def entries_in_other_folders(project: Project, reader: Reader) -> list[Entry]:
    """Those of the other folders, which may be meant for other code."""
    found = _entries(project.other_folders, reader)
    return [replace(entry, need=min(entry.need, Need.IF_IMPORTED)) for entry in found if project.counts(entry.path)]


def _entries(folders: list[Folder], reader: Reader) -> list[Entry]:
    files = [file for folder in folders for file in ranked_files(folder)]
    files.sort(key=lambda file: file[0] in _DESCRIPTIONS)
    return [entry for kind, path in files for entry in _ENTRIES_IN[kind](path, reader)]
