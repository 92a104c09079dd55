"""Stochastic weight averaging without a rate of its own."""

from typing import Any

import lightning.pytorch as pl


class AveragingAtCurrentRate(pl.callbacks.StochasticWeightAveraging):
    """Holds each parameter group at the rate that it has when the averaging begins, or all at the last group's."""

    def __init__(self, one_rate: bool = False, **options: Any) -> None:
        super().__init__(swa_lrs=1.0, **options)  # the real rates are set when the averaging begins
        self.one_rate = one_rate

    def on_train_epoch_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if not self._initialized:
            rates = [group["lr"] for group in trainer.optimizers[0].param_groups]
            self._swa_lrs = rates[-1:] * len(rates) if self.one_rate else rates
        super().on_train_epoch_start(trainer, pl_module)
