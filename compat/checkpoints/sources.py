"""From a path, a URL or a file object to bytes that can be read more than once."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException
from typing import IO
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

from compat.errors import user_error
from compat.io.files import PathLike
from compat.io.paths import is_url

Source = PathLike | IO[bytes]

_SECONDS_OF_SILENCE = 60


def describe(source: Source) -> str:
    """A name for messages, without the password or token that a URL may carry."""
    if not isinstance(source, str | os.PathLike):
        name = getattr(source, "name", None)
        return name if isinstance(name, str) else "The file object"
    location = os.fsdecode(source)
    if not is_url(location):
        return location
    parts = urlsplit(location)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


@contextmanager
def opened(source: Source) -> Iterator[IO[bytes]]:
    if not isinstance(source, str | os.PathLike):
        if not hasattr(source, "read"):
            raise user_error(
                TypeError(f"A checkpoint must be given as a path, a URL or a binary file, not {source!r}.")
            )
        if not isinstance(source.read(0), bytes):
            raise user_error(TypeError(f"{describe(source)} is open as text. Open it with mode 'rb'."))
        if getattr(source, "seekable", lambda: hasattr(source, "seek"))():
            yield source
        else:
            with _copied(source) as copy:
                yield copy
        return

    location = os.fsdecode(source)
    try:
        file = _fetch(location) if is_url(location) else open(os.path.expanduser(location), "rb")  # noqa: SIM115
    except OSError as error:
        raise user_error(error) from None
    with file:
        yield file


def _fetch(url: str) -> IO[bytes]:
    if urlsplit(url).scheme not in ("http", "https"):
        from fsspec.core import url_to_fs

        filesystem, path = url_to_fs(url)
        with filesystem.open(path, "rb") as remote:
            return _copied(remote)
    # Never cached: torch.hub's cache goes by the last part of the URL, and would serve another run's `last.ckpt`.
    try:
        with urlopen(Request(url, headers={"User-Agent": "lightning-compat"}), timeout=_SECONDS_OF_SILENCE) as reply:
            return _copied(reply)
    except HTTPError as error:
        error.msg = f"{error.msg} ({describe(url)})"
        raise
    except (OSError, HTTPException) as error:
        raise OSError(f"{describe(url)} could not be downloaded: {error}") from error


def _copied(stream: IO[bytes]) -> IO[bytes]:
    copy = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
    except BaseException:
        copy.close()
        raise
    return copy
