"""Writing a trace: a JSON object a line, from a header to an end mark."""

from __future__ import annotations

import json
import os
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

FORMAT = "lightning-compat trace"
VERSION = 1
DIGITS = 12


class TraceError(Exception):
    """A trace could not be written, or is not fit to be compared."""


class Writer:
    """Streams to a file beside `path`, which takes its place only when the trace is whole."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.target = Path(os.path.realpath(path))  # the script may change the working folder
        self.partial = self.target.with_name(f"{self.target.name}.{uuid.uuid4().hex[:8]}.partial")
        self._process = os.getpid()
        try:
            _require_replaceable(self.target)
            self.target.parent.mkdir(parents=True, exist_ok=True)
            self._file = self.partial.open("x", encoding="ascii", newline="\n", buffering=1)
        except OSError as error:
            raise TraceError(f"the trace cannot be written to {path}: {error.strerror}.") from None
        self._put({"format": FORMAT, "version": VERSION})

    @property
    def is_ours(self) -> bool:
        """False in a forked child, which must leave the file alone."""
        return os.getpid() == self._process

    def write(self, event: str, **fields: Any) -> None:
        self._put({"event": event, **fields})

    def _put(self, line: dict[str, Any]) -> None:
        if self.is_ours:
            try:
                self._file.write(json.dumps(_shortened(line), separators=(",", ":")) + "\n")
            except OSError as error:
                error.filename = str(self.target)
                raise

    def keep(self) -> None:
        self._file.close()
        self.partial.replace(self.target)

    def discard(self) -> None:
        with suppress(OSError):  # on a full disk, the last line fails again
            self._file.close()
        self.partial.unlink(missing_ok=True)


def _require_replaceable(target: Path) -> None:
    """`record -o train.py other.py` is an easy slip."""
    if not target.exists():
        return
    if target.is_file():
        with target.open("rb") as file:
            start = file.read(256).replace(b"\0", b"")  # it may have been saved as UTF-16
        if not start.strip() or FORMAT.encode() in start:
            if target.stat().st_mode & 0o222 and os.access(target, os.W_OK):
                return
            raise TraceError(f"{target} is write-protected, so it was left alone. Choose another name.")
    raise TraceError(f"{target} exists and is not a trace, so it was left alone. Choose another name.")


def _shortened(value: Any) -> Any:
    if isinstance(value, float):
        return float(f"{value:.{DIGITS}g}")
    if isinstance(value, dict):
        return {name: _shortened(each) for name, each in value.items()}
    return [_shortened(each) for each in value] if isinstance(value, list) else value
