"""Where a project begins and ends."""

from __future__ import annotations

import os
import tempfile
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile
from pathlib import Path

from compat.releases.detection.reading import Reader, shown

MAX_FOLDERS = 1000
MAX_DEPTH = 6
MAX_ENTRIES = 5000  # of one folder
_DATA_ENTRIES = 100  # a folder with more than this, and no code, holds data

_REPOSITORY_MARKS = (".git", ".hg")
_ROOT_MARKS = ("setup.py", "setup.cfg", "pyproject.toml", "Pipfile", "LICENSE", "LICENSE.txt", "LICENSE.md")
_FOREIGN_MARKS = frozenset({*_REPOSITORY_MARKS, "pyvenv.cfg", "conda-meta"})
# Other people's code, and the output of earlier runs: wandb and MLflow list today's packages there.
_FOREIGN_NAMES = frozenset({
    *("site-packages", "dist-packages", "node_modules", "__pycache__", "build", "dist", "pytorch_lightning"),
    *("third_party", "third-party", "thirdparty", "3rdparty", "vendor", "external", "extern"),
    *("lightning_logs", "wandb", "mlruns", "outputs", "multirun"),
})  # fmt: skip


@dataclass(frozen=True)
class Folder:
    path: Path
    files: tuple[str, ...]
    subfolders: tuple[Path, ...]
    is_foreign: bool

    @property
    def has_code(self) -> bool:
        return any(name.endswith(".py") for name in self.files)


class Project:
    """The folders around a script, nearest first."""

    def __init__(self, start: Path, reader: Reader) -> None:
        self.script = None if os.path.isdir(start) else start
        self._reader = reader
        self._listed: dict[Path, Folder] = {}
        here = start.parent if self.script else start
        shared = _shared_folders()
        line = [here] if here in shared else list(takewhile(lambda path: path not in shared, [here, *here.parents]))
        root = _first_with(line, _REPOSITORY_MARKS) or _first_with(line, _ROOT_MARKS)
        self.upwards = line[: line.index(root) + 1] if root else line
        # With no sign of a root, the folders beside the script's may be other projects.
        self.inside = self.upwards if root else [] if here in shared else [here]

    def folder(self, path: Path) -> Folder:
        if path not in self._listed:
            self._listed[path] = self._list(path)
        return self._listed[path]

    @cached_property
    def elsewhere(self) -> list[Folder]:
        """The folders that are not on the way up."""
        found = list(islice(self._walk(), MAX_FOLDERS + 1))
        if len(found) > MAX_FOLDERS:
            self._reader.note(f"only the nearest {MAX_FOLDERS} folders were searched for the release")
        return [folder for folder in found[:MAX_FOLDERS] if not folder.is_foreign]

    def _walk(self) -> Iterator[Folder]:
        waiting = deque((self.folder(path), 0) for path in self.inside)
        while waiting:
            parent, depth = waiting.popleft()
            for path in parent.subfolders:
                if path in self.upwards or path.name in _FOREIGN_NAMES or path.name.startswith("."):
                    continue
                folder = self.folder(path)
                yield folder
                holds_data = len(folder.subfolders) > _DATA_ENTRIES and not folder.has_code
                if depth + 1 < MAX_DEPTH and not folder.is_foreign and not holds_data:
                    waiting.append((folder, depth + 1))

    def _list(self, path: Path) -> Folder:
        files, subfolders = [], []
        try:
            with os.scandir(path) as listing:
                entries = list(islice(listing, MAX_ENTRIES))
        except OSError as error:
            entries = []
            if path in self.upwards:
                self._reader.skip(path, error.strerror)
        if len(entries) == MAX_ENTRIES and path in self.upwards:
            self._reader.note(f"only {MAX_ENTRIES} entries of {shown(path)} were searched for the release")
        for entry in sorted(entries, key=lambda entry: entry.name):
            if entry.is_dir(follow_symlinks=False):
                subfolders.append(path / entry.name)
            elif entry.is_file(follow_symlinks=False) or os.path.isfile(entry):
                files.append(entry.name)
        return Folder(path, tuple(files), tuple(subfolders), any(entry.name in _FOREIGN_MARKS for entry in entries))


def _first_with(folders: list[Path], marks: tuple[str, ...]) -> Path | None:
    return next((folder for folder in folders if any(os.path.exists(folder / mark) for mark in marks)), None)


def _shared_folders() -> set[Path]:
    """Folders that hold many people's or many projects' files."""
    tops = [Path(os.path.realpath(path)) for path in (os.path.expanduser("~"), tempfile.gettempdir())]
    return {folder for top in tops for folder in (top, *top.parents)}
