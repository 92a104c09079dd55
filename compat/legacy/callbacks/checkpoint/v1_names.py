"""Where a checkpoint of 1.1 or later goes, and what it is called."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import torch

from compat.io.files import PathLike
from compat.legacy.callbacks.checkpoint.paths import default_folder, fill, first_free_path, run_folder
from compat.legacy.callbacks.overrides import call, overridable
from compat.legacy.utilities.cloud_io import get_filesystem
from compat.releases import active_release

if TYPE_CHECKING:
    from compat.legacy.trainer import Trainer

Metrics = Mapping[str, Any]


class _FirstVersion:
    def __get__(self, instance: object, owner: type | None = None) -> int:
        return active_release().first_file_version


class CheckpointNames:
    """The part of `ModelCheckpoint` that names its files."""

    CHECKPOINT_JOIN_CHAR = "-"
    CHECKPOINT_NAME_LAST = "last"
    FILE_EXTENSION = ".ckpt"
    STARTING_VERSION = _FirstVersion()

    dirpath: str | None
    filename: str | None
    prefix: str
    auto_insert_metric_name: bool
    last_model_path: str

    def _folder_for(self, trainer: Trainer) -> str:
        if self.dirpath is not None:
            return os.fspath(self.dirpath)
        if trainer.weights_save_path != trainer.default_root_dir and not active_release().weights_path_holds_runs:
            return os.path.join(trainer.weights_save_path, "checkpoints")
        if trainer.loggers and active_release().folder_follows_first_logger:
            first = trainer.loggers[0]
            return run_folder(first.save_dir or trainer.default_root_dir, first)
        return default_folder(trainer)

    @overridable
    def _monitor_candidates(
        self, trainer: Trainer, epoch: int | None = None, step: int | None = None
    ) -> dict[str, Any]:
        metrics = dict(trainer.callback_metrics)
        if active_release().checkpoint_reads_logger_and_bar:
            metrics = {**trainer.logged_metrics, **metrics, **trainer.progress_bar_metrics}
        counters = {
            "epoch": trainer.current_epoch if epoch is None else epoch,
            "step": trainer.global_step if step is None else step,
        }
        if active_release().checkpoint_reads_logged_counters:
            return metrics | {name: torch.as_tensor(metrics.get(name, own)).int() for name, own in counters.items()}
        return metrics | counters

    @classmethod
    @overridable
    def _format_checkpoint_name(
        cls,
        filename: str | None,
        metrics: Metrics,
        prefix: str = "",
        auto_insert_metric_name: bool = True,
        epoch: int | None = None,
        step: int | None = None,
    ) -> str:
        values = metrics if epoch is None else {**metrics, "epoch": epoch, "step": step}
        template = filename or f"{{epoch}}{cls.CHECKPOINT_JOIN_CHAR}{{step}}"
        name = fill(template, values, labelled=auto_insert_metric_name)
        return f"{prefix}{cls.CHECKPOINT_JOIN_CHAR}{name}" if prefix else name

    @overridable
    def format_checkpoint_name(
        self,
        metrics: Metrics,
        filename: str | None = None,
        ver: int | None = None,
        epoch: int | None = None,
        step: int | None = None,
    ) -> str:
        metrics = metrics if epoch is None else {**metrics, "epoch": epoch, "step": step}
        return self._path_of(filename or self.filename, metrics, ver)

    def _path_of(self, template: str | None, metrics: Metrics, version: int | None = None) -> str:
        options = {"auto_insert_metric_name": self.auto_insert_metric_name} | _counters(metrics)
        if self.prefix:
            options["prefix"] = self.prefix
        name = call(self, "_format_checkpoint_name", filename=template, metrics=metrics, **options)
        suffix = "" if version is None else f"{self.CHECKPOINT_JOIN_CHAR}v{version}"
        return os.path.join(self.dirpath or "", f"{name}{suffix}{self.FILE_EXTENSION}")

    @overridable
    def _get_metric_interpolated_filepath_name(
        self, monitor_candidates: Metrics, trainer: Trainer, del_filepath: str | None = None
    ) -> str:
        """The first version of the name that no file has, unless that file is about to go."""
        known = {"metrics": monitor_candidates} | _counters(monitor_candidates)
        return self._free_path(
            lambda **ver: call(self, "format_checkpoint_name", **known, **ver), trainer, del_filepath
        )

    def _last_path(self, metrics: Metrics, trainer: Trainer) -> str:
        def name(**ver: int) -> str:
            if "filename" not in active_release().monitor_methods["format_checkpoint_name"].parameters:
                return self._path_of(self.CHECKPOINT_NAME_LAST, metrics)
            return call(self, "format_checkpoint_name", metrics=metrics, filename=self.CHECKPOINT_NAME_LAST, **ver)

        return (
            self._free_path(name, trainer, self.last_model_path) if active_release().last_file_is_versioned else name()
        )

    def _free_path(self, name: Callable[..., str], trainer: Trainer, replaceable: str | None) -> str:
        return first_free_path(
            name, self.STARTING_VERSION, lambda path: self.file_exists(path, trainer) and path != replaceable
        )

    def file_exists(self, filepath: PathLike, trainer: Trainer) -> bool:
        return bool(trainer.strategy.broadcast(get_filesystem(os.fspath(filepath)).exists(filepath)))

    def _find_last_checkpoints(self, trainer: Trainer) -> set[str]:
        folder = self._folder_for(trainer)
        storage = get_filesystem(folder)
        names = map(os.path.basename, storage.ls(folder, detail=False) if storage.exists(folder) else ())
        return {os.path.join(folder, name) for name in names if self.CHECKPOINT_NAME_LAST in name}


def _counters(metrics: Metrics) -> dict[str, Any]:
    """Up to 1.2 these were arguments of their own."""
    return {name: metrics.get(name, 0) for name in ("epoch", "step")}
