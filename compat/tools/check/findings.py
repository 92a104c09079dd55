"""What `check` reports."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from pathlib import Path

from compat.rules import Rule


@dataclass(frozen=True)
class Sighting:
    """What a detector yields. Where `message`, `remedy` or `silent` is left out, the rule's own counts."""

    rule: Rule
    node: ast.expr | ast.stmt | ast.keyword | ast.arg | ast.alias
    subject: str
    remedy: str = ""
    message: str = ""
    silent: bool | None = None
    only_if_old: bool = False  # it is also right for Lightning 2, where it means something else


@dataclass(frozen=True)
class Finding:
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
