"""Which files a `ModelCheckpoint` of 1.1 or later writes and deletes, once it is time to."""

from __future__ import annotations

import math
import os
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from compat.diagnostics import warn_difference, warn_user
from compat.errors import MisconfigurationException
from compat.legacy.callbacks import scores
from compat.legacy.callbacks.checkpoint.ranking import RankingCheckpoint
from compat.legacy.callbacks.checkpoint.v1_names import CheckpointNames, Metrics
from compat.legacy.callbacks.overrides import call, overridable
from compat.legacy.utilities.cloud_io import get_filesystem
from compat.releases import active_release

if TYPE_CHECKING:
    from compat.legacy.trainer import Trainer


class CheckpointSaving(CheckpointNames, RankingCheckpoint):
    save_last: bool | None
    save_weights_only: bool
    save_function: Callable[..., Any] | None
    current_score: scores.Score | None
    _last_global_step_saved: int
    _inherited: frozenset[str] = frozenset()  # the files that a resumed checkpoint named

    def _save_best_and_last(self, trainer: Trainer, *, ranked: bool = True) -> None:
        self.dirpath = self._folder_for(trainer)  # a subclass may have replaced the hook that sets it
        self._imply_monitor(trainer.callback_metrics)
        known = {"trainer": trainer, "monitor_candidates": call(self, "_monitor_candidates", trainer=trainer)}
        if not active_release().only_files_mark_step_as_saved:
            self._last_global_step_saved = trainer.global_step
        if ranked:
            call(self, "_save_topk_checkpoint", **known)
        call(self, "_save_last_checkpoint", **known)
        if active_release().checkpoint_tells_logger == "each_check":
            self._tell_loggers(trainer)

    def _imply_monitor(self, metrics: Metrics) -> None:
        if self.monitor is None:
            self.monitor = next((name for name in active_release().implied_monitors if name in metrics), None)
        if self.monitor is not None and self.save_top_k is None:
            self.save_top_k = 1

    @overridable
    def _save_topk_checkpoint(self, trainer: Trainer, monitor_candidates: Metrics) -> None:
        known = {"trainer": trainer, "monitor_candidates": monitor_candidates}
        if self.save_top_k == 0:
            return
        if self.monitor is None:
            call(self, "_save_none_monitor_checkpoint", **known)
            return
        if self.monitor not in monitor_candidates and (trainer.callback_metrics or not self._name_supplies_monitor()):
            self._report_missing_monitor(trainer)
        call(self, "_save_monitor_checkpoint", **known)

    def _report_missing_monitor(self, trainer: Trainer) -> None:
        logged = sorted(trainer.callback_metrics)
        message = f"ModelCheckpoint watches `{self.monitor}`, which has not been logged"
        is_early = active_release().missing_monitor_waits_for_validation and not trainer._counters.has_validated
        if is_early or not (logged or active_release().only_files_mark_step_as_saved):
            warn_user(
                f"{message}, so it cannot choose a best checkpoint yet. Check that this name is logged.", RuntimeWarning
            )
        else:
            raise MisconfigurationException(f"{message}. Log it, or set `monitor` to one of {logged}.")

    @overridable
    def _save_monitor_checkpoint(self, trainer: Trainer, monitor_candidates: Metrics) -> None:
        value = self._monitor_value(monitor_candidates)
        current = None if value is None else scores.as_score(self.monitor, value)
        if call(self, "check_monitor_top_k", trainer=trainer, current=current):
            call(self, "_update_best_and_save", current=current, trainer=trainer, monitor_candidates=monitor_candidates)
        else:
            self._announce("passed_over", **_counters(trainer, monitor_candidates))

    @overridable
    def check_monitor_top_k(self, trainer: Trainer | None = None, current: scores.Score | None = None) -> bool:
        if current is None:
            return False
        is_in_top_k = self._is_in_top_k(current)
        return is_in_top_k if trainer is None else bool(trainer.strategy.reduce_boolean_decision(is_in_top_k))

    @overridable
    def _update_best_and_save(self, current: scores.Score, trainer: Trainer, monitor_candidates: Metrics) -> None:
        beaten = self._file_to_replace()
        replaceable = beaten if active_release().reuses_name_of_beaten_file else None
        filepath = self._next_path(trainer, monitor_candidates, replaceable)
        self.current_score = scores.worst_score(self.mode) if math.isnan(current) else current
        with self._ranking(filepath, self.current_score):
            self._announce_kept(filepath=filepath, **_counters(trainer, monitor_candidates))
            call(self, "_save_checkpoint", trainer=trainer, filepath=filepath)
        self._delete_replaced(trainer, beaten, filepath)

    @overridable
    def _save_none_monitor_checkpoint(self, trainer: Trainer, monitor_candidates: Metrics) -> None:
        if self.save_last and active_release().last_file_replaces_unranked:
            return
        filepath = self._next_path(trainer, monitor_candidates, None)
        if active_release().last_file_replaces_unranked:
            earlier = self._write_as("last_model_path", trainer, filepath)
            self.best_model_path = filepath
        else:
            earlier = self._write_as("best_model_path", trainer, filepath)
        if self.save_top_k != -1:
            self._delete_replaced(trainer, earlier, filepath)

    @overridable
    def _save_last_checkpoint(self, trainer: Trainer, monitor_candidates: Metrics) -> None:
        if not self.save_last:
            return
        filepath = self._last_path(monitor_candidates, trainer)
        self._delete_replaced(trainer, self._write_as("last_model_path", trainer, filepath), filepath)
        if self.monitor is None and active_release().last_file_replaces_unranked:
            self.best_model_path = filepath

    def _next_path(self, trainer: Trainer, metrics: Metrics, replaceable: str | None) -> str:
        known = {"monitor_candidates": metrics, "trainer": trainer, "del_filepath": replaceable}
        return call(self, "_get_metric_interpolated_filepath_name", **known)

    def _write_as(self, attribute: str, trainer: Trainer, filepath: str) -> str:
        """Write the file that `attribute` is to name, and return the one that it named."""
        earlier = getattr(self, attribute)
        if active_release().checkpoint_state_names_own_file:
            setattr(self, attribute, filepath)
        try:
            call(self, "_save_checkpoint", trainer=trainer, filepath=filepath)
        except BaseException:
            setattr(self, attribute, earlier)
            raise
        setattr(self, attribute, filepath)
        return earlier

    def _delete_replaced(self, trainer: Trainer, earlier: str | None, successor: str) -> None:
        if not earlier or earlier == successor:
            return
        if not self._is_foreign(earlier):
            call(self, "_remove_checkpoint", trainer=trainer, filepath=earlier)
        elif get_filesystem(earlier).exists(earlier):
            warn_difference(
                f"Lightning {active_release().version} deleted {earlier}, a checkpoint of the run that this one "
                "resumed. In this run it is kept."
            )

    def _is_foreign(self, filepath: str) -> bool:
        """Whether the file lies in an earlier run's folder."""
        return filepath in self._inherited and not filepath.startswith(os.path.join(self.dirpath or "", ""))

    @overridable
    def _save_checkpoint(self, trainer: Trainer, filepath: str) -> None:
        (self.save_function or trainer.save_checkpoint)(filepath, self.save_weights_only)
        if active_release().only_files_mark_step_as_saved:
            self._last_global_step_saved = trainer.global_step
        if active_release().checkpoint_tells_logger == "each_file":
            self._tell_loggers(trainer)

    @overridable
    def _remove_checkpoint(self, filepath: str, trainer: Trainer | None = None) -> None:
        if trainer is None or active_release().pruning_needs_rank_zero:
            super()._del_model(filepath)
        else:
            trainer.strategy.remove_checkpoint(filepath)

    def _tell_loggers(self, trainer: Trainer) -> None:
        for logger in trainer.loggers if trainer.is_global_zero else ():
            if hasattr(logger, "after_save_checkpoint"):
                logger.after_save_checkpoint(weakref.proxy(self))

    # Their names before 1.6.
    _save_model = _save_checkpoint
    _del_model = _remove_checkpoint
    _save_top_k_checkpoint = _save_top_k_checkpoints = _save_monitor_checkpoint


def _counters(trainer: Trainer, metrics: Metrics) -> dict[str, Any]:
    """The epoch and the step that the file's name has."""
    return {"epoch": metrics.get("epoch", trainer.current_epoch), "step": metrics.get("step", trainer.global_step)}
