"""Import statements."""

from __future__ import annotations

from collections.abc import Sequence

_LINE_LENGTH = 100


def from_import(module: str, names: Sequence[str], *, is_broken: bool = False) -> str:
    """One name a line if it is long, or if the statement that it replaces was written so."""
    line = f"from {module} import {', '.join(names)}"
    if len(line) <= _LINE_LENGTH and not is_broken:
        return line
    return "\n".join([f"from {module} import (", *(f"    {name}," for name in names), ")"])
