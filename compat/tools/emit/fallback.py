"""Trying a rewrite that has another to fall back on."""

from __future__ import annotations

from collections.abc import Callable

from compat.tools.analysis.syntax import CannotRewrite
from compat.tools.editing.job import Job


def obstacle_to(job: Job, rewrite: Callable[[], object]) -> CannotRewrite | None:
    """Run `rewrite`. If it cannot be done, take its edits back and return the reason, without leaving a TODO."""
    edits, notes = len(job.edit.pending), len(job.notes)
    try:
        rewrite()
    except CannotRewrite as error:
        del job.edit.pending[edits:], job.notes[notes:]
        return error
    return None
