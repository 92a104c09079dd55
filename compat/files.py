"""Writing files so that a crash leaves the old content or the new, never a part."""

from __future__ import annotations

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike, *, durable: bool = True) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` once the block ends without an error.

    `durable` waits for the disk, which is worth it for anything that cannot be written again.
    """
    target = Path(os.path.realpath(path))  # write through a symbolic link, not over it
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{uuid.uuid4().hex[:12]}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        if error.filename == str(partial) and error.filename2 is None:
            error.filename = str(target)  # the name that the user knows
        raise
    finally:
        if partial.exists():  # on a read-only disk, even removing nothing fails
            partial.unlink()


def write_text(path: PathLike, text: str) -> None:
    with replacing(path, durable=False) as file:
        file.write(text.encode())
