"""Reading a project's files, however they were saved and whatever is wrong with them."""

from __future__ import annotations

import ast
import codecs
import json
import os
import re
import warnings
from pathlib import Path

MAX_FILE_BYTES = 1 << 20
MAX_BULKY_FILE_BYTES = 16 << 20
MAX_TOTAL_BYTES = 128 << 20
_BULKY = (".ipynb", ".lock")

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # ahead of UTF-16, whose mark it starts with
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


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
                    return _decoded(data)
                self.skip(path, f"it is larger than {limit >> 20} MiB")
            except OSError as error:
                self.skip(path, error.strerror)
        return ""

    def syntax_tree(self, path: Path, text: str) -> ast.Module | None:
        tree = parsed(text)
        if tree is None:
            self.skip(path, "it is not valid Python 3")
        return tree

    def code_cells(self, path: Path, text: str) -> list[tuple[int, str]]:
        """A notebook's code, with the number of each cell."""
        try:
            cells = enumerate(json.loads(text)["cells"], 1)
            return [(number, "".join(cell["source"])) for number, cell in cells if cell["cell_type"] == "code"]
        except (ValueError, LookupError, TypeError, RecursionError):
            self.skip(path, "it is not a valid notebook")
            return []


def parsed(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # old code is full of invalid escapes
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def shown(path: Path) -> str:
    """`path` as the user would type it here."""
    try:
        return str(path.relative_to(Path.cwd()))
    except (ValueError, OSError):
        return str(path)


def _decoded(data: bytes) -> str:
    encoding = next((encoding for mark, encoding in _MARKS if data.startswith(mark)), None)
    if encoding:
        text = data.decode(encoding, "replace")
    else:
        # Without its zeros, unmarked UTF-16 reads as ASCII; so does what PowerShell's `>>` appends to a plain file.
        data = data.replace(b"\0", b"").replace(codecs.BOM_UTF16_LE, b"")
        try:
            text = data.decode()
        except UnicodeDecodeError:
            text = data.removeprefix(codecs.BOM_UTF8).decode("cp1252", "replace")
    return re.sub("\r\r?\n|\r", "\n", text.replace("\ufeff", ""))
