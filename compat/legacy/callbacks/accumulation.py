"""`GradientAccumulationScheduler`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from compat.errors import refusal
from compat.legacy.callbacks.base import Callback
from compat.releases import active_release


class GradientAccumulationScheduler(Callback):
    """Accumulates `scheduling[epoch]` batches from that epoch on. [callback_accumulation_schedule]"""

    def __init__(self, scheduling: Mapping[int, int]) -> None:
        first = active_release().first_accumulation_epoch
        if not scheduling or not all(isinstance(part, int) for pair in scheduling.items() for part in pair):
            raise refusal(
                TypeError(f"An accumulation schedule maps epochs to counts, all integers; got {scheduling!r}.")
            )
        if min(scheduling) < first:
            raise refusal(IndexError(f"The epochs of an accumulation schedule count from {first} in this release."))
        if min(scheduling.values()) < 1:
            raise refusal(ValueError(f"accumulate_grad_batches must be at least 1 in each epoch; got {scheduling!r}."))
        self.scheduling = {first: 1, **scheduling}
        self.epochs = sorted(self.scheduling)

    def on_epoch_start(self, trainer: Any, pl_module: Any) -> None:
        self.on_epoch_begin(trainer.current_epoch, trainer)

    def on_epoch_begin(self, epoch: int, trainer: Any) -> None:
        counted = epoch + active_release().first_accumulation_epoch
        trainer.accumulate_grad_batches = self.scheduling[max(each for each in self.epochs if each <= counted)]
