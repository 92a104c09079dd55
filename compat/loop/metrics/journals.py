"""Which journal a release keeps."""

from __future__ import annotations

from compat.loop.metrics.batch_log import BatchJournal
from compat.loop.metrics.live_log import LiveJournal
from compat.loop.metrics.log_v1 import Journal
from compat.loop.metrics.store import Board
from compat.loop.state import TrainerState
from compat.releases import Release


def journal_for(trainer: TrainerState, release: Release, board: Board) -> Journal | None:
    if not release.logs_by_hook:
        return None
    return (LiveJournal if release.hook_log_counts == "live" else BatchJournal)(trainer, release, board)
