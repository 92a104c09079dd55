"""The copy of a project in which a proof's script runs."""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from compat.traces.proof.mirror import ONLY_THE_WAY, Mirror

LARGEST_COPIED = 16 << 20
MOST_BYTES_COPIED = 256 << 20
MOST_ENTRIES = 5000  # of a folder without code, beyond which it is linked whole
_MOST_ENTRIES_IN_ALL = 30_000
_LEVELS_ABOVE = 3  # whose other entries are linked, for paths such as ../../data
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


def fill(mirror: Mirror, project: Path, code: Mapping[Path, bytes]) -> list[str]:
    """Make the copy anew, with `code` in place of those files. No path that it is given holds a link.

    The result is the project's files that were too large to copy, and are links.
    Each run has its copy at the same place, since a batch may hold the paths of its files.
    """
    remove(mirror.tree)
    filling = _Filling(mirror, project)
    filling.fill(code)
    return filling.linked


def states_of(files: Iterable[str]) -> dict[str, tuple[int, int] | None]:
    """Enough to tell whether each has been written to."""
    states: dict[str, tuple[int, int] | None] = dict.fromkeys(files)
    for path in states:
        with suppress(OSError):
            status = os.stat(path)
            states[path] = status.st_size, int(status.st_mtime)
    return states


def remove(folder: str | Path) -> None:
    """Links are removed, and never followed."""
    shutil.rmtree(folder, ignore_errors=True)
    if os.path.lexists(folder):  # the script made a folder read-only
        for parent, folders, _ in os.walk(folder):
            for each in (Path(parent, name) for name in folders):
                with suppress(OSError):
                    if not each.is_symlink():
                        each.chmod(stat.S_IRWXU)
        shutil.rmtree(folder, ignore_errors=True)


class _Filling:
    def __init__(self, mirror: Mirror, project: Path) -> None:
        self._mirror, self._project = mirror, project
        self.linked: list[str] = []
        self._bytes_left, self._entries_left = MOST_BYTES_COPIED, _MOST_ENTRIES_IN_ALL

    def fill(self, code: Mapping[Path, bytes]) -> None:
        starts = {self._project, Path.cwd(), *(path.parent for path in code)}
        folders = sorted({above for start in starts for above in (start, *start.parents)})
        near = {above for start in starts for above in [start, *start.parents][: _LEVELS_ABOVE + 1]}
        near |= {folder for folder in folders if folder.is_relative_to(self._project)}
        for folder in folders:
            os.makedirs(self._mirror.place_of(folder), exist_ok=True)
        for path, data in code.items():
            Path(self._mirror.place_of(path)).write_bytes(data)
            with suppress(OSError):  # a new file has no mode yet
                shutil.copymode(path, self._mirror.place_of(path))
        for folder in folders:
            if folder in near:
                self._complete(folder)
            else:
                Path(self._mirror.place_of(folder), ONLY_THE_WAY).touch()

    def _complete(self, folder: Path) -> None:
        place, is_inside = self._mirror.place_of(folder), folder.is_relative_to(self._project)
        for entry in self._entries(folder):
            if not os.path.lexists(copy := os.path.join(place, entry.name)):
                if is_inside and (not entry.is_dir(follow_symlinks=False) or self._is_worth_copying(entry)):
                    self._copy(entry, copy)
                else:
                    os.symlink(entry.path, copy)

    def _is_worth_copying(self, folder: os.DirEntry[str]) -> bool:
        """A folder is copied or linked as a whole, since `os.walk` and `rglob` stop at a link inside it."""
        if folder.name.startswith(".") or any(os.path.exists(Path(folder, mark)) for mark in _ENVIRONMENT_MARKS):
            return False
        count, waiting = 0, [folder.path]
        for each in waiting:
            with suppress(OSError), os.scandir(each) as listing:
                for entry in listing:
                    count += 1
                    if count > min(MOST_ENTRIES, self._entries_left):
                        return False
                    waiting += [entry.path] * entry.is_dir(follow_symlinks=False)
        self._entries_left -= count
        return True

    def _copy(self, entry: os.DirEntry[str], copy: str) -> None:
        if entry.is_symlink():
            target = Path(os.path.realpath(entry))
            os.symlink(self._mirror.place_of(target) if target.is_relative_to(self._project) else target, copy)
        elif entry.is_dir():
            os.mkdir(copy)
            for inner in self._entries(entry.path):
                self._copy(inner, os.path.join(copy, inner.name))
        elif (size := _size_to_copy(entry)) is not None and size <= min(LARGEST_COPIED, self._bytes_left):
            self._bytes_left -= size
            shutil.copy2(entry, copy)
        else:
            self.linked.append(entry.path)
            os.symlink(entry.path, copy)

    def _entries(self, folder: str | Path) -> list[os.DirEntry[str]]:
        """Without the copy itself, and compiled files, which Python might take for those of the migrated code."""
        try:
            with os.scandir(folder) as listing:
                wanted = [each for each in listing if each.name != "__pycache__" and each.path != self._mirror.tree]
        except OSError:
            return []
        return sorted(wanted, key=lambda each: each.name)


def _size_to_copy(entry: os.DirEntry[str]) -> int | None:
    return entry.stat().st_size if entry.is_file() and os.access(entry, os.R_OK) else None
