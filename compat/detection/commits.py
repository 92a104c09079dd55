"""When a project's code was written, by its git history."""

from __future__ import annotations

from datetime import date
from pathlib import Path

from compat.io.git import ask_git


def last_commit(folder: Path, *, latest: date = date.max, among: int = 20, notebooks: bool = True) -> date | None:
    """The last day, up to `latest`, of the newest `among` commits to code. It is the author's, which a rebase keeps."""
    patterns = ["*.py", "*.ipynb"] if notebooks else ["*.py"]
    days = ask_git(folder, "log", f"--max-count={among}", "--date=short", "--format=%ad", "--", *patterns).split()
    try:
        return max((day for day in map(date.fromisoformat, days) if day <= latest), default=None)
    except ValueError:  # such as a year of five digits
        return None
