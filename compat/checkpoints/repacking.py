"""Turning the format that torch wrote before 1.6 into its archive, the only one that torch 2.16 reads safely.

Nothing is unpickled here. The two formats hold the same pickle, but for one more entry in each reference to a storage,
and the source code that came with each class of layer.
"""

from __future__ import annotations

import pickle
import pickletools
import tempfile
import zipfile
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

import torch

from compat.checkpoints.survey import PICKLES_BEFORE_THE_CONTENT

SAVED_CLASS = "lightning_compat.saved_class"  # the name under which the new pickle calls `saved_class`

_CHUNK = 1 << 22
_FINDS_SAVED_CLASS = pickle.GLOBAL + SAVED_CLASS.replace(".", "\n").encode() + b"\n"


class _Value(NamedTuple):
    opcode: str
    argument: Any
    position: int


def saved_class(_mark: str, kind: Any, _file: str, _source: str) -> Any:
    return kind


@contextmanager
def as_archive(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """A temporary copy of the object at which `file` stands. The file is left at that object's end."""
    for _ in range(PICKLES_BEFORE_THE_CONTENT):
        deque(_values(file), maxlen=0)
    content, item_sizes = _content(file)
    keys = [each.argument for each in _values(file) if isinstance(each.argument, str)]
    with tempfile.TemporaryFile() as copy:
        with zipfile.ZipFile(copy, "w") as archive:
            archive.writestr("archive/data.pkl", content)
            archive.writestr("archive/version", "3\n")
            for key in keys:
                size = int.from_bytes(_read(file, 8), "little") * item_sizes[key]
                with archive.open(f"archive/data/{key}", "w", force_zip64=size > 1 << 30) as record:
                    for done in range(0, size, _CHUNK):
                        record.write(_read(file, min(_CHUNK, size - done)))
        copy.seek(0)
        yield copy


def _content(file: IO[bytes]) -> tuple[bytes, dict[str, int]]:
    """The pickle as an archive holds it, and the bytes of one element of each storage."""
    start, item_sizes = file.tell(), {}
    edits: list[tuple[int, bytes]] = []  # each replaces the byte at its position
    latest: deque[_Value] = deque(maxlen=7)
    for value in _values(file):
        if value.opcode == "BINPERSID" and (latest[-6].opcode, latest[-5].argument) == ("MARK", "module"):
            edits += (latest[-6].position, _FINDS_SAVED_CLASS + pickle.MARK), (value.position, pickle.REDUCE)
        elif value.opcode == "BINPERSID":
            mark, kind, key, _device, _length, view, _tuple = latest
            if (mark.argument, kind.opcode, view.opcode) != ("storage", "GLOBAL", "NONE"):
                raise pickle.UnpicklingError("it refers to something other than a whole storage")
            item_sizes[key.argument] = torch.serialization.StorageType(kind.argument.split()[-1]).dtype.itemsize
            edits.append((view.position, b""))
        latest.append(value)
    end = file.tell()
    file.seek(start)
    whole, done = file.read(end - start), 0
    parts: list[bytes] = []
    for position, replacement in edits:
        parts += whole[done : position - start], replacement
        done = position - start + 1
    return b"".join([*parts, whole[done:]]), item_sizes


def _values(file: IO[bytes]) -> Iterator[_Value]:
    """The operations of one pickle. Each memo lookup is replaced by the operation that made the value."""
    memo: dict[Any, _Value] = {}
    value = _Value("", None, 0)
    for opcode, argument, position in pickletools.genops(file):
        if opcode.name.endswith("PUT"):
            memo[argument] = value
        else:
            value = memo[argument] if opcode.name.endswith("GET") else _Value(opcode.name, argument, position or 0)
            yield value


def _read(file: IO[bytes], size: int) -> bytes:
    data = file.read(size)
    if len(data) < size:
        raise EOFError("the file ends inside a tensor's data")
    return data
