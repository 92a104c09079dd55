"""Which files may be unpickled in full: all of them if the user says so, else those that this run wrote.

A run is a process and its descendants. They share a private folder, named in the environment, that
holds an empty file `SIZE/SHA256` for each file that one of them wrote.
"""

from __future__ import annotations

import atexit
import hashlib
import os
import secrets
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO

from compat.files import PathLike

_LEDGER_VARIABLE = "COMPAT_WRITTEN_FILES"
_CHUNK = 1 << 20

_trusts_all = False
_own_ledger: tuple[int, str] | None = None  # with the process that named it: a forked child must not remove it


def trust_all(enabled: bool) -> None:
    """Let every file run code as it is opened, or stop doing so."""
    global _trusts_all
    _trusts_all = enabled


def trusts_all() -> bool:
    return _trusts_all


def begin_run() -> None:
    """Name the ledger, so that children started from now on share it. A child joins its parent's run."""
    global _own_ledger
    if not os.environ.get(_LEDGER_VARIABLE):
        _own_ledger = _own_ledger or (
            os.getpid(),
            os.path.join(tempfile.gettempdir(), f"lightning-compat-{secrets.token_hex(16)}"),
        )
        os.environ[_LEDGER_VARIABLE] = _own_ledger[1]


@atexit.register
def end_run() -> None:
    """Forget what was written, if the run began in this process."""
    global _own_ledger
    if _own_ledger is not None and _own_ledger[0] == os.getpid():
        shutil.rmtree(_own_ledger[1], ignore_errors=True)
        if os.environ.get(_LEDGER_VARIABLE) == _own_ledger[1]:
            del os.environ[_LEDGER_VARIABLE]
        _own_ledger = None


class Fingerprint:
    """The size and hash of some bytes."""

    def __init__(self) -> None:
        self.size = 0
        self._hash = hashlib.sha256()

    @classmethod
    def of(cls, file: IO[bytes]) -> Fingerprint:
        """Of the rest of `file`."""
        fingerprint = cls()
        while chunk := file.read(_CHUNK):
            fingerprint.update(chunk)
        return fingerprint

    def update(self, data: bytes | memoryview) -> None:
        self.size += memoryview(data).nbytes
        self._hash.update(data)

    @property
    def digest(self) -> str:
        return self._hash.hexdigest()


class FingerprintingWriter:
    """Passes bytes on to `file`. It has no `fileno`, so torch cannot write around it."""

    def __init__(self, file: IO[bytes]) -> None:
        self.fingerprint = Fingerprint()
        self._file = file

    def write(self, data: bytes | memoryview) -> int:
        self.fingerprint.update(data)
        return self._file.write(data)

    def flush(self) -> None:
        self._file.flush()


def remember(fingerprint: Fingerprint) -> None:
    """Note that this run wrote these bytes. Saving matters more, so a full temporary folder is no error."""
    begin_run()
    ledger = Path(os.environ[_LEDGER_VARIABLE])
    with suppress(OSError):
        ledger.mkdir(mode=0o700, exist_ok=True)
        (ledger / str(fingerprint.size)).mkdir(exist_ok=True)
        (ledger / str(fingerprint.size) / fingerprint.digest).touch()


def remember_file(path: PathLike) -> None:
    """Note a file that this run has just written. A pipe or a device cannot be read back, and is skipped."""
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            remember(Fingerprint.of(file))


def written_by_this_run(file: IO[bytes]) -> bool:
    """Whether the rest of `file` is something that was remembered. Its position is kept."""
    ledger = os.environ.get(_LEDGER_VARIABLE)
    if not ledger or not _is_private(ledger):
        return False
    start = file.tell()
    try:
        file.seek(0, os.SEEK_END)
        same_size = Path(ledger, str(file.tell() - start))
        file.seek(start)
        return same_size.is_dir() and (same_size / Fingerprint.of(file).digest).exists()
    finally:
        file.seek(start)


def _is_private(folder: str) -> bool:
    try:
        status = os.lstat(folder)
    except OSError:
        return False
    return not hasattr(os, "getuid") or (status.st_uid == os.getuid() and not status.st_mode & 0o077)
