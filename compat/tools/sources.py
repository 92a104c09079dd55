"""A user's file as text and as a syntax tree, however it was saved. It is never run."""

from __future__ import annotations

import ast
import codecs
import io
import os
import re
import stat
import tokenize
import warnings
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from compat.tools.notebooks import Cell, InvalidNotebook, code_cells
from compat.tools.yaml_files import InvalidYaml, Section, sections_of

MAX_BYTES = 16 << 20
MAX_NOTEBOOK_BYTES = 128 << 20  # mostly pictures
YAML_SUFFIXES = (".yaml", ".yml")

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),  # ahead of UTF-16, whose mark it starts with
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
_LINE_END = re.compile(r"\r\n|\r|\n")

_CONCERNS_LIGHTNING = re.compile(r"trainer|pytorch_lightning\.|lightning\.pytorch\.", re.IGNORECASE)


class Unreadable(Exception):
    """A file cannot be read or parsed. The message completes "<path>: ..."."""


@dataclass(frozen=True)
class Problem:
    """A file, or a part of one, that was not handled."""

    path: Path
    message: str


class Source:
    """One file. `text` keeps its line ends, and `encode(text)` gives `data` back.

    A notebook's `tree` and `lines` hold its code cells one after another; `locate` tells the cell of a line.
    A cell that does not parse is left out of the tree and named in `problems`. A YAML file has an empty tree,
    and `sections` if it can concern Lightning.
    """

    def __init__(self, path: Path, data: bytes) -> None:
        self.path = path
        self.data = data
        self.is_notebook = path.suffix == ".ipynb"
        self.is_yaml = path.suffix in YAML_SUFFIXES
        self.mark, self.encoding = next(((mark, name) for mark, name in _MARKS if data.startswith(mark)), (b"", ""))
        self.encoding = self.encoding or ("utf-8" if self.is_notebook or self.is_yaml else _declared_encoding(data))
        self.text = self._decoded()
        self.cells: list[Cell] = []
        self.problems: list[Problem] = []
        self._first_lines: list[int] = []
        self.tree = self._parse_cells() if self.is_notebook else parse("" if self.is_yaml else self.text)
        self.sections = self._parse_sections() if self.is_yaml else []

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.encoding)

    @cached_property
    def lines(self) -> list[str]:
        """Without their ends. Line 1 of the tree is `lines[0]`."""
        parts = [cell.text for cell in self.cells] if self.is_notebook else [self.text]
        return [line for part in parts for line in _LINE_END.split(part)]

    def locate(self, line: int) -> tuple[int | None, int]:
        """The number of the cell, in a notebook, and the line within it."""
        if not self.is_notebook:
            return None, line
        place = bisect_right(self._first_lines, line) - 1
        return self.cells[place].number, line - self._first_lines[place] + 1

    def _decoded(self) -> str:
        try:
            return self.data[len(self.mark) :].decode(self.encoding, "replace" if self.is_yaml else "strict")
        except (UnicodeError, LookupError):
            raise Unreadable(f"it is not valid {self.encoding} text. Save it as UTF-8") from None

    def _parse_sections(self) -> list[Section]:
        """Most YAML is another tool's, and may be a template that no parser takes."""
        if not _CONCERNS_LIGHTNING.search(" ".join([*self.path.parts[-2:], self.text])):
            return []
        try:
            return sections_of(self.text)
        except InvalidYaml as error:
            raise Unreadable(str(error)) from None

    def _parse_cells(self) -> ast.Module:
        try:
            self.cells = code_cells(self.text)
        except InvalidNotebook as error:
            raise Unreadable(str(error)) from None
        body, first = [], 1
        for cell in self.cells:
            self._first_lines.append(first)
            try:
                body += ast.increment_lineno(parse(cell.python), first - 1).body
            except Unreadable as error:
                self.problems.append(Problem(self.path, f"cell {cell.number}: {error}"))
            first += len(_LINE_END.findall(cell.text)) + 1
        return ast.Module(body, [])


def read_source(path: Path) -> Source:
    limit = MAX_NOTEBOOK_BYTES if path.suffix == ".ipynb" else MAX_BYTES
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # opening a pipe would wait for ever
            raise Unreadable("it is not a regular file")
        if status.st_size > limit:
            raise Unreadable(f"it is larger than the limit of {limit >> 20} MiB. Split it, or exclude it")
        return Source(path, path.read_bytes())
    except OSError as error:
        raise Unreadable(f"it cannot be read: {error.strerror}") from None


def read_sources(paths: Iterable[Path]) -> tuple[list[Source], list[Problem]]:
    sources, problems = [], []
    for path in paths:
        try:
            sources.append(read_source(path))
            problems += sources[-1].problems
        except Unreadable as error:
            problems.append(Problem(path, str(error)))
    return sources, problems


def parse(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # old code is full of invalid escapes
            return ast.parse(text)
    except SyntaxError as error:
        where = f"line {error.lineno}" if error.lineno else "it"
        raise Unreadable(f"{where} is not valid Python 3: {error.msg}") from None
    except ValueError as error:
        raise Unreadable(f"it is not valid Python 3: {error}") from None
    except (RecursionError, MemoryError):
        raise Unreadable("it is nested more deeply than Python's parser allows") from None


def shown(path: Path) -> str:
    """`path` as the user would type it here."""
    absolute = Path(os.path.abspath(path))
    return (absolute.relative_to(Path.cwd()) if absolute.is_relative_to(Path.cwd()) else path).as_posix()


def _declared_encoding(data: bytes) -> str:
    try:
        return tokenize.detect_encoding(io.BytesIO(data).readline)[0]
    except SyntaxError as error:
        raise Unreadable(f"it cannot be decoded: {error.msg}. Save it as UTF-8") from None
    except (LookupError, UnicodeError) as error:  # Python 3.15 decodes the first lines here
        raise Unreadable(f"it cannot be decoded: {error}. Save it as UTF-8") from None
