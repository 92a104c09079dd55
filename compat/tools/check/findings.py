"""What `check` reports."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple


class Finding(NamedTuple):
    """`line` and `column` count from 1, and `column` counts characters. In a notebook, `line` is within `cell`."""

    code: str
    path: Path
    cell: int | None
    line: int
    column: int
    subject: str  # the hook, key, argument or name
    message: str
    remedy: str
    silent: bool
    fixable: bool
    source_line: str
