"""`EarlyStopping` from 1.1."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, ClassVar

import torch

from compat.diagnostics import warn_user
from compat.legacy.callbacks import scores, timing
from compat.legacy.callbacks.early_stopping.base import BaseEarlyStopping
from compat.legacy.callbacks.overrides import call, overridable
from compat.legacy.signatures import as_released
from compat.legacy.utilities.distributed import release_logger
from compat.releases import active_release
from compat.releases.behaviour import verbose_lines

if TYPE_CHECKING:
    from compat.legacy.module import LightningModule
    from compat.legacy.trainer import Trainer


class EarlyStopping(BaseEarlyStopping):
    """Ends a fit once `monitor` has not improved by `min_delta` in `patience` checks, or has passed a threshold."""

    __module__ = "pytorch_lightning.callbacks.early_stopping"  # as checkpoints name it

    mode_dict: ClassVar[dict[str, Any]] = {"min": torch.lt, "max": torch.gt}
    order_dict: ClassVar[dict[str, str]] = {"min": "<", "max": ">"}

    @as_released("EarlyStopping")
    def __init__(
        self,
        monitor: str | None = None,
        min_delta: float = 0.0,
        patience: int = 3,
        verbose: bool = False,
        mode: str = "auto",
        strict: bool = True,
        check_finite: bool | None = None,
        stopping_threshold: float | None = None,
        divergence_threshold: float | None = None,
        check_on_train_epoch_end: bool | None = None,
        log_rank_zero_only: bool = False,
    ) -> None:
        self._take_options(monitor or "early_stop_on", min_delta, patience, verbose, mode, strict)
        self.check_finite = active_release().early_stop_checks_finite if check_finite is None else check_finite
        self.stopping_threshold = stopping_threshold
        self.divergence_threshold = divergence_threshold
        self.log_rank_zero_only = log_rank_zero_only
        self._check_on_train_epoch_end = check_on_train_epoch_end

    @property
    def state_key(self) -> str:
        return self._generate_state_key(monitor=self.monitor, mode=self.mode)

    def on_init_end(self, trainer: Trainer) -> None:
        self._choose_timing(trainer, "on_init_end")

    def setup(self, trainer: Trainer, pl_module: LightningModule | None = None, stage: str | None = None) -> None:
        self._choose_timing(trainer, "setup")

    def _choose_timing(self, trainer: Trainer, hook: str) -> None:
        if self._check_on_train_epoch_end is None and active_release().early_stop_timing_is_chosen == hook:
            self._check_on_train_epoch_end = (
                active_release().early_stop_defaults_to_epoch_end or timing.validates_once_an_epoch(trainer)
            )

    def _should_skip_check(self, trainer: Trainer) -> bool:
        return timing.is_outside_training(trainer)

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule, *_: Any) -> None:
        if (self._check_on_train_epoch_end or self._falls_back(trainer)) and not self._should_skip_check(trainer):
            call(self, "_run_early_stopping_check", trainer=trainer)

    def _falls_back(self, trainer: Trainer) -> bool:
        rule = "never" if self.based_on_eval_results else active_release().early_stop_falls_back_on_training
        return rule == "always" or (rule == "if_logged" and self.monitor in trainer.callback_metrics)

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if not (self._check_on_train_epoch_end or self._should_skip_check(trainer)):
            self.based_on_eval_results |= self.monitor in trainer.callback_metrics
            call(self, "_run_early_stopping_check", trainer=trainer)

    @overridable
    def _run_early_stopping_check(self, trainer: Trainer) -> None:
        logs = trainer.callback_metrics
        is_empty_epoch = (
            trainer._counters.resumed_batches is not None and self.monitor not in logs
        )  # the releases crashed
        if timing.is_dry_run(trainer) or is_empty_epoch:
            return
        if not self._validate_condition_metric(logs):
            if self.verbose:
                warn_user(self._missing_monitor_message(logs), RuntimeWarning)
            return
        stops, reason = call(self, "_evaluate_stopping_criteria", current=self._score_in(logs), trainer=trainer)
        if trainer.strategy.reduce_boolean_decision(stops, all=active_release().stopping_needs_every_rank):
            trainer.should_stop, self.stopped_epoch = True, trainer.current_epoch
        elif trainer.should_stop and active_release().early_stop_cancels_other_stops:
            warn_user(
                "Your code set trainer.should_stop, but the fit goes on: as in the original Lightning, EarlyStopping "
                "cancels a stop that it did not ask for. For your own stop to take effect, remove the EarlyStopping "
                "callback."
            )
            trainer.should_stop = False
        is_heard = trainer.is_global_zero or not self.log_rank_zero_only
        if reason and self.verbose and is_heard and active_release().early_stop_checks_finite:
            release_logger().info(f"[rank: {trainer.global_rank}] {reason}" if trainer.world_size > 1 else reason)

    @overridable
    def _evaluate_stopping_criteria(self, current: scores.Score) -> tuple[bool, str | None]:
        """Whether to stop, and what to tell the user."""
        fields = {"monitor": self.monitor, "score": float(current), "best": float(self.best_score)}
        if self.check_finite and not math.isfinite(current):
            return True, verbose_lines.NOT_FINITE.format(**fields)
        for kind, threshold, way in (
            ("Stopping", self.stopping_threshold, 1),
            ("Divergence", self.divergence_threshold, -1),
        ):
            if threshold is not None and self.monitor_op(way * current, way * threshold):
                sign = self.order_dict[self.mode]
                return True, verbose_lines.THRESHOLD.format(kind=kind, sign=sign, threshold=threshold, **fields)
        improvement = self._improvement_message(current)  # while the best score is still the earlier one
        if self._exhausts_patience(current):
            return True, verbose_lines.NO_PATIENCE.format(checks=self.wait_count, **fields)
        return False, None if self.wait_count else improvement

    def _improvement_message(self, current: scores.Score) -> str:
        line = verbose_lines.BETTER_SCORE if math.isfinite(self.best_score) else verbose_lines.FIRST_SCORE
        gain = abs(float(scores.beside(self.best_score, current) - current))
        return line.format(monitor=self.monitor, score=float(current), gain=gain, least=abs(self.min_delta))

    _evalute_stopping_criteria = _evaluate_stopping_criteria  # as 1.3 spelt it
