"""`BasePredictionWriter`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from lightning.pytorch.callbacks.prediction_writer import WriteInterval

from compat.errors import MisconfigurationException
from compat.legacy.callbacks.base import Callback
from compat.releases import active_release

if TYPE_CHECKING:
    from compat.legacy.module import LightningModule
    from compat.legacy.trainer import Trainer


class BasePredictionWriter(Callback):
    """Subclasses write predictions out after each batch, after all of them, or both."""

    def __init__(self, write_interval: str = "batch") -> None:
        if write_interval not in list(WriteInterval):
            raise MisconfigurationException(
                f'write_interval is {write_interval!r}. Give "batch", "epoch" or "batch_and_epoch".'
            )
        self.interval = WriteInterval(write_interval)

    def write_on_batch_end(
        self,
        trainer: Trainer,
        pl_module: LightningModule,
        prediction: Any,
        batch_indices: list[int] | None,
        batch: Any,
        batch_idx: int,
        dataloader_idx: int,
    ) -> None:
        raise NotImplementedError(f"{type(self).__name__} writes after each batch, so it needs write_on_batch_end.")

    def write_on_epoch_end(
        self,
        trainer: Trainer,
        pl_module: LightningModule,
        predictions: Any,
        batch_indices: list[list[list[int]]] | None,
    ) -> None:
        raise NotImplementedError(f"{type(self).__name__} writes at the end, so it needs write_on_epoch_end.")

    def on_predict_batch_end(
        self,
        trainer: Trainer,
        pl_module: LightningModule,
        outputs: Any,
        batch: Any,
        batch_idx: int,
        dataloader_idx: int,
    ) -> None:
        if self.interval.on_batch:
            known = known_indices(trainer)
            indices = None if known is None else next(iter(known[dataloader_idx][batch_idx:]), [])
            self.write_on_batch_end(trainer, pl_module, outputs, indices, batch, batch_idx, dataloader_idx)

    def on_predict_epoch_end(self, trainer: Trainer, pl_module: LightningModule, outputs: Any) -> None:
        if self.interval.on_epoch:
            self.write_on_epoch_end(trainer, pl_module, outputs, known_indices(trainer))


def known_indices(trainer: Trainer) -> list[list[list[int]]] | None:
    """The indices of the predicted samples, by loader and batch, if the release knew them."""
    is_known = trainer.world_size > 1 or active_release().predictions_always_have_indices
    return trainer.predicted_indices if is_known else None
