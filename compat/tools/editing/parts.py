"""A file as pieces of Python: the whole of a script, or each cell of a notebook."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterator, Mapping

from compat.io.notebooks import Cell
from compat.io.parsing import Unreadable
from compat.tools.analysis import Source
from compat.tools.analysis.sources import LINE_END, Problem
from compat.tools.analysis.yaml_files import Item
from compat.tools.editing.history import remember
from compat.tools.editing.splicing import Spliced
from compat.tools.editing.text import Text

Part = int | None  # the number of a cell
_MASK = re.compile(r"^.*# compat-magic (\d+)(?=\r?$)", re.MULTILINE)
_GAP = re.compile(r"[\s,:]*")


class BadFile(Exception):
    """A file cannot be rewritten at all."""

    def __init__(self, source: Source, reason: str) -> None:
        self.problem = Problem(source.path, reason)


def texts_of(source: Source) -> dict[Part, str]:
    return {cell.number: cell.text for cell in source.cells} if source.is_notebook else {None: source.text}


def text_of_part(source: Source, part: Part, first_line: int) -> Text:
    """As Python. Each line of a magic has a number, by which `_unmasked` puts it back."""
    cell = next((each for each in source.cells if each.number == part), None)
    if cell is None:
        return Text(source.text)
    lines = re.split(f"({LINE_END.pattern})", cell.text)
    for place, code in enumerate(cell.python.split("\n")):
        if lines[2 * place] != code:
            lines[2 * place] = f"{code}  # compat-magic {place}"
    return Text("".join(lines), first_line)


def is_magic(text: Text, node: ast.expr | ast.stmt) -> bool:
    """It is part of a line such as `%time fit()`, which is put back as it was."""
    start, end = text.line_around(text.span(node)[0])
    return not isinstance(node, ast.Pass) and _MASK.match(text.text[start:end].rstrip("\r\n")) is not None


def _unmasked(text: str, cell: Cell) -> str:
    lines = LINE_END.split(cell.text)
    return _MASK.sub(lambda mask: lines[int(mask[1])], text)


def with_spliced(source: Source, parts: Mapping[Part, Spliced]) -> Source:
    cells = {cell.number: cell for cell in source.cells}
    result = with_texts(
        source, {part: each.text if part is None else _unmasked(each.text, cells[part]) for part, each in parts.items()}
    )
    origins: list[int] = []
    places: dict[int, int] = {}
    first = 1
    for part, text in texts_of(source).items():
        old = range(first, first := first + len(LINE_END.split(text)))
        new = parts.get(part) or Spliced(text, list(old), {line: count for count, line in enumerate(old)})
        places |= {line: len(origins) + 1 + count for line, count in new.places.items()}
        origins += new.origins
    remember(source, result, (origins, places))
    return result


def with_texts(source: Source, texts: Mapping[Part, str]) -> Source:
    """The file with those parts replaced, and every other byte as it was. It is parsed again."""
    text = _with_cells(source.text, texts) if source.is_notebook else texts[None]
    try:
        data = source.encode(text)
        is_faithful = source.encode(source.text) == source.data
    except UnicodeError:
        is_faithful = False
    if not is_faithful:
        raise BadFile(source, f"it would not survive being saved as {source.encoding} again. Save it as UTF-8")
    try:
        result = Source(source.path, data)
    except Unreadable as error:
        raise BadFile(source, f"its rewrite does not parse ({error}), which is a fault of this tool") from None
    if len(result.problems) > len(source.problems):
        raise BadFile(source, "its rewrite does not parse, which is a fault of this tool")
    remember(source, result)
    return result


def with_values(source: Source, values: Mapping[Item, str]) -> Source:
    """The YAML file with other words as those values. One that is escaped or folded stays."""
    lines = re.split(f"({LINE_END.pattern})", source.text)
    for item in sorted(values, key=lambda item: item.value_start, reverse=True):
        place, column = 2 * (item.value_start[0] - 1), item.value_start[1]
        if item.value and place < len(lines):
            lines[place] = lines[place][:column] + lines[place][column:].replace(item.value, values[item], 1)
    return with_texts(source, {None: "".join(lines)})


def _with_cells(notebook: str, texts: Mapping[Part, str]) -> str:
    """Only the sources are written anew, so that outputs keep their exact spelling."""
    cells = next(start for key, start, _ in _members(notebook, notebook.index("{")) if key == "cells")
    for number, (_, cell, _) in reversed(list(enumerate(_members(notebook, cells), 1))):
        if number in texts:
            start, end = next((start, end) for key, start, end in _members(notebook, cell) if key == "source")
            notebook = notebook[:start] + _spelled_like(notebook[start:end], texts[number]) + notebook[end:]
    return notebook


def _members(text: str, start: int) -> Iterator[tuple[str | None, int, int]]:
    """The key, the start and the end of each value in the JSON object or array that opens at `start`."""
    decoder, place = json.JSONDecoder(), _past_gap(text, start + 1)
    while text[place] not in "]}":
        key = None
        if text[start] == "{":
            key, place = decoder.raw_decode(text, place)
            place = _past_gap(text, place)
        end = decoder.raw_decode(text, place)[1]
        yield key, place, end
        place = _past_gap(text, end)


def _past_gap(text: str, place: int) -> int:
    gap = _GAP.match(text, place)
    return gap.end() if gap else place


def _spelled_like(old: str, text: str) -> str:
    if old.startswith('"'):
        return json.dumps(text, ensure_ascii=old.isascii())
    inside = old[1:-1]
    opening, closing = inside[: len(inside) - len(inside.lstrip())], inside[len(inside.rstrip()) :]
    lines = [json.dumps(line, ensure_ascii=old.isascii()) for line in re.findall(r"[^\n]*\n|[^\n]+", text)]
    return f"[{opening}{(',' + (opening or ' ')).join(lines)}{closing}]" if lines else "[]"
