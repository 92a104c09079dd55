"""Whether a Trainer is in a tuner's trial, and what its searches leave for the next fit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from compat.diagnostics import add_to_summary, warn_difference
from compat.loop.counters import Counters
from compat.loop.state import LoopState


@dataclass
class TuningState:
    is_in_trial: bool = False
    differences: list[str] = field(default_factory=list)  # which are warned of only if this Trainer goes on to fit
    _epochs_added: int = 0

    def advance(self, counters: Counters, names: Sequence[str]) -> None:
        """Add 1 to the counters of these names, as a release did after a search."""
        if names:
            counters.move_to_step(counters.global_step + ("global_step" in names))
            counters.current_epoch += "current_epoch" in names
            self._epochs_added += "current_epoch" in names
            add_to_summary(
                "quirk", f"Tuning added 1 to {' and '.join(names)}, so the fit after it did not start from 0."
            )

    def start_fit(self, trainer: LoopState) -> None:
        if self.is_in_trial:
            return
        for message in self.differences:
            warn_difference(message)
        if self._epochs_added and trainer.current_epoch >= (trainer.max_epochs or float("inf")):
            trainer._counters.current_epoch -= self._epochs_added
            warn_difference(
                f"Lightning {trainer._release.version} counted each search of the tuner as an epoch, and so had none "
                "left to train. This run trains all its epochs."
            )
        self.differences, self._epochs_added = [], 0
