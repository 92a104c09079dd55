"""The old rules for accumulating gradients. `emit/loop_switches.py` sets the switches."""

# ruff: noqa: RET505 (each switch has an `if` of its own)

import lightning.pytorch as pl
import torch

STEPS_ON_LEFTOVERS = WAITS_AN_EPOCH = False


class OldAccumulation(pl.Callback):
    """Accumulates gradients as the Lightning for which this project was written did."""

    def __init__(self) -> None:
        self._carried: list[tuple[torch.Tensor, torch.Tensor]] = []
        if WAITS_AN_EPOCH:
            self._factor = 1

    def on_train_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        loop = trainer.fit_loop.epoch_loop

        def should_accumulate() -> bool:
            done = loop.batch_idx + 1
            if STEPS_ON_LEFTOVERS:
                # The batches that are left over at the end of a loader without a length get no step of their own.
                return done % trainer.accumulate_grad_batches != 0 and done != trainer.num_training_batches
            else:
                # The batches that are left over at the end of an epoch get no step of their own.
                return done % trainer.accumulate_grad_batches != 0

        loop._should_accumulate = should_accumulate  # type: ignore[method-assign]
        if WAITS_AN_EPOCH:
            self._factor = trainer.accumulate_grad_batches

    if WAITS_AN_EPOCH:

        def on_train_epoch_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
            if self._factor > 1:  # accumulation begins with the second epoch
                trainer.accumulate_grad_batches = self._factor if trainer.current_epoch else 1

    def on_validation_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        pl_module.zero_grad(set_to_none=False)  # a validation discards a half-accumulated gradient

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if trainer.fit_loop._should_accumulate() and pl_module.automatic_optimization:
            self._carried = [(each, each.grad.clone()) for each in pl_module.parameters() if each.grad is not None]

    def on_before_backward(self, trainer: pl.Trainer, pl_module: pl.LightningModule, loss: torch.Tensor) -> None:
        """The gradient of the leftover batches, which Lightning has just zeroed, joins the next epoch's first step."""
        for parameter, gradient in self._carried:
            parameter.grad = gradient
        self._carried = []
