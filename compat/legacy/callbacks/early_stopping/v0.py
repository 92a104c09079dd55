"""`EarlyStopping` up to 1.0."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from compat.diagnostics import warn_user
from compat.legacy.callbacks.early_stopping.base import BaseEarlyStopping
from compat.legacy.signatures import as_released
from compat.legacy.utilities.distributed import rank_zero_info
from compat.loop.descriptors import forwarded
from compat.loop.hooks.dispatch import drop_extra_args
from compat.releases import active_release

if TYPE_CHECKING:
    from compat.legacy.module import LightningModule
    from compat.legacy.trainer import Trainer


def _is_half_migrated(trainer: Trainer) -> bool:
    """Whether the module mixes old and new code, and so may log the monitored metric in a later hook than ours."""
    return trainer._active_run is not None and trainer._active_run.is_mixed


class EarlyStopping(BaseEarlyStopping):
    """Ends a fit once `monitor` has not improved by `min_delta` in `patience` checks."""

    __module__ = "pytorch_lightning.callbacks.early_stopping"  # as checkpoints name it

    wait = forwarded("wait_count")
    best = forwarded("best_score")

    @as_released("EarlyStopping")
    def __init__(
        self,
        monitor: str = "val_loss",
        min_delta: float = 0.0,
        patience: int = 3,
        verbose: bool = False,
        mode: str = "auto",
        strict: bool = True,
    ) -> None:
        self._take_options(monitor, min_delta, patience, verbose, mode, strict)

    def _auto_is_max(self) -> bool:
        by_part = active_release().early_stop_maximises == "names_with_acc"
        return "acc" in self.monitor if by_part else self.monitor == "acc"

    # Up to 0.7 the loop asks by name, and acts on the answer.

    def on_train_begin(self, logs: Any = None) -> None:
        self._reset_patience()

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if active_release().monitor_calls == "direct":
            self._reset_patience()

    def on_epoch_end(self, *positional: Any, **named: Any) -> bool:
        """True to stop. Takes (epoch, logs) up to 0.6, and (trainer, pl_module) afterwards."""
        style = active_release().monitor_calls
        if style == "listed" or active_release().early_stop_hook != "on_epoch_end":
            return False
        if style == "direct":
            trainer = positional[0] if positional else named["trainer"]
            logs = trainer.callback_metrics
            return self._validate_condition_metric(logs) and self._count_check(logs, trainer.current_epoch, trainer)
        given = dict(zip(("epoch", "logs"), positional, strict=False), **named)
        logs = given.get("logs") or {}
        if logs.get(self.monitor) is None:
            warn_user(
                f"{self._missing_monitor_message(logs)} The fit stops here, as it did in the original Lightning.",
                RuntimeWarning,
            )
            return True
        return self._count_check(logs, given["epoch"])

    # From 0.8 it is a callback like any other, and sets `trainer.should_stop`.

    def on_sanity_check_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        release = active_release()
        if release.early_stop_checks_sanity and release.monitor_calls == "listed" and not _is_half_migrated(trainer):
            self._validate_condition_metric(trainer.callback_metrics)

    def on_validation_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        metrics = trainer.callback_metrics
        if active_release().monitors_follow_results:
            self._follow_result(metrics)
            if not _is_half_migrated(trainer):
                self._validate_condition_metric(metrics)
        elif not trainer.running_sanity_check and (
            _is_half_migrated(trainer) or self._validate_condition_metric(metrics)
        ):
            self.based_on_eval_results = True

    def _follow_result(self, metrics: Mapping[str, Any]) -> None:
        if metrics.get("val_early_stop_on") is not None:
            self.monitor = "val_early_stop_on"
        self.strict = self.strict and "val_early_stop_on" not in metrics

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> bool:
        if active_release().monitors_follow_results:
            self._follow_result(trainer.callback_metrics)
        is_heard = active_release().early_stop_hook == "on_validation_end"
        return is_heard and not trainer.running_sanity_check and self._run_early_stopping_check(trainer, pl_module)

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule, outputs: Any = None) -> None:
        if self.based_on_eval_results or self.monitor == "val_early_stop_on":
            return
        monitor = "early_stop_on" if active_release().early_stop_on_training == "early_stop_on" else self.monitor
        if trainer.callback_metrics.get(monitor) is not None:
            self.monitor = monitor
            self._run_early_stopping_check(trainer, pl_module)

    def _run_early_stopping_check(self, trainer: Trainer, pl_module: LightningModule) -> bool:
        logs = trainer.callback_metrics
        stops = self._validate_condition_metric(logs) and self._count_check(logs, trainer.current_epoch, trainer)
        if stops and active_release().monitor_calls == "listed":
            trainer.should_stop = True
        return stops

    def check_metrics(self, logs: Mapping[str, Any]) -> bool:
        return self._validate_condition_metric(logs)

    def _count_check(self, logs: Mapping[str, Any], epoch: int, trainer: Trainer | None = None) -> bool:
        """Count one check. Returns True if patience has run out."""
        if not self._exhausts_patience(self._score_in(logs)):
            return False
        self.stopped_epoch = epoch
        if active_release().monitor_calls != "listed":  # no Trainer calls the hook
            owners = () if trainer is None else (trainer, trainer.get_model())
            drop_extra_args(self.on_train_end, len(owners))(*owners)
        return True

    def on_train_end(self, *_: Any, **__: Any) -> None:
        release = active_release()
        if self.verbose and self.stopped_epoch and release.early_stop_line:
            (print if release.early_stop_prints else rank_zero_info)(
                release.early_stop_line.format(number=self.stopped_epoch + 1)
            )
