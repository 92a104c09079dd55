"""What a finder reports."""

from __future__ import annotations

import ast
from typing import NamedTuple

from compat.diagnostics import Rule
from compat.tools.analysis.yaml_files import Item

Node = ast.expr | ast.stmt | ast.keyword | ast.arg | ast.alias


class RawFinding(NamedTuple):
    """The rule supplies whatever is left out, and its table of remedies the remedy for `subject`."""

    rule: Rule
    node: Node | Item
    subject: str  # the hook, key, argument or name. A baseline holds it, so it must not change
    message: str = ""
    remedy: str = ""
    silent: bool | None = None
    fixable: bool = True
    only_if_old: bool = False  # it may as well be right for Lightning 2, so it counts only in code known to be old
