"""Keeping warnings out of the progress bar, and the progress bar's redraws out of a log file."""

from __future__ import annotations

import os
import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TextIO


def above_bars() -> AbstractContextManager[Any]:
    """Clear the open progress bars, and draw them again below whatever the block prints."""
    bars = getattr(sys.modules.get("tqdm.std"), "tqdm", None)
    return bars.external_write_mode(sys.stderr, nolock=True) if bars else nullcontext()


def is_piped(stream: TextIO | None) -> bool:
    """Whether `stream` is the process's own output, and leads to a file or a pipe.

    A stream that a notebook or the script has put in its place may well be shown live, so it does not count.
    Nor does any stream if the user has set COMPAT_LIVE_BAR.
    """
    if stream is None or os.environ.get("COMPAT_LIVE_BAR"):
        return False
    is_original = any(stream is own for own in (sys.__stdout__, sys.__stderr__))
    return is_original and not stream.closed and not stream.isatty()
