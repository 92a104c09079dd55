"""The comment in which `migrate` keeps a guessed release, since half-migrated code would lead to another guess."""

from __future__ import annotations

import re

MARK = re.compile(r"# compat: written for Lightning (\d[\w.]*\w)")


def marked_version(text: str) -> str | None:
    return found[1] if (found := MARK.search(text)) else None
