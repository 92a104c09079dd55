"""The callbacks that a Trainer brings itself, and how each release called those that monitor a metric."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

from lightning.pytorch import callbacks as modern

from compat.errors import MisconfigurationException, user_error
from compat.legacy.callbacks.accumulation import GradientAccumulationScheduler
from compat.legacy.callbacks.checkpoint.paths import folder_before_the_run
from compat.legacy.callbacks.checkpoint.v0 import ModelCheckpoint
from compat.legacy.callbacks.displays import ModelSummary
from compat.legacy.callbacks.early_stopping.v0 import EarlyStopping
from compat.legacy.callbacks.progress import ProgressBar
from compat.legacy.callbacks.progress_base import ProgressBarBase
from compat.legacy.trainer.listed_callbacks import ListedCallbacks
from compat.legacy.tuning import aftermath
from compat.loop.hooks.dispatch import defines


class CallbackSetup(ListedCallbacks):
    early_stop_callback: Any
    progress_bar_refresh_rate: int | None
    process_position: int
    weights_save_path: str
    _has_weights_path = False  # it was given, be it the root folder
    _batches_before_fit = _epochs_of_tuning = 0
    _differences_after_tuning: tuple[str, ...] = ()
    _is_in_trial = False

    def _add_monitors(self) -> None:
        release = self._release
        if release.has_v1_monitors:
            self._add_default_callbacks()
            return
        if self.early_stop_callback is True:
            monitor = release.default_early_stop_monitor
            self.early_stop_callback = EarlyStopping(monitor=monitor, patience=3, verbose=True, mode="min")
        self.early_stop_callback = self.early_stop_callback or None
        self.enable_early_stop = self.early_stop_callback is not None

        self._has_default_checkpoint = self.checkpoint_callback is True
        listed = self.checkpoint_callbacks
        if listed and release.default_checkpoint_yields and isinstance(self.checkpoint_callback, bool):
            if not self.checkpoint_callback:
                raise MisconfigurationException(
                    "checkpoint_callback is False, but `callbacks` holds a ModelCheckpoint."
                )
            self.checkpoint_callback, self._has_default_checkpoint = listed[0], False
        elif self._has_default_checkpoint:
            monitors = {"loss": "loss", "unset": None}
            self.checkpoint_callback = ModelCheckpoint(
                monitor=monitors.get(release.default_checkpoint_monitor, "val_loss")
            )
            self.checkpoint_callback.dirpath = folder_before_the_run(self.default_root_dir, self.logger)
        self.checkpoint_callback = self.checkpoint_callback or None

        if release.monitor_calls == "listed":
            own = (self.early_stop_callback, self.checkpoint_callback)
            self.callbacks += [each for each in own if each is not None and each not in self.callbacks]
        if release.default_checkpoint_yields and self.checkpoint_callbacks:
            self.checkpoint_callback = self.checkpoint_callbacks[0]  # the one whose best `test` loads
        for callback in filter(None, (self.checkpoint_callback, *self.checkpoint_callbacks)):
            callback.save_function = self.save_checkpoint

    def _add_progress_bar(self) -> None:
        if isinstance(self.progress_bar_callback, ProgressBarBase) and self.progress_bar_callback not in self.callbacks:
            self.callbacks.append(self.progress_bar_callback)
        bars = [callback for callback in self.callbacks if isinstance(callback, ProgressBarBase)]
        is_wanted = getattr(self, "enable_progress_bar", True)
        if bars and not is_wanted and self._release.refuses_unwanted_bar:
            raise MisconfigurationException("enable_progress_bar is False, but `callbacks` holds a progress bar.")
        if len(bars) > 1 and is_wanted:
            raise MisconfigurationException(f"`callbacks` holds {len(bars)} progress bars. Keep one.")
        self.progress_bar_callback = bars[0] if bars and is_wanted else None
        rate = 1 if self.progress_bar_refresh_rate is None else self.progress_bar_refresh_rate
        if not bars and is_wanted and rate > 0:
            self.progress_bar_callback = ProgressBar(rate, self.process_position)
            if "on_validation_batch_end" in self._release.callback_hooks:  # before, the bar was part of the loop
                self.callbacks.append(self.progress_bar_callback)
        if self.progress_bar_callback is not None:
            self.progress_bar_callback._trainer = self
        if self._release.summary_callback_hook is not None:
            self._add_summary()

    def _add_summary(self) -> None:
        mode = getattr(self, "weights_summary", "top")
        is_listed = any(isinstance(callback, ModelSummary) for callback in self.callbacks)
        if mode is not None and getattr(self, "enable_model_summary", True) and not is_listed:
            self.callbacks.append(ModelSummary(-1 if mode == "full" else 1))

    def configure_accumulated_gradients(self, accumulate_grad_batches: Any) -> None:
        if self._release.lists_accumulation_scheduler:
            self._list_accumulation_scheduler(accumulate_grad_batches)
            return
        if not isinstance(accumulate_grad_batches, (int, Mapping)):
            raise user_error(
                TypeError(
                    f"accumulate_grad_batches must be a count or {{epoch: count}}; got {accumulate_grad_batches!r}."
                )
            )
        schedule = accumulate_grad_batches
        if isinstance(schedule, int):
            schedule = {self._release.first_accumulation_epoch + self._release.accumulation_delay: schedule}
        self.accumulation_scheduler = GradientAccumulationScheduler(schedule)

    @abstractmethod
    def save_checkpoint(self, filepath: Any, weights_only: bool = False) -> None: ...

    def _prepare_checkpoint_callback(self) -> None:
        """Up to 0.7 the Trainer chose the folder and the monitor, once it had seen the module."""
        callback = self.checkpoint_callback
        if self._is_fitting:
            self._batches_before_fit = self.total_batch_idx
        if self._is_fitting and not self._is_in_trial:
            aftermath.start_fit(self)
        if self._release.monitor_calls == "listed":
            self._follow_default_folder()
        if self._release.monitor_calls == "listed" or not self._has_old_checkpoint_callback():
            return
        if self._has_default_checkpoint and self._release.default_checkpoint_monitor == "by_validation":
            callback.monitor = "val_loss" if defines(self._module, "validation_step") else "loss"
        callback.save_function = self.save_checkpoint
        if isinstance(callback, ModelCheckpoint):
            callback._join(self)
            self.weights_save_path = str(callback.dirpath)

    def _has_old_checkpoint_callback(self) -> bool:
        return self.checkpoint_callback is not None and not isinstance(self.checkpoint_callback, modern.Checkpoint)

    def _follow_default_folder(self) -> None:
        if self._release.weights_path_follows_checkpoints and not self.testing:
            for callback in self.checkpoint_callbacks:
                if callback.dirpath is None:
                    callback._join(self)
                    self.weights_save_path = str(callback.dirpath)

    def _set_accumulation(self) -> None:
        hook = self._release.accumulation_is_set_at
        getattr(self.accumulation_scheduler, hook)(self, self._module)

    def _has_checkpoint(self) -> bool:
        return any(getattr(callback, "best_model_path", None) for callback in self.checkpoint_callbacks)

    def _offer_checkpoint(self) -> None:
        is_bare_dev_run = self.fast_dev_run and not defines(self._module, "validation_step")
        rule = self._release.dev_run_saves if is_bare_dev_run else "as_usual"
        if rule == "nothing":
            return
        if self._release.monitor_calls == "listed":
            for callback in self.checkpoint_callbacks:
                callback.on_validation_end(self, self._module)
        elif self._has_old_checkpoint_callback():
            lead = int(rule == "before_step_is_counted" and self.accumulate_grad_batches == 1)
            self.global_step -= lead
            try:
                self._call_by_name(self.checkpoint_callback, "on_validation_end")
            finally:
                self.global_step += lead

    def _offer_early_stopping(self) -> None:
        for callback in self.early_stopping_callbacks:
            callback.on_validation_end(self, self._module)

    def _ask_early_stopping(self) -> bool:
        if self._release.monitor_calls == "listed" or not self.enable_early_stop:
            return False
        return bool(self._call_by_name(self.early_stop_callback, self._release.early_stop_hook))

    def _call_by_name(self, callback: Any, hook: str) -> Any:
        if self._release.monitor_calls == "direct":
            return getattr(callback, hook)(self, self._module)
        if not self._release.monitors_read_the_bar:
            return callback.on_epoch_end(self.current_epoch, self.callback_metrics)
        shown, loss = self.progress_bar_dict, self._release.bar_loss_name
        return callback.on_epoch_end(self.current_epoch, shown | {loss: float(shown[loss])})
