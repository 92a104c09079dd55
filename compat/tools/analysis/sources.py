"""A user's file as text and as a syntax tree, however it was saved. It is never run."""

from __future__ import annotations

import ast
import gc
import re
import stat
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from compat.io.notebooks import Cell, code_cells
from compat.io.parsing import Unreadable, parse, python_encoding
from compat.io.text import encode_like, encoding_of
from compat.tools.analysis.classes import is_in_old_package, lightning_path
from compat.tools.analysis.outline import children_of, scopes_of, walked
from compat.tools.analysis.yaml_files import sections_of

MAX_BYTES = 16 << 20
MAX_NOTEBOOK_BYTES = 128 << 20  # mostly pictures
YAML_SUFFIXES = (".yaml", ".yml")

LINE_END = re.compile(r"\r\n|\r|\n")

_CONCERNS_LIGHTNING = re.compile(r"trainer|pytorch_lightning\.|lightning\.pytorch\.", re.IGNORECASE)


class Problem(NamedTuple):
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
        self.encoding = encoding_of(data) if self.is_notebook or self.is_yaml else python_encoding(data)
        self.text = self._decoded()
        self.cells: list[Cell] = []
        self.problems: list[Problem] = []
        self._first_lines: list[int] = []
        self.tree = self._parse_cells() if self.is_notebook else parse("" if self.is_yaml else self.text)
        self.scopes = scopes_of(self)
        # Most YAML is another tool's, and may be a template that no parser takes.
        may_be_config = self.is_yaml and _CONCERNS_LIGHTNING.search(" ".join([*path.parts[-2:], self.text]))
        self.sections = sections_of(self) if may_be_config else []

    def encode(self, text: str) -> bytes:
        return encode_like(self.data, text, self.encoding)

    @cached_property
    def lines(self) -> list[str]:
        """Without their ends. Line 1 of the tree is `lines[0]`."""
        parts = [cell.text for cell in self.cells] if self.is_notebook else [self.text]
        return [line for part in parts for line in LINE_END.split(part)]

    @cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        parents: dict[ast.AST, ast.AST] = {}
        for node in (nodes := list[ast.AST]([self.tree])):  # which grows
            if type(node) is not ast.Name:
                for child in children_of(node):
                    parents[child] = node
                    nodes.append(child)
        return parents

    @cached_property
    def inside_f_strings(self) -> set[ast.AST]:
        fields = (each for scope in self.scopes for each in scope.nodes(ast.FormattedValue))
        return {node for each in fields for node in walked(each)}

    @cached_property
    def imports(self) -> set[str]:
        """The dotted names, as they are written, without relative ones."""
        return {each.dotted for scope in self.scopes for each in scope.imports() if not each.level}

    @cached_property
    def imports_lightning(self) -> bool:
        return any(name == "lightning" or lightning_path(name) is not None for name in self.imports)

    @property
    def imports_old_package(self) -> bool:
        return any(map(is_in_old_package, self.imports))

    def locate(self, line: int) -> tuple[int | None, int]:
        """The number of the cell, in a notebook, and the line within it."""
        if not self.is_notebook:
            return None, line
        place = bisect_right(self._first_lines, line) - 1
        return self.cells[place].number, line - self._first_lines[place] + 1

    def _decoded(self) -> str:
        try:
            return self.data.decode(self.encoding, "replace" if self.is_yaml else "strict")
        except (UnicodeError, LookupError):
            raise Unreadable(f"it is not valid {self.encoding} text. Save it as UTF-8") from None

    def _parse_cells(self) -> ast.Module:
        self.cells = code_cells(self.text)
        body, first = [], 1
        for cell in self.cells:
            self._first_lines.append(first)
            try:
                body += ast.increment_lineno(parse(cell.python), first - 1).body
            except Unreadable as error:
                self.problems.append(Problem(self.path, f"cell {cell.number}: {error}"))
            first += len(LINE_END.findall(cell.text)) + 1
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


@contextmanager
def without_collecting() -> Iterator[None]:
    """Every tree lives to the end, so the garbage collector would only walk them again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # or the first collection, and the one at exit, would do that once more
        if was_enabled:
            gc.enable()
