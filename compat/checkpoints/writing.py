"""Saving a checkpoint so that a crash leaves the old file or the new one, and this run can reload it."""

from __future__ import annotations

import os
import posixpath
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO, Any, cast

import torch

from compat.checkpoints.lightning_names import savable_key
from compat.checkpoints.sources import is_url
from compat.checkpoints.trust import FingerprintingWriter, remember
from compat.files import PathLike, replacing


def write_checkpoint(checkpoint: Mapping[str, Any], path: PathLike) -> None:
    """Save `checkpoint` at a path or an fsspec URL. When this returns, it is safe to delete its predecessor."""
    if isinstance(states := checkpoint.get("callbacks"), dict):
        checkpoint = {**checkpoint, "callbacks": {savable_key(key): state for key, state in states.items()}}
    with _replacing(os.fsdecode(path)) as file:
        writer = FingerprintingWriter(file)
        torch.save(checkpoint, cast("IO[bytes]", writer))
        remember(writer.fingerprint)  # before the file appears: another rank may be waiting for it


@contextmanager
def _replacing(location: str) -> Iterator[IO[bytes]]:
    if is_url(location):
        from fsspec.core import url_to_fs
        from fsspec.implementations.local import LocalFileSystem

        filesystem, location = url_to_fs(location)
        if not isinstance(filesystem, LocalFileSystem):
            with _replacing_remotely(filesystem, location) as file:
                yield file
            return
    location = os.path.realpath(os.path.expanduser(location))
    with replacing(location) as file:
        yield file
    _sync_folder(os.path.dirname(location))


@contextmanager
def _replacing_remotely(filesystem: Any, path: str) -> Iterator[IO[bytes]]:
    folder = posixpath.dirname(path)
    partial = posixpath.join(folder, f".{uuid.uuid4().hex[:12]}.partial")
    filesystem.makedirs(folder, exist_ok=True)
    try:
        with filesystem.open(partial, "wb") as file:
            yield file
        filesystem.mv(partial, path)
    except BaseException:
        with suppress(OSError):
            filesystem.rm_file(partial)
        raise


def _sync_folder(folder: str) -> None:
    """Make the new name as durable as the content. Windows and some network drives cannot."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
