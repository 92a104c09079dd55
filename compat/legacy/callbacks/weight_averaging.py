"""`StochasticWeightAveraging`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import TYPE_CHECKING, Any, cast

import torch
from lightning.pytorch import callbacks as modern
from torch import Tensor
from torch.nn.modules.batchnorm import _BatchNorm
from torch.optim.swa_utils import SWALR

from compat.checkpoints.upgrade.schedulers import for_todays_torch
from compat.diagnostics import add_to_summary, warn_difference, warn_user
from compat.errors import MisconfigurationException
from compat.legacy.callbacks.base import Callback
from compat.legacy.callbacks.mixins import PreparesModule
from compat.legacy.signatures import as_released
from compat.loop.optimization.optimizers import scheduler_entry
from compat.releases import active_release

if TYPE_CHECKING:
    from compat.legacy.module import LightningModule
    from compat.legacy.trainer import Trainer

_Modern: Any = modern.StochasticWeightAveraging
_NOT_COPIED = ("train_dataloader", "val_dataloader", "test_dataloader", "predict_dataloader", "datamodule")


class StochasticWeightAveraging(PreparesModule, Callback):
    """Ends a fit on the mean of the weights that its last epochs began with. Batch norm gets one more epoch."""

    avg_fn = staticmethod(_Modern.avg_fn)
    update_parameters = staticmethod(_Modern.update_parameters)
    transfer_weights = staticmethod(_Modern.transfer_weights)
    pl_module_contains_batch_norm = staticmethod(_Modern.pl_module_contains_batch_norm)
    reset_momenta = _Modern.reset_momenta

    @as_released("StochasticWeightAveraging")
    def __init__(
        self,
        swa_epoch_start: float = 0.8,
        swa_lrs: float | list[float] | None = None,
        annealing_epochs: int = 10,
        annealing_strategy: str = "cos",
        avg_fn: Callable[[Tensor, Tensor, Tensor], Tensor] | None = None,
        device: torch.device | str | None = "cpu",
    ) -> None:
        if not (swa_epoch_start >= 1 if isinstance(swa_epoch_start, int) else 0 <= swa_epoch_start <= 1):
            raise MisconfigurationException(
                f"swa_epoch_start is {swa_epoch_start}. Give an epoch from 1, or a fraction of max_epochs from 0.0 to "
                "1.0."
            )
        rates = swa_lrs if isinstance(swa_lrs, list) else [swa_lrs]
        if swa_lrs is not None and not all(isinstance(rate, (int, float)) and rate > 0 for rate in rates):
            raise MisconfigurationException(
                f"swa_lrs is {swa_lrs!r}. Give a learning rate above 0, or a list with one for each parameter group."
            )
        if avg_fn is not None and not active_release().swa_uses_given_avg_fn:
            warn_user(f"Lightning {active_release().version} ignores avg_fn. Override the method of that name instead.")
            avg_fn = None
        self._swa_epoch_start, self._swa_lrs = swa_epoch_start, swa_lrs
        self._annealing_epochs, self._annealing_strategy = annealing_epochs, annealing_strategy
        self._avg_fn, self._device = avg_fn or self.avg_fn, device
        self._average_model: Any = None  # a copy of the module, from the start of a fit
        self._swa_scheduler: SWALR | None = None
        self._scheduler_state: dict[str, Any] | None = None
        self._latest_update_epoch = -1
        self.n_averaged = torch.tensor(0)
        self.momenta: dict[_BatchNorm, float | None] = {}

    @property
    def swa_start(self) -> int:
        return max(int(self._swa_epoch_start) - 1, 0)

    @property
    def swa_end(self) -> int:
        return self._max_epochs - 1

    def _prepare(self, trainer: Trainer, pl_module: LightningModule) -> None:
        shared = [trainer, *(vars(pl_module).get(name) for name in _NOT_COPIED)]
        self._average_model = deepcopy(pl_module, {id(each): each for each in shared})

    def on_fit_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if not trainer._is_fitting:  # up to 1.2 a test went through `fit`
            return
        if len(trainer.optimizers) != 1 or len(trainer._schedulers) > 1:
            raise MisconfigurationException("StochasticWeightAveraging takes one optimizer and at most one scheduler.")
        if trainer.max_epochs is None:
            raise MisconfigurationException("StochasticWeightAveraging ends with the last epoch. Set max_epochs.")
        if isinstance(self._swa_epoch_start, float):
            self._swa_epoch_start = int(trainer.max_epochs * self._swa_epoch_start)
        self._max_epochs: int = trainer.max_epochs
        self._model_contains_batch_norm = self.pl_module_contains_batch_norm(pl_module)
        if trainer.max_epochs >= 0:
            trainer.max_epochs += self._model_contains_batch_norm
        elif self._model_contains_batch_norm:
            warn_difference(
                f"With weight averaging, batch norm and no max_epochs, Lightning {active_release().version} trained "
                "nothing. In this run the fit trains, but averages nothing. Set max_epochs."
            )
        else:
            warn_user(
                "Without max_epochs, StochasticWeightAveraging averages nothing, as in the original Lightning. Set "
                "max_epochs."
            )
        if self._scheduler_state is not None:  # the file's scheduler is ours, not the module's
            trainer._schedulers.clear()

    def on_train_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        epoch = trainer.current_epoch
        if epoch == self.swa_start and not active_release().swa_is_resumable:
            self._begin(trainer, pl_module)
        if self.swa_start <= epoch <= self.swa_end:
            if self._swa_scheduler is None:
                self._begin(trainer, pl_module)
            if epoch > self._latest_update_epoch:
                self.update_parameters(self._average_model, pl_module, self.n_averaged, self._avg_fn)
                self._latest_update_epoch = epoch
        elif epoch == self.swa_end + 1:
            self.transfer_weights(self._average_model, pl_module)
            self.reset_batch_norm_and_save_state(pl_module)
            self._accumulate_grad_batches = trainer.accumulate_grad_batches
            trainer.num_training_batches += 1
            batches = cast("int", trainer.num_training_batches)  # or infinity, which no batch reaches either
            trainer.accumulate_grad_batches = batches - active_release().swa_steps_in_batch_norm_epoch
            trainer.skips_backward = True

    def _begin(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._average_model.to(self._device or pl_module.device)
        optimizer = trainer.optimizers[0]
        rates = self._rates_for(optimizer.param_groups)
        for group, rate in zip(optimizer.param_groups, rates, strict=False):
            group["initial_lr"] = rate
        strategy: Any = self._annealing_strategy
        last_epoch = trainer.max_epochs if strategy == "cos" else -1
        self._swa_scheduler = SWALR(optimizer, rates, self._annealing_epochs, strategy, last_epoch)  # type: ignore[arg-type]
        if self._scheduler_state is not None:
            self._swa_scheduler.load_state_dict(for_todays_torch(self._scheduler_state))
        else:
            self.n_averaged, self._latest_update_epoch = torch.tensor(0), -1
            if trainer.current_epoch > self.swa_start:
                warn_user("The checkpoint holds no average of the weights, so averaging starts again from here.")
        trainer._schedulers[:] = [
            scheduler_entry({"scheduler": self._swa_scheduler, "opt_idx": None}, active_release())
        ]

    def _rates_for(self, groups: list[dict[str, Any]]) -> list[float]:
        given, has_one = self._swa_lrs, active_release().swa_has_one_rate
        if given is None:
            return [(groups[-1] if has_one else group)["lr"] for group in groups]
        if isinstance(given, list):
            return given[:1] * len(groups) if has_one else given
        return [given] * len(groups)

    def on_train_epoch_end(self, trainer: Trainer, *_: Any) -> None:
        trainer.skips_backward = False

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        last_epoch = trainer.current_epoch - active_release().counts_finished_epochs
        if self._model_contains_batch_norm and last_epoch == self.swa_end + 1:
            trainer.accumulate_grad_batches = self._accumulate_grad_batches
            trainer.num_training_batches -= 1
            if trainer.max_epochs is not None:
                trainer.max_epochs -= 1
            self.reset_momenta()
        elif last_epoch == self.swa_end:
            self.transfer_weights(self._average_model, pl_module)
        else:
            add_to_summary(
                "quirk",
                "The fit ended before its last epoch, so StochasticWeightAveraging's averaged weights were not used.",
            )

    def reset_batch_norm_and_save_state(self, pl_module: LightningModule) -> None:
        self.momenta = {layer: layer.momentum for layer in pl_module.modules() if isinstance(layer, _BatchNorm)}
        for layer in self.momenta:
            layer.reset_running_stats()
            layer.momentum = 0.0 if active_release().swa_zeroes_batch_norm_momentum else None
        if active_release().swa_zeroes_batch_norm_momentum:
            add_to_summary(
                "quirk", "Weight averaging reset the statistics of batch norm, and never measured them again."
            )

    def state_dict(self) -> dict[str, Any]:
        return _Modern.state_dict(self) if active_release().swa_is_resumable else {}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        self.n_averaged = torch.tensor(state_dict["n_averaged"])
        self._latest_update_epoch = state_dict["latest_update_epoch"]
        self._scheduler_state = state_dict["scheduler_state"]
        if self._average_model is not None:
            self._average_model.load_state_dict(state_dict["average_model_state"])
