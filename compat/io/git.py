"""Asking git about a project, which may be a stranger's."""

from __future__ import annotations

import os
import subprocess
from datetime import date
from pathlib import Path

_MAX_SECONDS = 20
# A repository's own configuration may name programs for these, and those must not run.
_NO_PROGRAMS = ("-c", "core.fsmonitor=", "-c", "log.showSignature=false")


def ask_git(folder: Path, *arguments: str) -> str:
    """Git's output. It is empty where there is no git, no repository or no answer in time."""
    command = ["git", *_NO_PROGRAMS, *arguments]
    try:
        done = subprocess.run(
            command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=_MAX_SECONDS, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return os.fsdecode(done.stdout)


def last_commit(folder: Path, *, latest: date = date.max, among: int = 20, notebooks: bool = True) -> date | None:
    """The last day, up to `latest`, of the newest `among` commits to code. It is the author's, which a rebase keeps."""
    patterns = ["*.py", "*.ipynb"] if notebooks else ["*.py"]
    days = ask_git(folder, "log", f"--max-count={among}", "--date=short", "--format=%ad", "--", *patterns).split()
    try:
        return max((day for day in map(date.fromisoformat, days) if day <= latest), default=None)
    except ValueError:  # such as a year of five digits
        return None
