"""What kind of file this is and which classes and functions it names, found without unpickling it."""

from __future__ import annotations

import io
import pickletools
from _compat_pickle import IMPORT_MAPPING, NAME_MAPPING
from typing import IO

import torch

from compat.checkpoints.errors import NeedsTrust, NotACheckpoint, damaged

_ZIP = b"PK\x03\x04"
# torch's own number opens the format that it wrote before 1.6: in binary, or in digits under protocols 0 and 1.
_MAGIC = 0x1950A86A20F9469CFC6C
_MAGIC_SPELLINGS = (_MAGIC.to_bytes(10, "little"), str(_MAGIC).encode())
PICKLES_BEFORE_THE_CONTENT = 3
_TAR_MARK = slice(257, 262)
_LOOKALIKES = {
    b"version https://git-lfs": "is a Git LFS pointer, not the checkpoint itself. Fetch it with `git lfs pull`",
    b"<": "is a web page, not a checkpoint. Check the address that it was downloaded from",
    b"\x1f\x8b": "is compressed with gzip. Unpack it first",
    b"\x80": (
        "is a plain pickle, or only the start of a checkpoint. If pickle.dump wrote it, open it with pickle.load. "
        "If torch.save wrote it, copy it again"
    ),
}


def require_torch_file(file: IO[bytes]) -> None:
    """Refuse a file whose first bytes are not those of any format of torch's. The file's position is kept."""
    start = file.tell()
    head = file.read(512)
    file.seek(start)
    if not (head.startswith(_ZIP) or is_before_archives(head) or head[_TAR_MARK] == b"ustar"):
        raise NotACheckpoint(_what_else(head))


def names_in(file: IO[bytes]) -> set[str]:
    """The dotted names that unpickling a file of torch's would look up. Its position is kept."""
    start = file.tell()
    try:
        head = file.read(512)
        file.seek(start)
        if head.startswith(_ZIP):
            return _names_in_archive(file)
        if is_before_archives(head):
            for _ in range(PICKLES_BEFORE_THE_CONTENT):
                _names_in_pickle(file)
            return _names_in_pickle(file)
        raise NeedsTrust("is a tar archive, the format that torch wrote before 2017, which torch cannot read safely")
    except (ValueError, RuntimeError, OSError) as error:
        raise damaged(error) from error
    finally:
        file.seek(start)


def is_before_archives(head: bytes) -> bool:
    return any(magic in head[:40] for magic in _MAGIC_SPELLINGS) and not head.startswith(_ZIP)


def _what_else(head: bytes) -> str:
    if not head:
        return "is empty. Copy it again, or use an earlier checkpoint"
    for start, verdict in _LOOKALIKES.items():
        if head.lstrip().startswith(start):
            return verdict
    return f"is not a checkpoint: torch.save writes no file that starts with {head[:12]!r}"


def _names_in_archive(file: IO[bytes]) -> set[str]:
    archive = torch.PyTorchFileReader(file)
    records = archive.get_all_records()
    if "constants.pkl" in records:
        raise NeedsTrust("is a TorchScript program")
    return _names_in_pickle(io.BytesIO(archive.get_record("data.pkl")))


def _names_in_pickle(file: IO[bytes]) -> set[str]:
    names = set()
    for opcode, argument, _ in pickletools.genops(file):
        if opcode.name == "PROTO" and argument != 2:
            raise NeedsTrust(f"was saved with pickle protocol {argument}, which torch's safe reader does not know")
        if opcode.name == "GLOBAL":
            module, _, name = str(argument).partition(" ")
            # Protocol 2 spells the standard library as Python 2 did.
            names.add(".".join(NAME_MAPPING.get((module, name), (IMPORT_MAPPING.get(module, module), name))))
    return names
