"""`LearningRateFinder` and `BatchSizeFinder`: the tuner's searches, as a run starts."""

from __future__ import annotations

from typing import TYPE_CHECKING

from compat.diagnostics import warn_difference
from compat.errors import user_error
from compat.legacy.callbacks.base import Callback
from compat.releases import active_release

if TYPE_CHECKING:
    from compat.legacy.module import LightningModule
    from compat.legacy.trainer import Trainer
    from compat.legacy.tuning.lr_finder import LRFinder


class Finder(Callback):
    """The base of the callbacks that tune. They are called ahead of the other callbacks."""

    SUPPORTED_MODES: tuple[str, ...]

    def _checked(self, mode: str) -> str:
        if mode.lower() not in self.SUPPORTED_MODES:
            raise user_error(ValueError(f"mode is {mode!r}. Give {' or '.join(map(repr, self.SUPPORTED_MODES))}."))
        return mode.lower()


class LearningRateFinder(Finder):
    SUPPORTED_MODES = ("linear", "exponential")

    def __init__(
        self,
        min_lr: float = 1e-8,
        max_lr: float = 1,
        num_training_steps: int = 100,
        mode: str = "exponential",
        early_stop_threshold: float | None = 4.0,
        update_attr: bool = False,
    ) -> None:
        self._options = {
            "min_lr": min_lr,
            "max_lr": max_lr,
            "num_training": num_training_steps,
            "mode": self._checked(mode),
            "early_stop_threshold": early_stop_threshold,
            "update_attr": update_attr,
        }
        self.optimal_lr: LRFinder | None = None

    def lr_find(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.optimal_lr = trainer.tuner.lr_find(pl_module, **self._options)

    def on_fit_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.lr_find(trainer, pl_module)


class BatchSizeFinder(Finder):
    SUPPORTED_MODES = ("power", "binsearch")

    def __init__(
        self,
        mode: str = "power",
        steps_per_trial: int = 3,
        init_val: int = 2,
        max_trials: int = 25,
        batch_arg_name: str = "batch_size",
    ) -> None:
        self._options = {
            "mode": self._checked(mode),
            "steps_per_trial": steps_per_trial,
            "init_val": init_val,
            "max_trials": max_trials,
            "batch_arg_name": batch_arg_name,
        }
        self.optimal_batch_size: int | None = init_val

    def setup(self, trainer: Trainer, pl_module: LightningModule, stage: str | None = None) -> None:
        if not trainer._is_fitting:  # ahead of the evaluation, which takes its loaders as it starts
            self.scale_batch_size(trainer, pl_module)
            warn_difference(
                f"With a BatchSizeFinder, `{trainer._function}` in Lightning {active_release().version} took only as "
                "many batches as the finder's last trial. This run evaluates all batches, so its metrics may differ."
            )

    def scale_batch_size(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.optimal_batch_size = trainer.tuner.scale_batch_size(pl_module, method=trainer._function, **self._options)
        if trainer._is_fitting:
            trainer.reset_train_dataloader(pl_module)

    def on_fit_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.scale_batch_size(trainer, pl_module)
