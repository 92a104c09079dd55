"""Telling a URL from a path, and showing a path to the user."""

from __future__ import annotations

import os
from pathlib import Path


def is_url(location: str | os.PathLike[str]) -> bool:
    return "://" in os.fspath(location)


def shown(path: Path) -> str:
    """`path` as the user would type it here."""
    try:
        return Path(os.path.abspath(path)).relative_to(Path.cwd()).as_posix()
    except (ValueError, OSError):  # it lies elsewhere, or the current folder is gone
        return path.as_posix()
