"""The Trainer's metrics: what callbacks, the bar and the logger are given."""

from __future__ import annotations

import inspect
import math
import time
from collections.abc import Iterable, Mapping
from typing import Any

from compat.core.dict_result import ProcessedOutput, split_output
from compat.core.distributed import reduce_distributed_output
from compat.diagnostics import codes, warn_deprecated, warn_difference
from compat.legacy.loggers.base import LightningLoggerBase, LoggerCollection
from compat.legacy.loggers.tensorboard import TensorBoardLogger
from compat.legacy.renamed import also_named
from compat.legacy.trainer.hardware import Hardware
from compat.legacy.utilities.memory import get_memory_profile
from compat.loop.hooks.dispatch import defines
from compat.loop.metrics.store import Board, as_scalars
from compat.loop.state import TrainerState
from compat.releases import Release


class Reporting(Hardware, TrainerState):
    _release: Release
    _board: Board
    _given_arguments: frozenset[str]
    _module: Any
    experiment: Any
    default_root_dir: str
    log_gpu_memory: str | bool | None

    _saved_at = -math.inf

    tqdm_metrics = also_named("progress_bar_metrics")
    training_tqdm_dict = also_named("progress_bar_dict")
    tng_tqdm_dic = also_named("progress_bar_dict")

    @property
    def _all_loggers(self) -> Any:
        """One logger, a collection, or None."""
        return vars(self)["logger"]

    @property
    def logger(self) -> Any:
        held = vars(self)["logger"]
        is_split = isinstance(held, LoggerCollection) and self._release.trainer_shows_first_logger
        return next(iter(held), None) if is_split else held

    @logger.setter
    def logger(self, logger: Any) -> None:
        vars(self)["logger"] = logger

    @property
    def loggers(self) -> list[Any]:
        held = self._all_loggers
        return held._logger_iterable if isinstance(held, LoggerCollection) else [] if held is None else [held]

    @loggers.setter
    def loggers(self, loggers: Iterable[Any] | None) -> None:
        self.configure_logger(list(loggers or ()) or None)

    def configure_logger(self, logger: Any) -> None:
        if logger is True:
            kind: Any = TensorBoardLogger
            if self._release.default_logger == "test_tube":
                from compat.legacy.loggers.test_tube import TestTubeLogger as kind  # slow to import
            logger = kind(save_dir=self.default_root_dir, name="lightning_logs", version=self.slurm_job_id)
        elif isinstance(logger, Iterable):
            several = list(logger)
            is_plain = len(several) < 2 and self._release.lone_logger_is_unwrapped
            logger = next(iter(several), None) if is_plain else LoggerCollection(several)
        self.logger = None if logger is False else logger

    @property
    def callback_metrics(self) -> dict[str, Any]:
        return self._board.callback_metrics()

    @callback_metrics.setter
    def callback_metrics(self, metrics: dict[str, Any]) -> None:
        self._board.callback = metrics

    @property
    def progress_bar_metrics(self) -> dict[str, Any]:
        return self._board.bar_metrics()

    @progress_bar_metrics.setter
    def progress_bar_metrics(self, metrics: dict[str, Any]) -> None:
        self._board.bar = metrics

    @property
    def logged_metrics(self) -> dict[str, Any]:
        return self._board.logged_metrics()

    @property
    def running_loss(self) -> Any:
        losses = self._board.running_loss
        return [float(loss) for loss in losses.values()] if self._release.running_loss_is_a_list else losses

    @property
    def avg_loss(self) -> float:
        mean = self._board.running_loss.mean()
        if mean is None:
            return 0.0 if self._release.running_loss_is_a_list else math.nan
        return float(mean)

    @property
    def progress_bar_dict(self) -> dict[str, Any]:
        has_old_name = defines(self._module, "get_tqdm_dict") and not defines(self._module, "get_progress_bar_dict")
        own = self._module.get_tqdm_dict() if has_old_name else self._module.get_progress_bar_dict()
        return {**own, **self.progress_bar_metrics}

    def _own_bar_entries(self) -> dict[str, Any]:
        version = getattr(self.experiment if self.logger is None else self.logger, "version", None)
        known = {
            "epoch": str(self.current_epoch),
            "batch": str(self.batch_idx),
            "split": None if self.truncated_bptt_steps is None else self.split_idx,
            "version": version[-4:] if isinstance(version, str) and self._release.bar_shortens_version else version,
        }
        entries = {name: known[meaning] for name, meaning in self._release.bar_entries if known[meaning] is not None}
        return {self._release.bar_loss_name: format(self.avg_loss, self._release.bar_loss_format), **entries}

    def add_progress_bar_metrics(self, metrics: Mapping[str, Any]) -> None:
        self._board.bar.update(metrics)

    def add_tqdm_metrics(self, metrics: Mapping[str, Any]) -> None:
        self.add_progress_bar_metrics(metrics)

    def metrics_to_scalars(self, metrics: Mapping[str, Any]) -> dict[str, Any]:
        return as_scalars(metrics)

    def log_metrics(self, metrics: dict[str, Any], grad_norm_dic: dict[str, Any], step: int | None = None) -> None:
        release, habits, row = self._release, self._release, {**metrics, **grad_norm_dic}
        added = {}
        if step is None and release.step_entry_sets_x and "step" in row:
            step = as_scalars({"step": row.pop("step")})["step"]
        elif step is None:
            step = self.windows_done
            is_taken = release.rows_hold_the_bar or (release.logged_epoch_wins and "epoch" in row)
            added = {"epoch": self.current_epoch} if habits.rows_have_epoch and not is_taken else {}
        has_logger = self.logger is not None or self.experiment is not None
        if habits.remembers_last_row_only:
            self._board.logged = {}
        if has_logger or not release.logs_by_hook:
            self._board.logged.update(row | added if habits.remembers_added_epoch else row)
        if not (has_logger and self.is_global_zero):
            return
        if habits.rows_lost_their_values and row:
            warn_difference(f"Release {release.version} gave the logger empty rows. Here it gets the values.")
        row |= added
        if self.on_gpu and self.log_gpu_memory:
            row.update(get_memory_profile("all" if self.log_gpu_memory is True else self.log_gpu_memory))
        scalars = self.metrics_to_scalars(row)
        if self.experiment is not None:
            self.experiment.log(scalars, global_step=step)
            self.experiment.save()
        if (logger := self._all_loggers) is not None:
            if release.loggers_aggregate and hasattr(logger, "agg_and_log_metrics"):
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

    def _flush_loggers(self) -> None:
        self._all_loggers.save()

    def _log_last_row(self) -> None:
        """Write the row that a logger still holds for averaging, as a fit or an evaluation ends."""
        held = self._all_loggers
        for logger in [held, *self.loggers] if isinstance(held, LoggerCollection) else [held]:
            # Those releases did not finalize a logger after a test.
            if any(getattr(logger, "_metrics_to_agg", ())) and (self.testing or not _closes_itself(logger)):
                warn_difference(
                    f"Release {self._release.version} did not write a run's last row to a {type(logger).__name__}. "
                    "Here it is written."
                )
                logger._finalize_agg_metrics()

    # Forks of the old loop call these three.

    def process_output(self, output: Any, train: bool = False) -> ProcessedOutput:
        warn_deprecated(codes.TRAINER_PROCESSING, "process_output")
        return self._split(output, train)

    def process_dict_result(self, output: Any, train: bool = False) -> ProcessedOutput:
        warn_deprecated(codes.TRAINER_PROCESSING, "process_dict_result")
        return self._split(output, train)

    def reduce_distributed_output(self, output: Any, num_gpus: int) -> Any:
        warn_deprecated(codes.TRAINER_PROCESSING, "reduce_distributed_output")
        return reduce_distributed_output(output, num_gpus)

    def _split(self, output: Any, train: bool) -> ProcessedOutput:
        replicas = len(self._plan.devices) if train and (self.use_dp or self.use_ddp2) else 1
        return split_output(output, train, replicas, self._release.aliases, self._release.bar_key)


def _closes_itself(logger: Any) -> bool:
    """Whether the user's `finalize` calls the `close` that writes the last row."""
    kind = type(logger)
    called = getattr(getattr(inspect.unwrap(kind.finalize), "__code__", None), "co_names", ())
    return "close" in called and kind.close is LightningLoggerBase.close
