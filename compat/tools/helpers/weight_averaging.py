"""Stochastic weight averaging, as Lightning 1 did it."""

from typing import Any

import lightning.pytorch as pl


class LegacyWeightAveraging(pl.callbacks.StochasticWeightAveraging):
    """Needs no `swa_lrs`, and in the extra epoch for batch norm takes no optimizer step unless `keeps_stepping`.

    Without those, each parameter group keeps the rate that it has when the averaging begins. With `one_rate`, all
    get the first of `swa_lrs`, or else the last group's.
    """

    def __init__(
        self, swa_lrs: Any = None, one_rate: bool = False, keeps_stepping: bool = False, **options: Any
    ) -> None:
        swa_lrs = swa_lrs[0] if one_rate and isinstance(swa_lrs, list) else swa_lrs
        super().__init__(swa_lrs=swa_lrs or 1.0, **options)  # rates that are missing are filled in below
        self.keeps_rates, self.one_rate, self.keeps_stepping = swa_lrs is None, one_rate, keeps_stepping

    def on_train_epoch_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if self.keeps_rates and not self._initialized:
            rates = [group["lr"] for group in trainer.optimizers[0].param_groups]
            self._swa_lrs = rates[-1:] * len(rates) if self.one_rate else rates
        factor = trainer.accumulate_grad_batches
        super().on_train_epoch_start(trainer, pl_module)
        if self.keeps_stepping:  # as Lightning 1.5 to 1.9 did, each time with the last gradients of training
            trainer.accumulate_grad_batches = factor
        elif trainer.current_epoch == self.swa_end + 1:
            trainer.optimizers[0].zero_grad(set_to_none=True)  # Lightning 2 would step with the last gradients again
