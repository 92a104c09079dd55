"""Which files that cannot be parsed are only worth a note, and which are errors."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path

from compat.tools.analysis import Source
from compat.tools.analysis.sources import MAX_BYTES, YAML_SUFFIXES, Problem

_OF_LIGHTNING = re.compile(
    rb"(?i:lightning)|\bpl\.\w|\btrainer\.(fit|test|validate)\b|configure_optimizers"
    rb"|\b(training|validation|test)_(step|epoch_end)\b"
)
_CELL = re.compile(r"cell (\d+): ")


def why_passed_over(problem: Problem, sources: Sequence[Source], named: Sequence[Path]) -> str | None:
    """None if it is an error. `named` are the paths on the command line."""
    if any(os.path.realpath(path) == os.path.realpath(problem.path) for path in named):
        return None
    if _is_unrelated(problem, sources):
        return "the unreadable code does not use Lightning"
    is_broken = "is not valid Python 3" in problem.message and problem.path.suffix == ".py"
    return "it could not run before either" if is_broken and any(each.imports_lightning for each in sources) else None


def _is_unrelated(problem: Problem, sources: Sequence[Source]) -> bool:
    """As a Python 2 script of some other tool is, or a notebook's cell that holds prose."""
    if cell := _CELL.match(problem.message):
        cells = (each for source in sources if source.path == problem.path for each in source.cells)
        return not any(_OF_LIGHTNING.search(each.text.encode()) for each in cells if each.number == int(cell[1]))
    try:
        is_code = problem.path.suffix not in YAML_SUFFIXES and os.path.isfile(problem.path)
        is_text = is_code and os.path.getsize(problem.path) <= MAX_BYTES
        return is_text and not _OF_LIGHTNING.search(problem.path.read_bytes().replace(b"\0", b""))
    except OSError:
        return False
