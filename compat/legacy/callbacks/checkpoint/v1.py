"""`ModelCheckpoint` from 1.1: its options, when it saves, and its state."""

from __future__ import annotations

import time
from collections.abc import Mapping
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from compat.diagnostics import warn_user
from compat.errors import MisconfigurationException
from compat.io.files import PathLike
from compat.legacy.callbacks import scores, timing
from compat.legacy.callbacks.checkpoint.paths import folder_and_template
from compat.legacy.callbacks.checkpoint.ranking import warn_of_removed_arguments
from compat.legacy.callbacks.checkpoint.v1_saving import CheckpointSaving
from compat.legacy.callbacks.mixins import Stateful
from compat.legacy.callbacks.overrides import call, overridable
from compat.legacy.signatures import as_released
from compat.legacy.utilities.cloud_io import get_filesystem
from compat.loop.descriptors import forwarded
from compat.releases import active_release

if TYPE_CHECKING:
    from compat.legacy.module import LightningModule
    from compat.legacy.trainer import Trainer

_STATE = ("monitor", "best_model_score", "best_model_path", "current_score", "dirpath")
_RANKING = ("best_k_models", "kth_best_model_path", "kth_value", "last_model_path")


class ModelCheckpoint(CheckpointSaving, Stateful):
    """Keeps the `save_top_k` checkpoints with the best `monitor`, or else the latest."""

    __module__ = "pytorch_lightning.callbacks.model_checkpoint"  # as checkpoints name it

    every_n_epochs = forwarded("_every_n_epochs")
    period = forwarded("_every_n_epochs")
    _every_n_val_epochs = forwarded("_every_n_epochs")

    @as_released("ModelCheckpoint")
    def __init__(
        self,
        dirpath: PathLike | None = None,
        filename: str | None = None,
        monitor: str | None = None,
        verbose: bool = False,
        save_last: bool | None = None,
        save_top_k: int | None = None,
        save_weights_only: bool = False,
        mode: str = "auto",
        auto_insert_metric_name: bool = True,
        every_n_train_steps: int | None = None,
        train_time_interval: timedelta | None = None,
        every_n_epochs: int | None = None,
        save_on_train_epoch_end: bool | None = None,
        every_n_val_epochs: int | None = None,
        period: int | None = None,
        prefix: str = "",
        filepath: PathLike | None = None,
    ) -> None:
        warn_of_removed_arguments(
            filepath=filepath, period=period, prefix=prefix, every_n_val_epochs=every_n_val_epochs
        )
        self.monitor = monitor
        self.verbose = verbose
        self.save_last = save_last
        self.save_top_k = save_top_k
        self.save_weights_only = save_weights_only
        self.mode = scores.resolve_mode(mode, monitor or "")
        self.auto_insert_metric_name = auto_insert_metric_name
        self.prefix = prefix
        self.save_function = None
        self.current_score = self.best_model_score = None
        self._save_on_train_epoch_end = save_on_train_epoch_end
        self._last_global_step_saved = -int(active_release().step_is_counted_late)
        self._last_time_checked: float | None = None

        epochs = next((each for each in (period, every_n_val_epochs, every_n_epochs) if each is not None), None)
        self._take_schedule(every_n_train_steps, epochs, train_time_interval)
        self._start_ranking()
        self._check_top_k((None, -1, 0) if active_release().implied_monitors else (None, -1, 0, 1))
        self.dirpath, self.filename = folder_and_template(filepath, dirpath, filename)
        self._fs = get_filesystem(self.dirpath or "")

    def _take_schedule(self, steps: int | None, epochs: int | None, interval: timedelta | None) -> None:
        has_none = steps is None and epochs is None and interval is None
        self._every_n_train_steps, self._every_n_epochs = steps or 0, 1 if has_none else epochs or 0
        self._train_time_interval = interval
        is_negative = min(self._every_n_train_steps, self._every_n_epochs) < 0
        if is_negative and active_release().negative_period_is_refused:
            raise MisconfigurationException("ModelCheckpoint's counts of steps and epochs cannot be negative.")
        if bool(steps) + bool(epochs) + (interval is not None) > 1:
            raise MisconfigurationException(
                "A ModelCheckpoint saves by steps, by epochs or by time. For more than one, use a callback for each."
            )

    # The defaults that depend on the Trainer

    def on_init_end(self, trainer: Trainer) -> None:
        self._choose_defaults(trainer, "on_init_end")

    def setup(self, trainer: Trainer, pl_module: LightningModule | None = None, stage: str | None = None) -> None:
        self._choose_defaults(trainer, "setup")

    def on_pretrain_routine_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._choose_defaults(trainer, "on_pretrain_routine_start")

    def _choose_defaults(self, trainer: Trainer, hook: str) -> None:
        release = active_release()
        if hook == release.checkpoint_folder_is_chosen:
            is_default, self.dirpath = self.dirpath is None, self._folder_for(trainer)
            saves_here = trainer.is_global_zero and not timing.is_dry_run(trainer)
            if is_default and release.makes_default_folder and saves_here:
                get_filesystem(self.dirpath).makedirs(self.dirpath, exist_ok=True)
        if hook == release.checkpoint_timing_is_chosen and self._save_on_train_epoch_end is None:
            self._save_on_train_epoch_end = timing.validates_once_an_epoch(trainer)

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._last_time_checked = time.monotonic()

    # When it saves

    def on_train_batch_end(self, trainer: Trainer, pl_module: LightningModule, *_: Any, **__: Any) -> None:
        if not (self._every_n_train_steps or self._train_time_interval) or self._should_skip_saving_checkpoint(trainer):
            return
        steps = trainer.global_step + active_release().step_is_counted_late
        if steps % self._every_n_train_steps == 0 if self._every_n_train_steps else self._time_is_up(trainer):
            call(self, "save_checkpoint", trainer=trainer)

    def _time_is_up(self, trainer: Trainer) -> bool:
        now, since, interval = time.monotonic(), self._last_time_checked, self._train_time_interval
        is_up = since is not None and interval is not None and now - since >= interval.total_seconds()
        if is_up := trainer.strategy.broadcast(is_up):
            self._last_time_checked = now
        return bool(is_up)

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if not self._should_save_on_train_epoch_end(trainer):
            self._save_in_epoch(trainer)

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule, *_: Any) -> None:
        if self._should_save_on_train_epoch_end(trainer):
            with trainer._counters.as_of_last_step(active_release().checkpoint_undoes_counted_step):
                self._save_in_epoch(trainer)

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        saves_last = self.save_last and active_release().saves_last_when_training_ends
        if saves_last and not self._should_skip_saving_checkpoint(trainer):
            with trainer._counters.as_of_last_step(active_release().checkpoint_undoes_counted_step):
                metrics = call(self, "_monitor_candidates", trainer=trainer)
                call(self, "_save_last_checkpoint", trainer=trainer, monitor_candidates=metrics)

    def _save_in_epoch(self, trainer: Trainer) -> None:
        if self._should_skip_saving_checkpoint(trainer):
            return
        if self._is_due_in(trainer.current_epoch):
            call(self, "save_checkpoint", trainer=trainer)
        elif not active_release().last_file_keeps_schedule:
            self._save_best_and_last(trainer, ranked=False)

    def _is_due_in(self, epoch: int) -> bool:
        return self._every_n_epochs > 0 and (epoch + 1) % self._every_n_epochs == 0

    def _should_skip_saving_checkpoint(self, trainer: Trainer) -> bool:
        is_saved = self._last_global_step_saved == trainer.global_step
        return is_saved or timing.is_dry_run(trainer) or timing.is_outside_training(trainer)

    def _should_save_on_train_epoch_end(self, trainer: Trainer) -> bool:
        if self._save_on_train_epoch_end is not None or active_release().checkpoint_timing_is_chosen != "each_time":
            return bool(self._save_on_train_epoch_end)
        never_validates = trainer.check_val_every_n_epoch == 1 and not sum(trainer.num_val_batches)
        return never_validates or timing.validates_once_an_epoch(trainer)

    @overridable
    def save_checkpoint(self, trainer: Trainer) -> None:
        """Save now, as far as the score is good enough."""
        if active_release().save_checkpoint_asks_whether_due:
            is_due = self.save_top_k != 0 and self._is_due_in(trainer.current_epoch)
            if not is_due or self._should_skip_saving_checkpoint(trainer):
                return
        self._save_best_and_last(trainer)

    # Its state

    @property
    def state_key(self) -> str:
        schedule = ["every_n_train_steps", "every_n_epochs", "train_time_interval"]
        schedule += ["save_on_train_epoch_end"] * active_release().checkpoint_state_key_holds_timing
        options = {name: getattr(self, f"_{name}") for name in schedule}
        return self._generate_state_key(monitor=self.monitor, mode=self.mode, **options)

    def state_dict(self) -> dict[str, Any]:
        return {
            name: getattr(self, name) for name in _STATE + _RANKING * active_release().checkpoint_state_holds_ranking
        }

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        restored = ("best_model_path", "best_model_score", *_RANKING * active_release().checkpoint_state_holds_ranking)
        if active_release().ranking_needs_same_folder and state_dict.get("dirpath", self.dirpath) != self.dirpath:
            restored = restored[:1]
            warn_user(
                f"The earlier run saved in {state_dict['dirpath']}, which is not this run's folder. ModelCheckpoint's "
                "`best_model_score` therefore starts over. To keep the earlier best, pass that folder as `dirpath`."
            )
        vars(self).update({name: state_dict[name] for name in restored if name in state_dict})
        self._inherited = frozenset((self.best_model_path, self.last_model_path, *self.best_k_models))
