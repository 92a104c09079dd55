"""Telling the user how far a long run has come."""

from __future__ import annotations

import shutil
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

_Item = TypeVar("_Item")

QUIET_SECONDS = 2.0
_SECONDS_BETWEEN = {True: 0.1, False: 5.0}  # on a terminal, and in a log


def progress(items: Sequence[_Item], doing: str, things: str = "files", *, in_logs: bool = True) -> Iterator[_Item]:
    """`items`, with "<doing> 120 of 4000 files" on standard error once they have taken a while."""
    stream = sys.stderr
    is_terminal = stream.isatty()
    due, width = time.monotonic() + QUIET_SECONDS, 0
    try:
        for count, item in enumerate(items, 1):
            if (is_terminal or in_logs) and time.monotonic() >= due:
                line = f"{doing} {count} of {len(items)} {things}"
                print(line, end="\r" if is_terminal else "\n", file=stream, flush=True)
                due, width = time.monotonic() + _SECONDS_BETWEEN[is_terminal], len(line)
            yield item
    finally:
        if is_terminal and width:
            print(" " * width, end="\r", file=stream, flush=True)


@contextmanager
def status_line() -> Iterator[Callable[[str], None]]:
    """A function that shows one line on standard error in place of the last, if that is a terminal."""
    stream, shown = sys.stderr, ""

    def show(line: str) -> None:
        nonlocal shown
        line = line[: shutil.get_terminal_size().columns - 1]
        if line != shown and stream.isatty():
            print(line.ljust(len(shown)), end="\r", file=stream, flush=True)
            shown = line

    try:
        yield show
    finally:
        show("")
