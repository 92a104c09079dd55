"""Which journal a release keeps."""

from __future__ import annotations

from compat.loop.batch_journal import BatchJournal
from compat.loop.board import Board
from compat.loop.journal import Journal
from compat.loop.live_journal import LiveJournal
from compat.loop.state import TrainerState
from compat.releases import Release


def journal_for(trainer: TrainerState, release: Release, board: Board) -> Journal | None:
    if not release.keeps_journal:
        return None
    return (LiveJournal if release.journal_counts == "live" else BatchJournal)(trainer, release, board)
