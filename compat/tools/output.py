"""Wording and printing a command's result, wherever it goes."""

from __future__ import annotations

import os
import sys


def print_result(text: str) -> None:
    """A character that the terminal lacks is escaped, and a reader that leaves early, as `head` does, is no error."""
    encoding = sys.stdout.encoding or "utf-8"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more as it exits


def counted(number: int, thing: str) -> str:
    return f"{number} {thing}{'s' * (number != 1)}"
