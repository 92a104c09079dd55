"""Writing files so that a crash leaves the old content or the new, never a part."""

from __future__ import annotations

import errno
import glob
import os
import platform
import posixpath
import re
import shutil
import stat
import sys
import tempfile
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, cast

from compat.io.paths import is_url

if sys.platform != "win32":
    import fcntl

PathLike = str | os.PathLike[str]

_PARTIAL = re.compile(r"\.(?:(?P<machine>[0-9a-f]{8})-)?[0-9a-f]{12}\.partial")
_SECONDS_UNTIL_ABANDONED = 3600  # for a save whose lock cannot be seen from here
_OPEN_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")

_swept: set[str] = set()


@contextmanager
def replacing(path: PathLike, *, durable: bool = True) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path`, which may be an fsspec URL, once the block ends without an error.

    A write-protected file is refused, and a pipe or a device is written to. `durable` waits for the disk, which is
    worth it for anything that cannot be written again.
    """
    location = os.fsdecode(path)
    if is_url(location):
        from fsspec.core import url_to_fs
        from fsspec.implementations.local import LocalFileSystem

        filesystem, location = url_to_fs(location)
        if not isinstance(filesystem, LocalFileSystem):
            with naming(location), _replacing_remotely(filesystem, location, durable) as file:
                yield file
            return
    is_special = location.startswith(_OPEN_DESCRIPTORS) or (os.path.exists(location) and not os.path.isfile(location))
    with naming(location), open(location, "wb") if is_special else _replacing_locally(location, durable) as file:
        yield file


def write_text(path: PathLike, text: str) -> None:
    with replacing(path, durable=False) as file:
        file.write(text.encode())


@contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Make the errors of writing to `path`, such as a full disk's, say which file it was."""
    try:
        yield
    except OSError as error:
        if error.errno and (error.filename is None or _PARTIAL.fullmatch(os.path.basename(str(error.filename)))):
            error.filename = os.fspath(path)
            del error.filename2
        raise


@contextmanager
def _replacing_locally(location: str, durable: bool) -> Iterator[BinaryIO]:
    target = Path(os.path.realpath(location))  # write through a symbolic link, not over it
    before = target.stat() if target.exists() else None
    if before and not (before.st_mode & 0o222 and _may_write(target)):  # the mode counts for root too
        raise PermissionError(errno.EACCES, "The file is write-protected, so it was left as it is", location)
    if before and not _may_write(target.parent):
        with tempfile.TemporaryFile() as whole:
            yield cast("BinaryIO", whole)
            _copy_into(target, cast("BinaryIO", whole))
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    if _is_time_to_sweep(str(target.parent), durable):
        _sweep(target.parent)
    with _locked_partial(target.parent) as (partial, file):
        with file:
            if before:
                _copy_permissions(before, partial)
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        _rename(partial, target)
    if durable:
        _sync_folder(target.parent)


def _may_write(path: Path) -> bool:
    return os.access(path, os.W_OK, effective_ids=os.access in os.supports_effective_ids)


def _copy_permissions(before: os.stat_result, partial: Path) -> None:
    """Copy the owner and the mode, as far as this user and this file system allow."""
    if sys.platform != "win32":
        for owner in (-1, before.st_gid), (before.st_uid, -1):
            with suppress(OSError):
                os.chown(partial, *owner)
    with suppress(OSError):
        partial.chmod(stat.S_IMODE(before.st_mode))


def _rename(partial: Path, target: Path) -> None:
    try:
        partial.replace(target)
    except OSError as error:
        if error.errno not in (errno.EBUSY, errno.EPERM):  # a mounted file, or another user's in a sticky folder
            raise
        with partial.open("rb") as whole:
            _copy_into(target, whole)


def _copy_into(target: Path, whole: BinaryIO) -> None:
    """Overwrite a file that may be written but not replaced."""
    whole.seek(0)
    file = target.open("wb")
    try:
        with file:
            shutil.copyfileobj(whole, file)
    except OSError as error:
        whole.seek(0)
        with tempfile.NamedTemporaryFile(suffix=f"-{target.name}", delete=False) as rescued:
            shutil.copyfileobj(whole, rescued)
        problem = f"{error.strerror}. The file is cut short, and its whole new content is in {rescued.name}"
        raise OSError(error.errno, problem, os.fspath(target)) from error


def _sync_folder(folder: Path) -> None:
    """Make the new name as durable as the content. Windows and some network drives cannot."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


# Unfinished files. A save locks its own, and the system drops that lock however the process ends.


def _machine() -> str:
    return f"{zlib.crc32(platform.node().encode()):08x}"


def _partial_name() -> str:
    return f".{_machine()}-{uuid.uuid4().hex[:12]}.partial"


@contextmanager
def _locked_partial(folder: Path) -> Iterator[tuple[Path, BinaryIO]]:
    while True:
        partial = folder / _partial_name()
        with ExitStack() as stack:
            file = stack.enter_context(partial.open("xb"))
            stack.callback(partial.unlink, missing_ok=True)
            if sys.platform != "win32":
                holder = os.dup(file.fileno())  # it keeps the lock from the file's closing to its renaming
                stack.callback(os.close, holder)
                with suppress(OSError):  # some cluster file systems have no locks
                    fcntl.flock(holder, fcntl.LOCK_EX)
            if partial.exists():  # or another process swept it away just before it was locked
                yield partial, file
                return


def _is_time_to_sweep(folder: str, durable: bool) -> bool:
    """Always for a durable write, and otherwise once for each folder, since logs are rewritten very often."""
    is_first = folder not in _swept
    _swept.add(folder)
    return durable or is_first


def _sweep(folder: Path) -> None:
    """Remove what killed saves left."""
    with suppress(OSError):
        for found in filter(None, map(_PARTIAL.fullmatch, os.listdir(folder))):
            with suppress(OSError):
                _remove_if_abandoned(folder / found[0], is_from_here=found["machine"] == _machine())


def _remove_if_abandoned(partial: Path, *, is_from_here: bool) -> None:
    status = partial.lstat()
    is_old = time.time() - status.st_mtime > _SECONDS_UNTIL_ABANDONED
    if not stat.S_ISREG(status.st_mode) or not (is_from_here or is_old):
        return
    with ExitStack() as stack:
        is_unlocked = False
        if sys.platform != "win32":
            try:
                fcntl.flock(stack.enter_context(partial.open("rb")), fcntl.LOCK_SH | fcntl.LOCK_NB)
                is_unlocked = True
            except BlockingIOError:
                return
            except OSError:
                pass  # without locks, its age decides
        if is_unlocked or is_old:
            partial.unlink()


# Other file systems


@contextmanager
def _replacing_remotely(filesystem: Any, path: str, durable: bool) -> Iterator[BinaryIO]:
    folder = posixpath.dirname(path)
    partial = posixpath.join(folder, _partial_name())
    filesystem.makedirs(folder, exist_ok=True)
    if _is_time_to_sweep(filesystem.unstrip_protocol(folder), durable):
        _sweep_remotely(filesystem, folder)
    try:
        with filesystem.open(partial, "wb") as file:
            yield file
        _move(filesystem, partial, path)
    except BaseException:
        with suppress(OSError):
            filesystem.rm_file(partial)
        raise


def _move(filesystem: Any, source: str, target: str) -> None:
    """fsspec's general `mv` reads a name with brackets as a pattern. A store that cannot copy has its own `mv`."""
    if glob.has_magic(target):
        with suppress(NotImplementedError):
            filesystem.cp_file(source, target)
            filesystem.rm_file(source)
            return
    filesystem.mv(source, target)


def _sweep_remotely(filesystem: Any, folder: str) -> None:
    with suppress(OSError, NotImplementedError):
        for name in filesystem.ls(folder, detail=False):
            is_partial = _PARTIAL.fullmatch(posixpath.basename(name))
            if is_partial and time.time() - filesystem.modified(name).timestamp() > _SECONDS_UNTIL_ABANDONED:
                filesystem.rm_file(name)
