"""migration_guide.md, from which `explain` takes its sections and `check` the remedy for each old name."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

_NAME = "migration_guide.md"


@cache
def _text() -> str:
    """A source tree has a link here, which a wheel holds as a copy. Git on Windows makes it a one-line file."""
    here = Path(__file__).parent
    text = (here / _NAME).read_text(encoding="utf-8") if (here / _NAME).exists() else ""
    return text if text.startswith("#") else (here.parents[2] / _NAME).read_text(encoding="utf-8")


@cache
def _parts() -> tuple[str, dict[str, str]]:
    first, *rest = re.split(r"^(?=## )", _text(), flags=re.MULTILINE)
    return first, {part.split()[1]: part for part in rest}


def opening() -> str:
    return _parts()[0]


def section(code: str) -> str:
    return _parts()[1][code]


@cache
def remedies(code: str) -> dict[str, str]:
    """From each name in the first column of the section's table to its last column.

    The first row that has a name counts. Where both columns list equally many names, they go in pairs.
    """
    found: dict[str, str] = {}
    for row in re.findall(r"^\|(.*)\|$", section(code), flags=re.MULTILINE):
        old, *_, new = row.split("|")
        names, items = dict.fromkeys(re.findall(r"`([\w.]+)", old)), re.split(r"(?<=`)(?:,| or) (?=`)", new.strip())
        are_paired = len(items) == len(names) and all(re.fullmatch("`[^`]*`", item) for item in items)
        for place, name in enumerate(names):
            found.setdefault(name, items[place] if are_paired else new.strip())
    return found
