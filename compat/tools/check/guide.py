"""migration_guide.md, from which `explain` takes its sections."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

_NAME = "migration_guide.md"


@cache
def _parts() -> tuple[str, dict[str, str]]:
    """A source tree has a link here, which a wheel holds as a copy. Git on Windows makes it a one-line file."""
    here = Path(__file__).parent
    text = (here / _NAME).read_text(encoding="utf-8") if (here / _NAME).exists() else ""
    text = text if text.startswith("#") else (here.parents[2] / _NAME).read_text(encoding="utf-8")
    first, *rest = re.split(r"^(?=## )", text, flags=re.MULTILINE)
    return first, {part.split()[1]: part for part in rest}


def opening() -> str:
    return _parts()[0]


def section(code: str) -> str:
    return _parts()[1][code]
