"""`ModelCheckpoint` up to 1.0."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from compat.diagnostics import warn_difference, warn_user
from compat.errors import MisconfigurationException, user_error
from compat.io.files import PathLike
from compat.legacy.callbacks import scores
from compat.legacy.callbacks.checkpoint.paths import CheckpointPaths, first_free_path
from compat.legacy.callbacks.checkpoint.ranking import RankingCheckpoint, warn_of_removed_arguments
from compat.legacy.signatures import as_released
from compat.legacy.utilities.cloud_io import get_filesystem
from compat.loop.descriptors import forwarded
from compat.loop.hooks.dispatch import drop_extra_args
from compat.releases import active_release

if TYPE_CHECKING:
    from compat.legacy.module import LightningModule
    from compat.legacy.trainer import Trainer


class ModelCheckpoint(CheckpointPaths, RankingCheckpoint):
    """Keeps the `save_top_k` checkpoints with the best `monitor`. It deletes no file but its own."""

    __module__ = "pytorch_lightning.callbacks.model_checkpoint"  # as checkpoints name it

    CHECKPOINT_STATE_BEST_SCORE = "checkpoint_callback_best_model_score"
    CHECKPOINT_STATE_BEST_PATH = "checkpoint_callback_best_model_path"

    best = forwarded("best_model_score")
    kth_best_model = forwarded("kth_best_model_path")

    @as_released("ModelCheckpoint")
    def __init__(
        self,
        filepath: PathLike | None = None,
        monitor: str | None = None,
        verbose: bool = False,
        save_last: bool | None = None,
        save_top_k: int | None = None,
        save_weights_only: bool = False,
        mode: str = "auto",
        period: int = 1,
        prefix: str = "",
        save_best_only: bool | None = None,
        dirpath: PathLike | None = None,
        filename: str | None = None,
    ) -> None:
        warn_of_removed_arguments(filepath=filepath, period=period != 1, prefix=prefix)
        if save_best_only is False and save_top_k == 1:
            save_top_k = -1
        self.monitor = monitor
        self.verbose = verbose
        self.save_last = save_last
        self.save_top_k = 1 if save_top_k is None and monitor is not None else save_top_k
        self.save_weights_only = save_weights_only
        self.period = period
        self.prefix = prefix
        self.mode = scores.resolve_mode(mode, monitor or "")
        self.save_function: Callable[..., Any] | None = None

        self._start_ranking()
        self.best_model_score = 0 if active_release().checkpoints_are_ranked else self.kth_value
        self.epochs_since_last_check = 0
        self.epoch_last_check: int | None = None
        self.last_global_step_saved = -1
        self._check_options()
        self._choose_folder(filepath, dirpath, filename)

    @property
    def save_best_only(self) -> bool:
        return self.save_top_k != -1

    def _check_options(self) -> None:
        self._check_top_k((None, -1, 0))
        if self.save_weights_only and not active_release().honours_weights_only:
            warn_user(
                f"Lightning {active_release().version} ignores save_weights_only, and so does this run. Each "
                "checkpoint also holds the optimizers and the rest of the training state."
            )
        if self.period < 1 and active_release().checkpoint_period_counts == "epoch_number":
            warn_user(
                f"With period={self.period}, Lightning {active_release().version} saves no checkpoint. Use period=1."
            )

    def _take_defaults(self, trainer: Trainer) -> None:
        """Take from `trainer` what was left open."""
        self.save_function = self.save_function or trainer.save_checkpoint
        self._take_default_folder(trainer)

    def _adopt_resumed_file(self, filepath: str) -> None:
        """In releases without ranking, treat the file that the run resumed from as its best until a better one is
        saved.
        """
        if not active_release().checkpoints_are_ranked and self.save_top_k == 1:
            self.best_k_models = {filepath: self.best_model_score}
            self.best_model_path = self.kth_best_model_path = filepath

    def on_pretrain_routine_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if active_release().checkpoint_names == "joined":
            self._take_defaults(trainer)

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._take_defaults(trainer)

    def on_epoch_end(self, *positional: Any, **named: Any) -> None:
        """Up to 0.6 the loop calls this with (epoch, logs)."""
        if active_release().monitor_calls == "keras":
            given = dict(zip(("epoch", "logs"), positional, strict=False), **named)
            if self._is_due(given["epoch"]):
                self._check_and_save(given["epoch"], given.get("logs") or {}, None, None)

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if active_release().checkpoint_names == "joined":
            self.save_checkpoint(trainer, pl_module)
        else:  # there was no such method yet, so a subclass's own `save_checkpoint` means something else
            ModelCheckpoint.save_checkpoint(self, trainer, pl_module)

    def save_checkpoint(self, trainer: Trainer, pl_module: LightningModule) -> None:
        """Save, if it is time to and the score is good enough."""
        release, metrics = active_release(), trainer.callback_metrics
        if release.monitors_follow_results:
            set_by_result = [name for name in ("checkpoint_on", "val_checkpoint_on") if metrics.get(name) is not None]
            self.monitor = set_by_result[-1] if set_by_result else self.monitor
        is_same_step = self.last_global_step_saved == trainer.global_step
        is_repeat = is_same_step and release.checkpoint_period_counts == "epoch_number"
        if trainer.running_sanity_check or is_repeat or not self._is_due(trainer.current_epoch):
            return
        self._take_defaults(trainer)
        self.last_global_step_saved = trainer.global_step
        if release.checkpoint_requires_monitor:
            self._choose_monitor(metrics)
            metrics = {**trainer.logged_metrics, **metrics, **trainer.progress_bar_metrics}
        self._check_and_save(trainer.current_epoch, metrics, trainer, pl_module)

    def _is_due(self, epoch: int) -> bool:
        rule = active_release().checkpoint_period_counts
        self.epochs_since_last_check += 1
        if rule == "checks":
            is_due = self.epochs_since_last_check >= self.period
        elif rule == "epochs_since":
            is_due = self.epoch_last_check is None or epoch - self.epoch_last_check >= self.period
        else:
            is_due = self.period >= 1 and (epoch + 1) % self.period == 0
        if is_due:
            self.epochs_since_last_check, self.epoch_last_check = 0, epoch
        return is_due and self.save_top_k != 0

    def _choose_monitor(self, metrics: Mapping[str, Any]) -> None:
        self.monitor = self.monitor or next((name for name in ("val_loss", "checkpoint_on") if name in metrics), None)
        if self.monitor is None:
            return
        self.save_top_k = 1 if self.save_top_k is None else self.save_top_k
        if metrics and self.monitor not in metrics:
            raise MisconfigurationException(self._missing_monitor_message(metrics))

    def _missing_monitor_message(self, metrics: Mapping[str, Any]) -> str:
        return (
            f"ModelCheckpoint watches `{self.monitor}`, which no step or epoch end has returned. "
            f"Return it, or set `monitor` to one of {sorted(metrics)}."
        )

    def _check_and_save(
        self, epoch: int, metrics: Mapping[str, Any], trainer: Trainer | None, pl_module: LightningModule | None
    ) -> None:
        release, named_by = active_release(), metrics
        if release.file_names_read_last_row:
            named_by = {} if trainer is None or trainer.logger is None else trainer.logged_metrics
        if self.save_last and release.last_file_comes_first:
            self._write_last(self._last_name(epoch, named_by), trainer, pl_module)
        filepath, value = self._next_name(epoch, named_by), self._monitor_value(metrics)

        if self.monitor is None or (self.save_top_k == -1 and not release.checkpoint_requires_monitor):
            self._saw_monitor = True
            if self.save_top_k == -1 or not self.save_last:
                self._announce("unranked", epoch, path=filepath)
                drop_extra_args(self._save_model, 3)(filepath, trainer, pl_module)
            if self.monitor is None:
                self._keep_only_latest(filepath)
        elif value is None:
            warn_user(f"{self._missing_monitor_message(metrics)} Nothing was saved.", RuntimeWarning)
        elif self.check_monitor_top_k(score := scores.as_score(self.monitor, value)):
            drop_extra_args(self._do_check_save, 5)(filepath, score, epoch, trainer, pl_module)
        else:
            self._announce("passed_over", epoch)

        if self.save_last and not release.last_file_comes_first:
            self._write_last(self._last_name(epoch, named_by), trainer, pl_module)

    def _write_last(self, filepath: str, trainer: Trainer | None, pl_module: LightningModule | None) -> None:
        earlier, self.last_model_path = self.last_model_path, filepath
        drop_extra_args(self._save_model, 3)(filepath, trainer, pl_module)
        if earlier and earlier != filepath:
            self._del_model(earlier)
        if self.monitor is None:
            self.best_model_path = filepath

    def _keep_only_latest(self, filepath: str) -> None:
        if not self.save_last:
            earlier, self.last_model_path = self.last_model_path, filepath
            self.best_model_path = filepath
            if earlier and earlier != filepath and self.save_top_k != -1:
                self._del_model(earlier)

    def check_monitor_top_k(self, current: scores.Score | None) -> bool:
        if current is None:
            return False
        if not active_release().checkpoints_are_ranked:
            return scores.is_better(self.mode, current, self.best_model_score)
        return self._is_in_top_k(current)

    def _do_check_save(
        self,
        filepath: str,
        current: scores.Score,
        epoch: int,
        trainer: Trainer | None = None,
        pl_module: LightningModule | None = None,
    ) -> None:
        """Rank and save a checkpoint that is good enough. The one that it pushes out goes only afterwards."""
        beaten, earlier = self._file_to_replace(), self.best_model_score
        self._warn_of_lost_files(filepath, epoch)
        is_nan = active_release().nan_is_the_worst_score and math.isnan(current)
        with self._ranking(filepath, scores.worst_score(self.mode) if is_nan else current):
            self._announce_kept(epoch, filepath, earlier=earlier)
            drop_extra_args(self._save_model, 3)(filepath, trainer, pl_module)
        if beaten is not None and beaten != filepath:
            self._del_model(beaten)

    def _warn_of_lost_files(self, filepath: str, epoch: int) -> None:
        """Warn if the release deleted, at this point, files that it was not meant to."""
        release, folder = active_release(), os.path.dirname(filepath)
        if release.kept_one_file_an_epoch and self.save_top_k == -1 and len(self.best_k_models) > epoch:
            warn_difference(
                f"With save_top_k=-1, Lightning {release.version} kept only as many checkpoints as there had been "
                "epochs, and deleted the worst. In this run all are kept."
            )
        if release.best_file_emptied_folder and (storage := get_filesystem(folder)).isdir(folder):
            names = {os.path.basename(path) for path in storage.ls(folder, detail=False)}
            replaced = {os.path.basename(path) for path in (filepath, *self.best_k_models)}
            if any(self.prefix in name for name in names - replaced):
                warn_difference(
                    f"With save_best_only, Lightning {release.version} deleted the other files in {folder}. In this "
                    "run they are kept."
                )

    def _save_model(
        self, filepath: str, trainer: Trainer | None = None, pl_module: LightningModule | None = None
    ) -> None:
        if self.save_function is None:
            raise user_error(ValueError("This ModelCheckpoint cannot save yet. Pass it to a Trainer first."))
        weights_only = self.save_weights_only and active_release().honours_weights_only
        drop_extra_args(self.save_function, 2)(filepath, weights_only)

    def _next_name(self, epoch: int, metrics: Mapping[str, Any]) -> str:
        path_of = partial(self.format_checkpoint_name, epoch, metrics)
        if not active_release().checkpoints_are_ranked:
            return path_of()
        return first_free_path(path_of, 0, lambda path: get_filesystem(path).exists(path))

    def on_save_checkpoint(self, trainer: Trainer, pl_module: LightningModule) -> dict[str, Any]:
        return {"best_model_score": self.best_model_score, "best_model_path": self.best_model_path}

    def on_load_checkpoint(self, checkpointed_state: Mapping[str, Any]) -> None:
        self.best_model_score = checkpointed_state["best_model_score"]
        self.best_model_path = checkpointed_state.get("best_model_path", self.best_model_path)
