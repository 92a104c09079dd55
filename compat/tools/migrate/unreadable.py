"""Telling a file that cannot be parsed and may matter from one that has nothing to do with Lightning."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from compat.tools.analysis import Source
from compat.tools.analysis.sources import MAX_BYTES, YAML_SUFFIXES, Problem

_OF_LIGHTNING = re.compile(
    rb"(?i:lightning)|\bpl\.\w|\btrainer\.(fit|test|validate)\b|configure_optimizers"
    rb"|\b(training|validation|test)_(step|epoch_end)\b"
)
_CELL = re.compile(r"cell (\d+): ")


def is_unrelated(problem: Problem, sources: Sequence[Source]) -> bool:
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
