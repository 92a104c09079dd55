"""Reading and writing log files, on disk or behind a URL that fsspec knows."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.util import Finalize
from typing import Any

import fsspec

from compat.errors import user_error
from compat.io.files import PathLike
from compat.io.paths import is_url
from compat.io.text import decode_exactly

_VERSION_FOLDER = re.compile(r"version_(\d+)(_.*)?")


def _file_system(path: PathLike) -> Any:
    return fsspec.core.url_to_fs(os.fspath(path))[0]


def is_file(path: PathLike) -> bool:
    return _file_system(path).isfile(path) if is_url(path) else os.path.isfile(path)


def next_version(folder: PathLike) -> int:
    """One more than the highest `version_N` in `folder`."""
    try:
        if is_url(folder):
            names = [entry["name"] for entry in _file_system(folder).ls(folder) if entry["type"] == "directory"]
        else:
            names = [entry.name for entry in os.scandir(os.fspath(folder) or ".") if entry.is_dir()]
    except FileNotFoundError:
        return 0
    matches = (_VERSION_FOLDER.fullmatch(os.path.basename(name.rstrip("/"))) for name in names)
    return max((int(match[1]) for match in matches if match), default=-1) + 1


def read_text(path: PathLike, *, most_bytes: int | None = None) -> str:
    """The text of a file, in whichever encoding an editor or a spreadsheet left it."""
    with _file_system(path).open(os.fspath(path), "rb") if is_url(path) else open(path, "rb") as file:
        data = file.read(-1 if most_bytes is None else most_bytes + 1)
    if most_bytes is not None and len(data) > most_bytes:
        raise user_error(
            ValueError(
                f"{path} is not read, because it is over the limit of {most_bytes:,} bytes. Check that it is the right "
                "file."
            )
        )
    if (text := decode_exactly(data)) is None:
        raise user_error(ValueError(f"{path} is not a text file. Check the path, or save the file as UTF-8."))
    return text


def at_exit(finish: Callable[[], object]) -> None:
    """Call `finish` when this process ends. Unlike `atexit`, this also holds in a worker, and no fork inherits it."""

    def finish_quietly() -> None:
        with suppress(FileNotFoundError):  # the logs were in a temporary folder
            finish()

    Finalize(None, finish_quietly, exitpriority=0)
