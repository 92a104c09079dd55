"""What a search leaves for the Trainer's next fit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from compat.diagnostics import add_to_summary, warn_difference
from compat.releases import active_release


def advance(trainer: Any, counters: Sequence[str]) -> None:
    """Where a release left its counters after a search."""
    for name in counters:
        setattr(trainer, name, getattr(trainer, name) + 1)
    if counters:
        trainer.windows_done = trainer.global_step
        trainer._epochs_of_tuning += "current_epoch" in counters
        add_to_summary(
            "quirk", f"Tuning added 1 to {' and '.join(counters)}, so the fit after it did not start from 0."
        )


def foretell_difference(trainer: Any, message: str) -> None:
    """Warn of it only if this Trainer goes on to fit."""
    trainer._differences_after_tuning = (*trainer._differences_after_tuning, message)


def start_fit(trainer: Any) -> None:
    for message in trainer._differences_after_tuning:
        warn_difference(message)
    if trainer._epochs_of_tuning and trainer.current_epoch >= (trainer.max_epochs or float("inf")):
        trainer.current_epoch -= trainer._epochs_of_tuning
        warn_difference(
            f"Release {active_release().version} counted each search as an epoch, and so had none left to train. "
            "Here the fit has them all."
        )
    trainer._differences_after_tuning, trainer._epochs_of_tuning = (), 0
