"""Where a project begins and ends."""

from __future__ import annotations

import os
import tempfile
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import islice, takewhile
from pathlib import Path

from compat.detection.reading import Reader
from compat.io.git import last_commit
from compat.io.paths import shown
from compat.own_files import REPOSITORY_MARKS, Foreign, OwnFiles

MAX_FOLDERS = 1000
MAX_DEPTH = 6
MAX_ENTRIES = 5000  # of one folder
_DATA_ENTRIES = 100  # a folder with more than this, and no code, holds data

_OUTPUT = (Foreign.RUN, Foreign.IGNORED)
_ROOT_MARKS = ("setup.py", "setup.cfg", "pyproject.toml", "Pipfile", "LICENSE", "LICENSE.txt", "LICENSE.md")
# The project may have changed such code, but its pins and its use of the API are other people's.
_VENDORED = frozenset({"third_party", "third-party", "thirdparty", "3rdparty", "vendor", "external", "extern"})


@dataclass(frozen=True)
class Folder:
    path: Path
    files: tuple[str, ...]
    subfolders: tuple[Path, ...]

    @property
    def has_code(self) -> bool:
        return any(name.endswith(".py") for name in self.files)

    @property
    def holds_data(self) -> bool:
        return len(self.subfolders) > _DATA_ENTRIES and not self.has_code


class Project:
    """The folders around a script, nearest first."""

    def __init__(self, start: Path, reader: Reader) -> None:
        self.script = None if os.path.isdir(start) else start
        self._reader = reader
        self._listed: dict[Path, Folder] = {}
        here = start.parent if self.script else start
        self.own = OwnFiles(here)
        self._left_by_runs: list[Path] = []
        shared = _shared_folders()
        line = [here] if here in shared else list(takewhile(lambda path: path not in shared, [here, *here.parents]))
        root = _first_with(line, REPOSITORY_MARKS) or _first_with(line, _ROOT_MARKS)
        self.upwards = line[: line.index(root) + 1] if root else line
        # With no sign of a root, the folders beside the script's may be other projects.
        self.inside = self.upwards if root else [] if here in shared else [here]

    def folder(self, path: Path) -> Folder:
        if path not in self._listed:
            self._listed[path] = self._list(path)
        return self._listed[path]

    @cached_property
    def other_folders(self) -> list[Folder]:
        """The folders that are not on the way up."""
        found = list(islice(self._walk(), MAX_FOLDERS + 1))
        if len(found) > MAX_FOLDERS:
            self._reader.note(f"only the nearest {MAX_FOLDERS} folders were searched for the release")
        return found[:MAX_FOLDERS]

    @cached_property
    def outputs(self) -> list[Folder]:
        """The folders that runs wrote or that git ignores, with those in them."""
        found: list[Folder] = []
        _ = self.other_folders  # which finds them
        waiting = deque((path, 0) for path in self._left_by_runs)
        while waiting and len(found) < MAX_FOLDERS:
            path, depth = waiting.popleft()
            found.append(folder := self.folder(path))
            if depth + 1 < MAX_DEPTH and not folder.holds_data:
                inner = (each for each in folder.subfolders if self.own.why_foreign(each) in (None, *_OUTPUT))
                waiting += [(each, depth + 1) for each in inner]
        return found

    def counts(self, file: Path) -> bool:
        """On the way up any file does: an ignored lock file still says what was installed."""
        return file.parent in self.upwards or self.own.why_foreign(file) is None

    def is_for_other_code(self, path: Path) -> bool:
        """Whether a folder lies beside the way up, in a branch that has code of its own."""
        branch = self._branch_of(path)
        if branch not in self._branches_with_code:
            return False
        has_more_code = len(self._branches_with_code) > 1 or any(self.folder(each).has_code for each in self.inside)
        return self.script is not None or has_more_code

    @cached_property
    def _branches_with_code(self) -> set[Path]:
        return {branch for each in self.other_folders if each.has_code and (branch := self._branch_of(each.path))}

    def _branch_of(self, path: Path) -> Path | None:
        """The folder at which `path` leaves the way up."""
        if path in self.upwards:
            return None
        return next((each for each in (path, *path.parents) if each.parent in self.upwards), None)

    @cached_property
    def last_commit(self) -> date | None:
        return last_commit(self.inside[-1]) if self.inside else None

    def _walk(self) -> Iterator[Folder]:
        waiting = deque((self.folder(path), 0) for path in self.inside)
        while waiting:
            parent, depth = waiting.popleft()
            for path in parent.subfolders:
                if path in self.upwards or path.name in _VENDORED:
                    continue
                # What an editable install wrote of the project's requirements is still the project's word.
                if (kind := self.own.why_foreign(path)) and path.suffix != ".egg-info":
                    self._left_by_runs += [path] * (kind in _OUTPUT)
                    continue
                folder = self.folder(path)
                yield folder
                if depth + 1 < MAX_DEPTH and not folder.holds_data:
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
        return Folder(path, tuple(files), tuple(subfolders))


def _first_with(folders: list[Path], marks: tuple[str, ...]) -> Path | None:
    return next((folder for folder in folders if any(os.path.exists(folder / mark) for mark in marks)), None)


def _shared_folders() -> set[Path]:
    """Folders that hold many people's or many projects' files."""
    tops = [Path(os.path.realpath(path)) for path in (os.path.expanduser("~"), tempfile.gettempdir())]
    return {folder for top in tops for folder in (top, *top.parents)}
