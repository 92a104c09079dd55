"""The default logger from 0.6.0 on."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

import torch
from lightning.pytorch.utilities import rank_zero_only

from compat.io.files import PathLike
from compat.io.paths import is_url
from compat.legacy.hparams_files import save_hparams_to_tags_csv, save_hparams_to_yaml
from compat.legacy.loggers import events, storage
from compat.legacy.loggers.base import Metrics, rank_zero_experiment
from compat.legacy.loggers.params import as_dict, plain_number
from compat.legacy.loggers.run_folder import DEFAULT_NAME, FolderLogger, HparamsFile
from compat.loop.descriptors import forwarded


class TensorBoardLogger(FolderLogger, events.GraphLogger):
    """Writes events and hyperparameters to `save_dir/name/version_N`.

    `log_graph` and `default_hp_metric` default to what the release did. Further keywords go to `SummaryWriter`.
    """

    NAME_HPARAMS_FILE = "hparams.yaml"
    NAME_CSV_TAGS = "meta_tags.csv"

    sub_dir = forwarded("_sub_dir")

    def __init__(
        self,
        save_dir: PathLike,
        name: str | None = DEFAULT_NAME,
        version: int | str | None = None,
        log_graph: bool | None = None,
        default_hp_metric: bool | None = None,
        prefix: str = "",
        sub_dir: PathLike | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(save_dir, name, version, prefix)
        self.update_agg_funcs(kwargs.pop("agg_key_funcs", None), kwargs.pop("agg_default_func", None))
        self._sub_dir = sub_dir
        defaults = self._release.signatures["TensorBoardLogger"].defaults
        self._take_graph_option(log_graph)
        self._default_hp_metric = defaults["default_hp_metric"] if default_hp_metric is None else default_hp_metric
        self._kwargs = self.kwargs = kwargs
        self.hparams: dict[str, Any] = {}
        self.tags: dict[str, Any] = {}
        self._hparams_file = HparamsFile(
            save_hparams_to_tags_csv if self._release.tensorboard_writes_meta_tags else save_hparams_to_yaml,
            keeps_earlier_file=self._release.keeps_earlier_hparams_file,
        )

    @property
    def log_dir(self) -> str:
        return self._expanded(super().log_dir if self.sub_dir is None else os.path.join(super().log_dir, self.sub_dir))

    def _get_next_version(self) -> int:
        return storage.next_version(self._expanded(os.fspath(self.root_dir)))

    def _expanded(self, folder: str) -> str:
        return os.path.expanduser(os.path.expandvars(folder)) if self._release.expands_log_dir else folder

    @property
    @rank_zero_experiment
    def experiment(self) -> Any:
        """The `SummaryWriter`."""
        if self._experiment is None:
            from compat.legacy.loggers import event_file  # slow to import, and many runs log elsewhere

            self._experiment = event_file.writer_for(self.log_dir, self._kwargs)
            storage.at_exit(self._experiment.close)  # a thread would die with events still queued
        return self._experiment

    @experiment.setter
    def experiment(self, writer: Any) -> None:
        self._experiment = writer

    @rank_zero_only
    def log_hyperparams(self, params: Any, metrics: Any = None) -> None:
        """Record `params`. `metrics` are those that TensorBoard's table of runs shows beside them."""
        params = as_dict(self._convert_params(params))
        flat = self._sanitize_params(self._flatten_dict(params))
        self.hparams.update(params)
        self.tags.update(flat if self._release.meta_tags_are_flattened else params)
        if metrics is None:
            metrics = {"hp_metric": -1} if self._default_hp_metric else {}
        elif not isinstance(metrics, Mapping):
            metrics = {"hp_metric": metrics}
        if metrics:
            self.log_metrics(metrics, 0)
        if metrics or not self._release.hparams_summary_needs_metrics:
            self._add_summary(flat, metrics)

    @rank_zero_only
    def log_metrics(self, metrics: Metrics, step: int | None = None, step_num: int | None = None) -> None:
        writer = self.experiment
        for name, value in self._add_prefix(metrics).items():
            events.add_metric(writer, name, value, step if step_num is None else step_num)

    @rank_zero_only
    def save(self) -> None:
        super().save()
        folder = self.log_dir
        if self._release.tensorboard_writes_meta_tags:
            self._hparams_file.update(os.path.join(folder, self.NAME_CSV_TAGS), self.tags)
        else:
            self._hparams_file.update(os.path.join(folder, self.NAME_HPARAMS_FILE), self.hparams)
        if self._experiment is not None and not is_url(folder):  # there, each flush is an upload
            self._experiment.flush()

    @rank_zero_only
    def finalize(self, status: str) -> None:
        super().finalize(status)
        self.experiment.flush()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_experiment": None}

    def _add_summary(self, params: Mapping[str, Any], metrics: Metrics) -> None:
        # `add_hparams` would put it in a run of its own, away from the curves.
        from torch.utils.tensorboard.summary import hparams

        numbers = {name: plain_number(value) for name, value in params.items()}
        cells = {name: str(value) if torch.is_tensor(value) else value for name, value in numbers.items()}
        for summary in hparams(cells, dict(metrics)):
            self.experiment._get_file_writer().add_summary(summary)
