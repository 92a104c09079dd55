"""Running a project's shell script, so that each Python that it starts gets the release."""

from __future__ import annotations

import os
import shutil
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from compat.errors import UsageError


def is_shell_script(script: str) -> bool:
    return script.endswith((".sh", ".bash"))


def run_in_shell(script: str, arguments: Sequence[str]) -> NoReturn:
    """Replace this process with bash, in which `python` is this interpreter."""
    bash = shutil.which("bash")
    if bash is None:
        raise UsageError(
            f"{script!r} needs bash, which was not found. Install bash, or replace `python` by `lightning-compat run` "
            "in the script and start it yourself."
        )
    search = os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", os.defpath)])
    sys.stderr.flush()
    if hasattr(signal, "SIGPIPE"):  # Python ignores it, and the shell's pipes would inherit that
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execve(bash, [bash, "--", script, *arguments], {**os.environ, "PATH": search})
