"""The code of a Jupyter notebook, with IPython's own syntax masked."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from compat.io.parsing import Unreadable, parse

# Cell magics whose body is Python.
_PYTHON_BODY = re.compile(r"%%(time|timeit|capture|prun|debug|python3?)\b|%%(writefile|file)\s.*\.py\s*$")
_SHELL_WORDS = "pip|conda|cd|ls|pwd|cat|cp|mv|rm|mkdir|env|run|load_ext|matplotlib|tensorboard"
_MAGIC = re.compile(rf"[%!?]|[\w.]+\?\??\s*$|[\w., ]+=\s*[%!]|({_SHELL_WORDS})\s+[^\s=(\[]")
_TIMED = "%time "
_MOST_PARSES = 50


@dataclass(frozen=True)
class Cell:
    number: int  # from 1, counting cells of every kind
    text: str
    output: str = ""  # the plain text that it showed when it last ran

    @cached_property
    def python(self) -> str:
        """`text`, line for line, with `pass` in place of each magic. Empty for a cell in another language."""
        lines = re.split(r"\r\n|\r|\n", self.text)
        opening = next((line.strip() for line in lines if line.strip()), "")
        if opening.startswith("%%") and not _PYTHON_BODY.match(opening):
            return ""
        # Only the parser can tell a magic from a line of a string, or from an operator that opens a line.
        for _ in range(_MOST_PARSES):
            place = _first_error("\n".join(lines))
            if place is None or place >= len(lines) or not _mask(lines, place):
                return "\n".join(lines)
        for place in range(len(lines)):
            _mask(lines, place)
        return "\n".join(lines)


def code_cells(text: str) -> list[Cell]:
    """Empty for a notebook in another language."""
    try:
        notebook = json.loads(text)
        if "worksheets" not in notebook:
            language = notebook.get("metadata", {}).get("kernelspec", {}).get("language") or "python"
            cells = enumerate(notebook["cells"] if language.lower().startswith("python") else (), 1)
            return [_cell(number, cell) for number, cell in cells if cell["cell_type"] == "code"]
    except json.JSONDecodeError as error:
        raise Unreadable(f"it is not a valid notebook: line {error.lineno}: {error.msg}") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Unreadable("it is not a valid notebook: it has no list of cells with their sources") from None
    raise Unreadable("it is in notebook format 3. Convert it with `jupyter nbconvert --to notebook`")


def _cell(number: int, cell: dict[str, Any]) -> Cell:
    try:
        output = "".join(
            "".join(each.get("text") or each.get("data", {}).get("text/plain", "")) for each in cell["outputs"]
        )
    except (LookupError, TypeError, AttributeError):  # the code counts without it
        output = ""
    return Cell(number, "".join(cell["source"]), output)


def _first_error(text: str) -> int | None:
    """The index of the line with a syntax error. Whoever parses the cell reports any other fault."""
    try:
        parse(text)
    except Unreadable as error:
        return None if error.line is None else error.line - 1
    return None


def _mask(lines: list[str], place: int) -> bool:
    """Mask the magic at `place`, or else the nearest above: the parser may trip on a later one's quotes first."""
    start = next((each for each in range(place, -1, -1) if _MAGIC.match(lines[each].lstrip())), None)
    if start is None:
        return False
    code = lines[start].lstrip()
    indent = lines[start][: -len(code)]
    if code.startswith(_TIMED) and _first_error(code[len(_TIMED) :]) is None:
        lines[start] = f"{indent}pass; {code[len(_TIMED) :]}"  # as wide as the magic
        return True
    end = start
    while lines[end].endswith("\\") and end + 1 < len(lines):
        end += 1
    lines[start : end + 1] = [f"{indent}pass", *[""] * (end - start)]
    return True
