"""Warnings that are given only once in a run, even by a loader's workers, which start anew in each epoch."""

from __future__ import annotations

import mmap
import sys
from types import FrameType

from compat.diagnostics import add_to_summary, warn_difference
from compat.drift.callers import is_projects_file

_notices: list[Notice] = []


class Notice:
    """A warning that is given once, by this process or by one that is forked from it after the notice was made."""

    def __init__(self, message: str) -> None:
        self.message = message
        self._was_given = mmap.mmap(-1, 1)
        _notices.append(self)

    @property
    def was_given(self) -> bool:
        return bool(self._was_given[0])

    def give(self) -> None:
        if self.was_given:
            return
        self._was_given[0] = 1
        frame: FrameType | None = sys._getframe()
        while frame is not None and not is_projects_file(frame.f_code.co_filename):
            frame = frame.f_back
        warn_difference(self.message, place=frame and (frame.f_code.co_filename, frame.f_lineno))


def renew_notices() -> None:
    for notice in _notices:
        notice._was_given[0] = 0


def summarise_notices() -> None:
    """Put the notices that any process has given into this one's summary."""
    for notice in _notices:
        if notice.was_given:
            add_to_summary("difference", notice.message)
