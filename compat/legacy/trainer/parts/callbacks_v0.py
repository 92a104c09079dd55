"""Up to 1.0 a Trainer has one checkpoint and one early-stopping callback by name, and may call them itself."""

from __future__ import annotations

from typing import Any

from compat.errors import MisconfigurationException
from compat.legacy.callbacks.checkpoint.paths import folder_before_the_run
from compat.legacy.callbacks.checkpoint.v0 import ModelCheckpoint
from compat.legacy.callbacks.early_stopping.v0 import EarlyStopping
from compat.legacy.trainer.parts.callbacks import Callbacks
from compat.loop.hooks.dispatch import defines
from compat.releases.behaviour.early_stopping import DEFAULT_STOP_PATIENCE


class NamedCallbacks(Callbacks):
    def _add_monitors(self) -> None:
        trainer, release = self._trainer, self._release
        if trainer.early_stop_callback is True:
            monitor = release.default_early_stop_monitor
            trainer.early_stop_callback = EarlyStopping(
                monitor=monitor, patience=DEFAULT_STOP_PATIENCE, verbose=True, mode="min"
            )
        trainer.early_stop_callback = trainer.early_stop_callback or None
        trainer.enable_early_stop = trainer.early_stop_callback is not None

        self.has_default_checkpoint = trainer.checkpoint_callback is True
        listed = trainer.checkpoint_callbacks
        if listed and release.default_checkpoint_yields and isinstance(trainer.checkpoint_callback, bool):
            if not trainer.checkpoint_callback:
                raise MisconfigurationException(
                    "checkpoint_callback is False, but `callbacks` holds a ModelCheckpoint. Remove one of the two."
                )
            trainer.checkpoint_callback, self.has_default_checkpoint = listed[0], False
        elif self.has_default_checkpoint:
            watched = {"loss": "loss", "unset": None}.get(release.default_checkpoint_monitor, "val_loss")
            trainer.checkpoint_callback = ModelCheckpoint(monitor=watched)
            trainer.checkpoint_callback.dirpath = folder_before_the_run(trainer.default_root_dir, trainer.logger)
        trainer.checkpoint_callback = trainer.checkpoint_callback or None

        if release.monitor_calls == "listed":
            own = (trainer.early_stop_callback, trainer.checkpoint_callback)
            trainer.callbacks += [each for each in own if each is not None and each not in trainer.callbacks]
        if release.default_checkpoint_yields and trainer.checkpoint_callbacks:
            trainer.checkpoint_callback = trainer.checkpoint_callbacks[0]  # the one whose best `test` loads
        for callback in filter(None, (trainer.checkpoint_callback, *trainer.checkpoint_callbacks)):
            callback.save_function = trainer.save_checkpoint

    def prepare_checkpointing(self) -> None:
        """Up to 0.7 the Trainer chose the folder and the monitor, once it had seen the module."""
        trainer, release, callback = self._trainer, self._release, self._trainer.checkpoint_callback
        if release.monitor_calls == "listed":
            follows_folder = release.weights_path_follows_checkpoints and not trainer.testing
            for each in trainer.checkpoint_callbacks:
                if follows_folder and each.dirpath is None:
                    self._follow_folder_of(each)
        elif self._has_old_checkpoint_callback():
            if self.has_default_checkpoint and release.default_checkpoint_monitor == "by_validation":
                callback.monitor = "val_loss" if defines(trainer._module, "validation_step") else "loss"
            callback.save_function = trainer.save_checkpoint
            if isinstance(callback, ModelCheckpoint):
                self._follow_folder_of(callback)

    def _follow_folder_of(self, callback: ModelCheckpoint) -> None:
        callback._take_defaults(self._trainer)
        self._trainer.weights_save_path = str(callback.dirpath)

    def offer_checkpoint(self) -> None:
        trainer = self._trainer
        is_bare_dev_run = trainer.fast_dev_run and not defines(trainer._module, "validation_step")
        rule = self._release.dev_run_saves if is_bare_dev_run else "as_usual"
        if rule == "nothing":
            return
        if self._release.monitor_calls == "listed":
            super().offer_checkpoint()
        elif self._has_old_checkpoint_callback():
            is_counted = rule == "before_step_is_counted" and trainer.accumulate_grad_batches == 1
            with trainer._counters.as_of_last_step(is_counted):
                self._call_by_name(trainer.checkpoint_callback, "on_validation_end")

    def ask_early_stopping(self) -> bool:
        trainer = self._trainer
        if self._release.monitor_calls == "listed" or not trainer.enable_early_stop:
            return False
        return bool(self._call_by_name(trainer.early_stop_callback, self._release.early_stop_hook))

    def _call_by_name(self, callback: Any, hook: str) -> Any:
        trainer = self._trainer
        if self._release.monitor_calls == "direct":
            return getattr(callback, hook)(trainer, trainer._module)
        if not self._release.monitors_read_the_bar:
            return callback.on_epoch_end(trainer.current_epoch, trainer.callback_metrics)
        shown, loss = trainer.progress_bar_dict, self._release.bar_loss_name
        return callback.on_epoch_end(trainer.current_epoch, shown | {loss: float(shown[loss])})
