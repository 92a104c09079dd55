"""What `check` reports."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from pathlib import Path

from compat.diagnostics import Rule
from compat.tools.yaml_files import Item

Node = ast.expr | ast.stmt | ast.keyword | ast.arg | ast.alias


@dataclass(frozen=True)
class Sighting:
    """What a detector yields. The rule supplies whatever is left out, and the guide the remedy for `subject`."""

    rule: Rule
    node: Node | Item
    subject: str
    message: str = ""
    remedy: str = ""
    silent: bool | None = None
    fixable: bool = True
    only_if_old: bool = False  # it may as well be right for Lightning 2, so it counts only in code known to be old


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
