"""Saving so that a crash leaves the old checkpoint or the new one, and this user's runs can open it again."""

from __future__ import annotations

import io
import os
import pickle
import struct
import threading
from collections.abc import Callable, Mapping
from typing import IO, Any

import torch
from torch._weights_only_unpickler import _get_allowed_globals, get_globals_in_pkl

from compat.checkpoints.known import is_rebuilt_exactly
from compat.checkpoints.lightning_names import savable_key
from compat.checkpoints.trust import Fingerprint, remember
from compat.io.files import PathLike, replacing

_HEAD = 1 << 20  # a longer pickle is quicker to hash than to look through
_WORTH_A_THREAD = 1 << 20
_ZIP_HEADER = struct.Struct("<4s22xHH")  # its mark, and the lengths of the name and the padding that follow


def write_checkpoint(checkpoint: Any, path: PathLike) -> None:
    """Save `checkpoint` at a path or an fsspec URL. When this returns, it is safe to delete its predecessor."""
    if isinstance(checkpoint, Mapping) and isinstance(states := checkpoint.get("callbacks"), dict):
        checkpoint = {**checkpoint, "callbacks": {savable_key(key): state for key, state in states.items()}}
    with replacing(os.path.expanduser(path)) as file:
        # The file is put on the trusted list before it appears, because another rank may be waiting to read it.
        save_as_own(lambda writer: torch.save(checkpoint, writer), file)


def save_as_own(save: Callable[[Any], object], file: IO[bytes]) -> None:
    """Have `save` write to `file`, and put those bytes on the list of trusted files if they need to be."""
    writer = FingerprintingWriter(file)
    try:
        save(writer)
    except Exception:
        if writer.failure is None:
            raise
        raise writer.failure from None  # torch goes on to finish the archive, and reports only that it cannot
    if (fingerprint := writer.finish()) is not None:
        remember(fingerprint)


class FingerprintingWriter:
    """Passes bytes on to `file`. It has no `fileno`, so torch cannot write around it."""

    def __init__(self, file: IO[bytes]) -> None:
        self.failure: OSError | None = None
        self._file = file
        self._head: bytearray | None = bytearray()  # until it is known whether the file needs a fingerprint
        self._fingerprint: Fingerprint | None = None

    def write(self, data: bytes | memoryview) -> int:
        try:
            return self._write(data)
        except OSError as error:
            self.failure = self.failure or error
            raise

    def _write(self, data: bytes | memoryview) -> int:
        rest = memoryview(data).cast("B") if len(data) else memoryview(b"")
        if self._head is not None:
            room = _HEAD - len(self._head)
            self._head += rest[:room]
            if not (rest := rest[room:]):
                return self._file.write(data)
            self.finish()
        if self._fingerprint is None:
            return self._file.write(data)
        if len(rest) < _WORTH_A_THREAD:
            self._fingerprint.update(rest)
            return self._file.write(data)
        hashing = threading.Thread(target=self._fingerprint.update, args=(rest,))
        try:
            hashing.start()
        except RuntimeError:  # there are no new threads as Python shuts down
            hashing.run()
        try:
            return self._file.write(data)
        finally:
            if hashing.ident is not None:
                hashing.join()

    def flush(self) -> None:
        self._file.flush()

    def finish(self) -> Fingerprint | None:
        """The fingerprint so far, or None for a file that opens without trust."""
        head, self._head = self._head, None
        if head is not None and not _is_plain(head):
            self._fingerprint = Fingerprint()
            self._fingerprint.update(head)
        return self._fingerprint


def _is_plain(head: bytearray) -> bool:
    """Whether the safe reader gives back exactly what an archive holds. Its first record is the pickle."""
    try:
        mark, *lengths = _ZIP_HEADER.unpack_from(head)
        content = head[_ZIP_HEADER.size + sum(lengths) :]
        is_usual = mark == b"PK\x03\x04" and content.startswith(b"\x80\x02") and b"PK\x07\x08" in content
        if not is_usual:
            return False
        return all(map(is_rebuilt_exactly, get_globals_in_pkl(io.BytesIO(content)) - _get_allowed_globals().keys()))
    except (EOFError, IndexError, ValueError, pickle.UnpicklingError, struct.error):
        return False
