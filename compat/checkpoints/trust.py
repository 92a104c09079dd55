"""Which files may be unpickled in full: all of them if the user says so, else those on this user's list.

The list holds the files that the user's runs wrote, and those that the user named to `lightning-compat trust`. It is a
private folder with two empty files for each: `SIZE-SHA256`, and `SIZE`, which spares the hashing of most other files.
Adding to it needs no lock, so any number of jobs can share it, also over NFS.
"""

from __future__ import annotations

import hashlib
import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO

_FOLDER = "trusted-1"  # the number is the version of the format
_CHUNK = 1 << 20

_trusts_all = False
_unlisted: set[str] = set()  # entries that could not be written to any folder, kept for this process


def trust_all(enabled: bool) -> None:
    """Let every file run code as it is opened, or stop doing so."""
    global _trusts_all
    _trusts_all = enabled


def trusts_all() -> bool:
    return _trusts_all


class Fingerprint:
    """The size and hash of some bytes."""

    def __init__(self) -> None:
        self.size = 0
        self._hash = hashlib.sha256()

    @classmethod
    def of(cls, file: IO[bytes]) -> Fingerprint:
        """The fingerprint of `file` from its current position to its end."""
        fingerprint = cls()
        while chunk := file.read(_CHUNK):
            fingerprint.update(chunk)
        return fingerprint

    def update(self, data: bytes | bytearray | memoryview) -> None:
        self.size += memoryview(data).nbytes
        self._hash.update(data)

    @property
    def entry(self) -> str:
        return f"{self.size}-{self._hash.hexdigest()}"


def home_folder() -> Path | None:
    """Where the list belongs, or None for a user without a home."""
    for state in os.environ.get("XDG_STATE_HOME", ""), os.path.expanduser("~/.local/state"):
        if os.path.isabs(state):
            return Path(state, "lightning-compat", _FOLDER)
    return None


def _folders() -> list[Path]:
    """Where the list may be, best first. The temporary folder replaces a home that is missing, read-only or full."""
    folders = [home_folder()]
    with suppress(OSError):
        user = os.geteuid() if hasattr(os, "geteuid") else "user"
        folders.append(Path(tempfile.gettempdir(), f"lightning-compat-{user}-{_FOLDER}"))
    return [folder for folder in folders if folder is not None]


def remember(fingerprint: Fingerprint) -> Path | None:
    """Put these bytes on the list, and return the folder that took them. Saving matters more, so this never fails."""
    entries = str(fingerprint.size), fingerprint.entry
    for folder in _folders():
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if _is_private(folder):
                for entry in entries:
                    (folder / entry).touch()
                return folder
    _unlisted.update(entries)
    return None


def forget(fingerprint: Fingerprint) -> None:
    _unlisted.discard(fingerprint.entry)
    for folder in filter(_is_private, _folders()):
        (folder / fingerprint.entry).unlink(missing_ok=True)


def is_listed(file: IO[bytes]) -> bool:
    """Whether the rest of `file` is on the list. Its position is kept."""
    folders = list(filter(_is_private, _folders()))

    def has(entry: str) -> bool:
        return entry in _unlisted or any(os.path.exists(folder / entry) for folder in folders)

    start = file.tell()
    try:
        file.seek(0, os.SEEK_END)
        size = file.tell() - start
        file.seek(start)
        return has(str(size)) and has(Fingerprint.of(file).entry)
    finally:
        file.seek(start)


def is_kept_at_home() -> bool:
    """Whether what this user's runs write is known on every machine that shares the home."""
    folder = home_folder()
    if folder is None:
        return False
    nearest = next(each for each in (folder, *folder.parents) if os.path.exists(each))
    return nearest.is_dir() and os.access(nearest, os.W_OK) and (nearest != folder or _is_private(folder))


def _is_private(folder: Path) -> bool:
    """Whether only this user can use the folder. Anyone who can add to the list can have their code run."""
    try:
        os.scandir(folder).close()  # opening it makes NFS look for what other machines have added
        status = folder.lstat()
    except OSError:
        return False
    is_ours = not hasattr(os, "geteuid") or (status.st_uid == os.geteuid() and not status.st_mode & 0o077)
    return is_ours and stat.S_ISDIR(status.st_mode)
