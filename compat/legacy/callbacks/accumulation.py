"""`GradientAccumulationScheduler`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from compat.errors import MisconfigurationException, user_error
from compat.legacy.callbacks.base import Callback
from compat.releases import active_release

if TYPE_CHECKING:
    from compat.legacy.module import LightningModule
    from compat.legacy.trainer import Trainer


class GradientAccumulationScheduler(Callback):
    """Accumulates `scheduling[epoch]` batches from that epoch on."""

    def __init__(self, scheduling: Mapping[int, int]) -> None:
        first = active_release().first_accumulation_epoch
        if not scheduling or not all(isinstance(part, int) for pair in scheduling.items() for part in pair):
            message = f"An accumulation schedule maps epochs to counts, all integers; got {scheduling!r}."
            raise _schedule_error(TypeError, message) if scheduling else user_error(TypeError(message))
        if min(scheduling) < first:
            raise _schedule_error(
                IndexError,
                f"The epochs of an accumulation schedule count from {first} in Lightning {active_release().version}.",
            )
        if min(scheduling.values()) < 1:
            raise _schedule_error(
                ValueError, f"accumulate_grad_batches must be at least 1 in each epoch; got {scheduling!r}."
            )
        self.scheduling = {first: 1, **scheduling}
        self.epochs = sorted(self.scheduling)

    def going_to_accumulate_grad_batches(self) -> bool:
        return max(self.scheduling.values()) > 1

    def get_accumulate_grad_batches(self, epoch: int) -> int:
        counted = epoch + active_release().first_accumulation_epoch
        return self.scheduling[max(each for each in self.epochs if each <= counted)]

    def on_epoch_begin(self, epoch: int, trainer: Trainer) -> None:
        trainer.accumulate_grad_batches = self.get_accumulate_grad_batches(epoch)

    def on_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if active_release().training_epoch_start_hook == "on_epoch_start":
            self.on_epoch_begin(trainer.current_epoch, trainer)

    def on_train_epoch_start(self, trainer: Trainer, pl_module: LightningModule | None = None) -> None:
        if active_release().training_epoch_start_hook == "on_train_epoch_start":
            self.on_epoch_begin(trainer.current_epoch, trainer)


def _schedule_error(kind: type[Exception], message: str) -> Exception:
    if active_release().bad_accumulation_is_misconfiguration:
        return MisconfigurationException(message)
    return user_error(kind(message))
