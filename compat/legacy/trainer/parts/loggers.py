"""A Trainer's loggers, the rows that they are given, and the progress bar's own entries."""

from __future__ import annotations

import inspect
import math
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from compat.diagnostics import warn_difference
from compat.legacy.loggers.base import LightningLoggerBase, LoggerCollection
from compat.legacy.loggers.tensorboard import TensorBoardLogger
from compat.legacy.utilities.memory import get_memory_profile
from compat.loop.metrics.store import as_scalars

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer


class Loggers:
    def __init__(self, trainer: Trainer) -> None:
        self._trainer, self._release = trainer, trainer._release
        self._saved_at = -math.inf

    @property
    def held(self) -> Any:
        """One logger, a collection, or None."""
        return vars(self._trainer)["logger"]

    def configure(self, logger: Any) -> None:
        trainer = self._trainer
        if logger is True:
            kind: Any = TensorBoardLogger
            if self._release.default_logger == "test_tube":
                from compat.legacy.loggers.test_tube import TestTubeLogger as kind  # slow to import
            logger = kind(save_dir=trainer.default_root_dir, name="lightning_logs", version=trainer.slurm_job_id)
        elif isinstance(logger, Iterable):
            several = list(logger)
            is_plain = len(several) < 2 and self._release.lone_logger_is_unwrapped
            logger = next(iter(several), None) if is_plain else LoggerCollection(several)
        trainer.logger = None if logger is False else logger

    def folder(self) -> Any:
        """The run's log folder. Only a single TensorBoard logger gave its version's folder. [v1_log_dir]"""
        loggers = self._trainer.loggers
        if not loggers or (len(loggers) > 1 and not self._release.trainer_shows_first_logger):
            return None
        has_version = isinstance(loggers[0], TensorBoardLogger) or not isinstance(loggers[0], LightningLoggerBase)
        return (has_version and getattr(loggers[0], "log_dir", None)) or getattr(loggers[0], "save_dir", None)

    def own_bar_entries(self) -> dict[str, Any]:
        trainer = self._trainer
        version = getattr(trainer.experiment if trainer.logger is None else trainer.logger, "version", None)
        own_split = self._release.module_sets_truncation and getattr(trainer._module, "truncated_bptt_steps", None)
        known = {
            "epoch": str(trainer.current_epoch),
            "batch": str(trainer.batch_idx),
            "split": trainer.split_idx if own_split or trainer.truncated_bptt_steps else None,
            "version": version[-4:] if isinstance(version, str) and self._release.bar_shortens_version else version,
        }
        entries = {name: known[meaning] for name, meaning in self._release.bar_entries if known[meaning] is not None}
        return {self._release.bar_loss_name: format(trainer.avg_loss, self._release.bar_loss_format), **entries}

    def log_row(self, metrics: dict[str, Any], grad_norm_dic: dict[str, Any], step: int | None = None) -> None:
        trainer, release, row = self._trainer, self._release, {**metrics, **grad_norm_dic}
        added = {}
        if step is None and release.logged_step_moves_row and "step" in row:
            step = as_scalars({"step": row.pop("step")})["step"]
        elif step is None:
            step = trainer._counters.accumulated_steps
            is_taken = release.rows_hold_the_bar or (release.logged_epoch_wins and "epoch" in row)
            added = {"epoch": trainer.current_epoch} if release.rows_have_epoch and not is_taken else {}
        has_logger = trainer.logger is not None or trainer.experiment is not None
        if release.logged_metrics_are_last_row:
            trainer._metric_store.logged = {}
        if has_logger or not release.logs_by_hook:
            trainer._metric_store.logged.update(row | added if release.logged_metrics_hold_epoch else row)
        if not (has_logger and trainer.is_global_zero):
            return
        if release.rows_lost_their_values and row:
            warn_difference(
                f"Lightning {release.version} had a bug that sent the logger no values. In this run the logger gets "
                "them. Training is not affected."
            )
        row |= added
        if trainer.on_gpu and trainer.log_gpu_memory:
            row.update(get_memory_profile("all" if trainer.log_gpu_memory is True else trainer.log_gpu_memory))
        scalars = trainer.metrics_to_scalars(row)
        if release.written_row_holds != "logged_values":
            logged = trainer._metric_store.logged
            logged.update({name: scalars[name] for name in scalars.keys() & logged.keys()})
        if trainer.experiment is not None:
            trainer.experiment.log(scalars, global_step=step)
            trainer.experiment.save()
        if (logger := self.held) is not None:
            if release.has_agg_and_log_metrics and hasattr(logger, "agg_and_log_metrics"):
                logger.agg_and_log_metrics(scalars, step=step)
            else:
                logger.log_metrics(scalars, step)  # by position, as 0.6 renamed the parameter
            # Where TensorBoard has a queue, waiting for it after each row would stall the fit on a slow disk.
            is_recent = type(logger) is TensorBoardLogger and time.monotonic() - self._saved_at < 1
            if is_recent:
                LightningLoggerBase.save(logger)
            else:
                logger.save()
                self._saved_at = time.monotonic()

    def log_last_row(self) -> None:
        """Write the row that a logger still holds for averaging, as a fit or an evaluation ends."""
        trainer, held = self._trainer, self.held
        for logger in [held, *trainer.loggers] if isinstance(held, LoggerCollection) else [held]:
            # Those releases did not finalize a logger after a test.
            if any(getattr(logger, "_metrics_to_agg", ())) and (trainer.testing or not _closes_itself(logger)):
                warn_difference(
                    f"Lightning {self._release.version} never wrote the last step's metrics to a "
                    f"{type(logger).__name__}. This run writes them, so your curves have one more point. Training is "
                    "not affected."
                )
                logger._finalize_agg_metrics()


def _closes_itself(logger: Any) -> bool:
    """Whether the user's `finalize` calls the `close` that writes the last row."""
    kind = type(logger)
    called = getattr(getattr(inspect.unwrap(kind.finalize), "__code__", None), "co_names", ())
    return "close" in called and kind.close is LightningLoggerBase.close
