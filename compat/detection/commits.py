"""When a project's code was written, by its git history."""

from __future__ import annotations

import subprocess
from datetime import date
from pathlib import Path

_MAX_SECONDS = 20


def last_commit(folder: Path, *, latest: date = date.max, among: int = 20, notebooks: bool = True) -> date | None:
    """The last day, up to `latest`, of the newest `among` commits to code. It is the author's, which a rebase keeps."""
    command = ["git", "-c", "log.showSignature=false", "log", f"--max-count={among}", "--date=short", "--format=%ad"]
    patterns = ["*.py", "*.ipynb"] if notebooks else ["*.py"]
    try:
        done = subprocess.run(
            [*command, "--", *patterns],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=True,
            timeout=_MAX_SECONDS,
        )
        return max((day for day in map(date.fromisoformat, done.stdout.split()) if day <= latest), default=None)
    except (OSError, ValueError, subprocess.SubprocessError):  # there is no git, or no repository
        return None
