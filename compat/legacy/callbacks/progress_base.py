"""`ProgressBarBase`, which counts batches for whatever draws them."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, cast

from compat.legacy.callbacks.base import Callback
from compat.loop.data.loading import Split, evaluation_limits
from compat.loop.descriptors import forwarded
from compat.loop.hooks.names import Mode
from compat.releases import active_release

if TYPE_CHECKING:
    from compat.legacy.module import LightningModule
    from compat.legacy.trainer import Trainer


def _counts_train_batches_in(hook: str) -> bool:
    return ("on_train_batch_end" in active_release().callback_hooks) == (hook == "on_train_batch_end")


def starts_epoch_in(hook: str) -> bool:
    return active_release().training_epoch_start_hook == hook


def get_standard_metrics(trainer: Trainer, pl_module: LightningModule) -> dict[str, Any]:
    """The running loss and the logger's version."""
    return dict(trainer._own_bar_entries())


def _batches_of_current_loader(split: Split) -> property:
    """A property for the current loader's batches. It counts all loaders unless `has_dataloader_changed` is used."""

    def read(bar: ProgressBarBase) -> float:
        trainer, index = bar.trainer, bar._current_eval_dataloader_idx
        if index is None:
            return getattr(bar, f"total_{split}_batches")
        is_sanity = trainer.running_sanity_check
        return (trainer.num_sanity_val_batches if is_sanity else evaluation_limits(trainer, split))[index]

    return property(read)


def _batches_done(split: Split, mode: Mode) -> property:
    def read(bar: ProgressBarBase) -> int:
        if active_release().bar_follows_each_loader and bar.trainer:
            return bar.trainer._counters.evaluated_batches.get(mode, 0)
        return getattr(bar, f"_{split}_batch_idx")

    return property(read, lambda bar, count: setattr(bar, f"_{split}_batch_idx", count))


class ProgressBarBase(Callback):
    _trainer = cast("Trainer", None)  # until a Trainer is built with this bar
    _train_batch_idx = _val_batch_idx = _test_batch_idx = _predict_batch_idx = 0
    _current_eval_dataloader_idx: int | None = None
    val_batch_idx = _batches_done("val", "validation")
    test_batch_idx = _batches_done("test", "test")
    predict_batch_idx = _batches_done("predict", "predict")
    _fit_loop = forwarded("_trainer.fit_loop")

    sanity_check_description = "Sanity Checking"
    train_description = "Training"
    validation_description = "Validation"
    test_description = "Testing"
    predict_description = "Predicting"

    @property
    def trainer(self) -> Trainer:
        return self._trainer

    @property
    def train_batch_idx(self) -> int:
        if active_release().bar_follows_each_loader and self.trainer:
            return self._fit_loop.epoch_loop.batch_progress.current.processed
        is_read_off_the_loop = active_release().bar_has_get_metrics  # so subclasses skip `super()`
        return self.trainer.batch_idx + 1 if is_read_off_the_loop and self.trainer else self._train_batch_idx

    @property
    def _val_processed(self) -> int:
        """The validation batches of the current epoch, which the main bar counts too."""
        return self.trainer._counters.validated_in_epoch

    @property
    def total_train_batches(self) -> float:
        return 1 if self._counts_one_batch() else self.trainer.num_training_batches

    @property
    def total_val_batches(self) -> float:
        """The batches of one validation, or 0 in an epoch that has none."""
        trainer = self.trainer
        if self._counts_one_batch() and trainer.val_dataloaders is not None:
            return len(trainer.val_dataloaders)
        is_its_epoch = (trainer.current_epoch + 1) % (trainer.check_val_every_n_epoch or 1) == 0
        is_due = trainer.enable_validation and (is_its_epoch or trainer._function == "validate")
        return sum(evaluation_limits(trainer, "val")) if is_due else 0

    @property
    def total_test_batches(self) -> float:
        if self._counts_one_batch():
            return len(self.trainer.test_dataloaders or ())
        return sum(evaluation_limits(self.trainer, "test"))

    def _counts_one_batch(self) -> bool:
        return bool(self.trainer.fast_dev_run) and active_release().dev_run_bar_counts_one_batch

    @property
    def total_predict_batches(self) -> float:
        return sum(self.trainer.num_predict_batches)

    @property
    def total_batches_current_epoch(self) -> float:
        """The number of batches in this epoch's training and in all of its validations."""
        total, interval = self.total_train_batches, self.trainer.val_check_batch
        # Without `check_val_every_n_epoch`, the interval runs on from one epoch into the next.
        runs_on = self.trainer.check_val_every_n_epoch is None
        counted = total + ((self._fit_loop.total_batch_idx + 1) % interval if runs_on else 0)
        return total + self.total_val_batches * (counted // interval) if interval <= counted < math.inf else total

    total_val_batches_current_dataloader = _batches_of_current_loader("val")
    total_test_batches_current_dataloader = _batches_of_current_loader("test")
    total_predict_batches_current_dataloader = _batches_of_current_loader("predict")

    def has_dataloader_changed(self, dataloader_idx: int) -> bool:
        earlier, self._current_eval_dataloader_idx = self._current_eval_dataloader_idx, dataloader_idx
        return earlier != dataloader_idx

    def reset_dataloader_idx_tracker(self) -> None:
        self._current_eval_dataloader_idx = None

    def get_metrics(self, trainer: Trainer, pl_module: LightningModule) -> dict[str, Any]:
        """What the bar shows. From 1.5, override it to add or drop entries."""
        return dict(trainer.progress_bar_dict)

    def print(self, *args: Any, **kwargs: Any) -> None:
        print(*args, **kwargs)

    def disable(self) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define disable() to be switched off.")

    def enable(self) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define enable() to be switched on.")

    def on_init_end(self, trainer: Trainer) -> None:
        self._trainer = trainer

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._train_batch_idx = trainer.batch_idx

    def on_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if starts_epoch_in("on_epoch_start"):
            self._start_epoch(trainer)

    def on_train_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if starts_epoch_in("on_train_epoch_start"):
            self._start_epoch(trainer)

    def _start_epoch(self, trainer: Trainer) -> None:
        self._train_batch_idx = 0

    def on_batch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if _counts_train_batches_in("on_batch_end"):
            self._count_train_batch()

    def on_train_batch_end(self, trainer: Trainer, pl_module: LightningModule, *_: Any, **__: Any) -> None:
        if _counts_train_batches_in("on_train_batch_end"):
            self._count_train_batch()

    def _count_train_batch(self) -> None:
        self._train_batch_idx += 1

    def on_validation_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._val_batch_idx, self._current_eval_dataloader_idx = 0, None

    def on_validation_batch_end(self, trainer: Trainer, pl_module: LightningModule, *_: Any, **__: Any) -> None:
        self._val_batch_idx += 1

    def on_test_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._test_batch_idx, self._current_eval_dataloader_idx = 0, None

    def on_test_batch_end(self, trainer: Trainer, pl_module: LightningModule, *_: Any, **__: Any) -> None:
        self._test_batch_idx += 1

    def on_predict_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._predict_batch_idx, self._current_eval_dataloader_idx = 0, None

    def on_predict_batch_end(self, trainer: Trainer, pl_module: LightningModule, *_: Any, **__: Any) -> None:
        self._predict_batch_idx += 1
