"""Reading a project's files, however they were saved and whatever is wrong with them."""

from __future__ import annotations

import os
import re
from pathlib import Path

from compat.io.notebooks import Cell, code_cells
from compat.io.parsing import Unreadable
from compat.io.paths import shown
from compat.io.text import decode

MAX_FILE_BYTES = 1 << 20
MAX_BULKY_FILE_BYTES = 16 << 20
MAX_TOTAL_BYTES = 128 << 20
_BULKY = (".ipynb", ".lock")

# PowerShell's `>>` appends UTF-16 to a file in any encoding. Without these characters, that reads as ASCII.
_NOISE = dict.fromkeys(map(ord, "\0\ufeff\ufffd"))


class Reader:
    """Reads within limits, and keeps a note of what it could not read."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self._bytes_left = MAX_TOTAL_BYTES

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def skip(self, path: Path, why: object) -> None:
        self.note(f"{shown(path)} was not read: {why}")

    def skip_line(self, path: Path, number: int) -> None:
        self.note(f"{shown(path)}, line {number} was not understood as a requirement")

    def text(self, path: Path) -> str:
        """The file's text, with plain line ends. Empty if it cannot be had."""
        limit = MAX_BULKY_FILE_BYTES if path.suffix in _BULKY else MAX_FILE_BYTES
        if self._bytes_left <= 0:
            self.note(f"the search for the release stopped after reading {MAX_TOTAL_BYTES >> 20} MiB")
        elif not os.path.isfile(path):  # opening a pipe would wait for ever
            self.skip(path, "there is no such file")
        else:
            try:
                if path.stat().st_size <= limit:
                    data = path.read_bytes()
                    self._bytes_left -= len(data)
                    return re.sub("\r\r?\n|\r", "\n", decode(data).translate(_NOISE))
                self.skip(path, f"it is larger than {limit >> 20} MiB")
            except OSError as error:
                self.skip(path, error.strerror)
        return ""

    def code_cells(self, path: Path, text: str) -> list[Cell]:
        try:
            return code_cells(text)
        except Unreadable as error:
            self.skip(path, error)
            return []
