"""A folder that holds the originals of the files that a recording changes, and putting them back.

It has a journal, with a line of JSON for each path as it was before its first change, and each original under the hash
of its path. An original is a hard link where it can be, so keeping it costs neither time nor space.

Run as a script, this file is the guard: it waits for the recording's processes to end, and does what they could not.
"""

from __future__ import annotations

import errno
import filecmp
import hashlib
import json
import os
import re
import shutil
import signal
import sys
import tempfile
import threading
import time
from contextlib import suppress
from typing import Any

PREFIX = ".lightning-compat-undo-"
VERSION = 1

_JOURNAL, _CLOSED_JOURNAL = "journal", "journal-closed"
_SECONDS_A_BEAT = 1
_SECONDS_WITHOUT_A_BEAT = 30  # after which the guard is taken to be dead too
_RESULTS = re.compile(r"events\.out\.tfevents|\.(ckpt|pt|pth|csv)$")
_OF_ONE_RUN = re.compile(r"[/\\](version_\d+[/\\]|events\.out\.tfevents)|\.(ckpt|pt|pth)$")
_LARGEST_DISPLACED = 64 << 20
_LATE_SUFFIX = ".before-recording"


class Journal:
    """Any number of processes may add to it. The first line about a path counts."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.header: dict[str, Any] = {}
        self.entries: dict[str, dict[str, Any]] = {}
        self._path = os.path.join(folder, _JOURNAL)
        self._read_to = 0

    @classmethod
    def create(cls, parent: str, **header: Any) -> Journal:
        journal = cls(os.path.realpath(tempfile.mkdtemp(prefix=PREFIX, dir=parent)))
        with open(journal._path, "x", encoding="ascii") as file:
            print(json.dumps({"version": VERSION, **header}), file=file)
        return journal

    def refresh(self) -> bool:
        """Read what has been added. False means that the recording is over."""
        start = self._read_to
        try:
            with open(self._path, "rb") as file:
                file.seek(start)
                lines, end, _ = file.read().rpartition(b"\n")
        except FileNotFoundError:
            return False
        for line in lines.splitlines():
            with suppress(ValueError):  # a full disk cut it short, so the change was not made
                entry = json.loads(line)
                if "path" in entry:
                    self.entries.setdefault(entry["path"], entry)
                else:
                    self.header = entry
        self._read_to = start + len(lines) + len(end)
        return True

    def original(self, path: str) -> str:
        return os.path.join(self.folder, hashlib.sha256(os.fsencode(path)).hexdigest())

    def note(self, path: str, role: str) -> None:
        """Keep `path` as it is now, unless it has been noted. Its `role` is "result", "data" or "cache"."""
        if path in self.entries:
            return
        source, was = path, _kind_of(path)
        for other in _journals_in(os.path.dirname(self.folder)):  # a recording beside this one may have changed it
            if other.folder != self.folder and other.refresh() and path in other.entries:
                source, was = other.original(path), other.entries[path]["was"]
        if was == "file":
            self._keep(source, self.original(path))
        line = json.dumps({"path": path, "was": was, "role": role})
        with open(os.open(self._path, os.O_WRONLY | os.O_APPEND), "wb") as file:
            file.write(f"\n{line}\n".encode())
        self.refresh()

    def _keep(self, source: str, original: str) -> None:
        try:
            os.link(source, original, follow_symlinks=False)
        except FileExistsError:
            pass  # another rank was quicker
        except (OSError, NotImplementedError):
            copy = f"{original}.{os.getpid()}.{threading.get_ident()}"
            shutil.copy2(source, copy, follow_symlinks=False)
            if not os.path.lexists(original):
                os.replace(copy, original)

    def beat(self) -> None:
        os.utime(self._path)

    def undo(self, *, unless_changed_after: float = float("inf"), quietly: bool = False) -> None:
        """Put everything back, and remove this folder. `quietly` reports only what went wrong."""
        closed = os.path.join(self.folder, _CLOSED_JOURNAL)
        with suppress(FileNotFoundError):
            os.replace(self._path, closed)  # which stops any process that is still running from changing more
        self._path = closed
        if not self.refresh() or self.header.get("version") != VERSION:
            return
        self._save_displaced()
        removed = self._remove_new(unless_changed_after)
        restored, is_whole = 0, True
        for path, entry in sorted(self.entries.items()):
            try:
                if entry["was"] != "absent" and _lies_behind_a_link(path):
                    raise OSError(errno.ENOTDIR, "a link has taken the place of its folder")
                if entry["was"] == "folder":
                    if _kind_of(path) == "file" and _changed_at(path) <= unless_changed_after:
                        os.unlink(path)  # The script put it, perhaps as a link, where the folder was.
                    os.makedirs(path, exist_ok=True)
                elif entry["was"] == "file" and os.path.lexists(self.original(path)):
                    if _kind_of(path) == "folder" or _changed_at(path) > unless_changed_after:
                        _say(
                            f"{path} has changed since the recording, so it stays. Its original is {path}{_LATE_SUFFIX}"
                        )
                        _move(self.original(path), path + _LATE_SUFFIX)
                    else:
                        _move(self.original(path), path)
                        restored += 1
            except OSError as error:
                _say(f"{path} could not be put back ({error.strerror}). Its original is {self.original(path)}")
                is_whole = False
        if is_whole:
            shutil.rmtree(self.folder, ignore_errors=True)
        if (restored or removed) and not quietly:
            _say(f"undid the recording's changes to files ({restored} put back, {removed} removed)")

    def _save_displaced(self) -> None:
        """Another job may have added to a file such as a table of results, so its last state is kept elsewhere."""
        folder = None
        for number, (path, entry) in enumerate(sorted(self.entries.items())):
            is_undone = entry["was"] == "file" or (entry["role"] == "result" and not self.header["keeps_new"])
            with suppress(OSError):
                if is_undone and not _OF_ONE_RUN.search(path) and _holds_news(path, self.original(path)):
                    folder = folder or tempfile.mkdtemp(prefix="lightning-compat-displaced-")
                    shutil.copy2(path, os.path.join(folder, f"{number}-{os.path.basename(path)}"))
        if folder is not None:
            _say(f"in case another job also wrote to the files that are put back, their last state is in {folder}")

    def _remove_new(self, unless_changed_after: float) -> int:
        new = {path for path, entry in self.entries.items() if entry["was"] == "absent"}
        keeps_new, removed = self.header["keeps_new"], 0
        undoes_data = bool(self.header.get("scratch")) or self._has_moved_data()
        with suppress(OSError):
            os.unlink(self.header["unfinished"])
        for path in sorted(new, reverse=True):  # a folder comes after what is in it
            with suppress(OSError):
                role = self.entries[path]["role"]
                is_unwanted = role == "result" and (not keeps_new or self._joins_earlier_results(path, new))
                if _lies_behind_a_link(path):
                    continue
                if _kind_of(path) == "folder":
                    if not keeps_new or undoes_data:
                        os.rmdir(path)
                elif _changed_at(path) <= unless_changed_after and (is_unwanted or (role == "data" and undoes_data)):
                    os.unlink(path)
                    removed += 1
        return removed

    def _has_moved_data(self) -> bool:
        """Such data is put back, so the rest of its preparation must go, or the next run would take it for done."""
        data = (path for path, entry in self.entries.items() if (entry["was"], entry["role"]) == ("file", "data"))
        return any(not os.path.lexists(path) and _result_kind(path) is None for path in data)

    def _joins_earlier_results(self, path: str, new: set[str]) -> bool:
        """Whether it is a checkpoint or a log, in a folder that held others of its kind."""
        folder, kind = os.path.dirname(path), _result_kind(path)
        if kind is None or folder in new:
            return False
        displaced = [each for each in self.entries if os.path.dirname(each) == folder]
        present = [os.path.join(folder, name) for name in os.listdir(folder)]
        return any(_result_kind(each) == kind for each in {*displaced, *present} - new)


def _result_kind(path: str) -> str | None:
    found = _RESULTS.search(os.path.basename(path))
    return found[0] if found else None


def _kind_of(path: str) -> str:
    if os.path.isdir(path) and not os.path.islink(path):
        return "folder"
    return "file" if os.path.lexists(path) else "absent"


def _holds_news(path: str, original: str) -> bool:
    is_small_file = os.path.isfile(path) and 0 < os.path.getsize(path) <= _LARGEST_DISPLACED
    return is_small_file and not (os.path.isfile(original) and filecmp.cmp(path, original, shallow=False))


def _lies_behind_a_link(path: str) -> bool:
    """Paths are noted without links in their folders, so such a one now leads to other files."""
    return os.path.realpath(os.path.dirname(path)) != os.path.dirname(path)


def _changed_at(path: str) -> float:
    return os.lstat(path).st_mtime if os.path.lexists(path) else 0.0


def _move(original: str, path: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    try:
        os.replace(original, path)
    except OSError:  # on another file system; the original stays until its copy is whole
        if os.path.islink(path) or (os.path.islink(original) and os.path.lexists(path)):
            os.unlink(path)
        shutil.copy2(original, path, follow_symlinks=False)
        os.unlink(original)


def _journals_in(parent: str) -> list[Journal]:
    """This user's own: a journal says which files to overwrite."""
    journals = []
    with suppress(OSError):
        for folder in (os.path.join(parent, name) for name in os.listdir(parent) if name.startswith(PREFIX)):
            with suppress(OSError):
                status = os.lstat(folder)
                if not hasattr(os, "geteuid") or (status.st_uid == os.geteuid() and not status.st_mode & 0o077):
                    journals.append(Journal(folder))
    return journals


def undo_abandoned(parent: str) -> None:
    """Finish for the recordings that began in `parent` and died with their guard, as in a power cut."""
    for journal in _journals_in(os.path.realpath(parent)):
        last_beat = max(_changed_at(os.path.join(journal.folder, name)) for name in (_JOURNAL, _CLOSED_JOURNAL))
        if last_beat and time.time() - last_beat > _SECONDS_WITHOUT_A_BEAT:
            journal.undo(unless_changed_after=last_beat + 5 * _SECONDS_A_BEAT)


def _say(line: str) -> None:
    with suppress(OSError, ValueError):
        print(f"lightning-compat: {line}", file=sys.__stderr__)


def _guard(journal: Journal) -> None:
    for name in "SIGHUP", "SIGINT", "SIGTERM", "SIGUSR1", "SIGUSR2":  # a scheduler signals every process of a job
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)
    waiting = threading.Thread(target=sys.stdin.buffer.read)  # until the last process that holds the pipe has ended
    waiting.start()
    while waiting.is_alive():
        with suppress(OSError):
            journal.beat()
        waiting.join(_SECONDS_A_BEAT)
    journal.undo()


if __name__ == "__main__":
    _guard(Journal(sys.argv[1]))
