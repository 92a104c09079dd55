"""Options of a run that a project has set under `[tool.compat]` in its pyproject.toml."""

from __future__ import annotations

import os
from pathlib import Path

from compat.errors import UsageError, user_error
from compat.io.parsing import parse_toml
from compat.io.paths import shown
from compat.io.text import decode


def asks_for_local_loggers(start: Path) -> bool:
    """Whether the nearest `local-loggers` under `[tool.compat]`, within the repository, is true."""
    for folder in start, *start.parents:
        path = folder / "pyproject.toml"
        text = decode(path.read_bytes()) if os.path.isfile(path) and os.access(path, os.R_OK) else ""
        if "local-loggers" in text:
            place = f"[tool.compat] in {shown(path)}"
            try:
                value = parse_toml(text).get("tool", {}).get("compat", {}).get("local-loggers")
            except ValueError as error:
                raise user_error(UsageError(f"{place} cannot be read: {error}. Mend the file")) from None
            if isinstance(value, bool):
                return value
            if value is not None:
                raise user_error(UsageError(f"{place}: local-loggers must be true or false, without quotes"))
        if os.path.exists(folder / ".git"):
            break
    return False
