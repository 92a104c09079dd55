"""The logger that writes metrics.csv and hparams.yaml."""

from __future__ import annotations

import os
from typing import Any

from lightning.pytorch.utilities import rank_zero_only

from compat.diagnostics import warn_difference
from compat.io.files import PathLike
from compat.legacy.hparams_files import save_hparams_to_yaml
from compat.legacy.loggers.base import Metrics, rank_zero_experiment
from compat.legacy.loggers.metrics_file import MetricsFile
from compat.legacy.loggers.params import as_dict, plain_number
from compat.legacy.loggers.run_folder import DEFAULT_NAME, FolderLogger, HparamsFile


class ExperimentWriter:
    """The two files of one run, in the folder `log_dir`."""

    NAME_HPARAMS_FILE = "hparams.yaml"
    NAME_METRICS_FILE = "metrics.csv"

    def __init__(self, log_dir: PathLike) -> None:
        self.log_dir = log_dir
        self.hparams: dict[str, Any] = {}
        self.metrics: list[dict[str, Any]] = []
        self.metrics_file_path = os.path.join(log_dir, self.NAME_METRICS_FILE)
        self._metrics_file = MetricsFile(self.metrics_file_path)
        self._hparams_file = HparamsFile(save_hparams_to_yaml)
        if os.path.isfile(self.metrics_file_path):
            warn_difference(
                f"{self.metrics_file_path} holds an earlier run, which the old CSVLogger overwrote. This run appends "
                "its rows instead. To keep the runs apart, give the logger another `version`."
            )
        os.makedirs(log_dir, exist_ok=True)

    def log_hparams(self, params: Any) -> None:
        self.hparams.update(as_dict(params))

    def log_metrics(self, metrics_dict: Metrics, step: int | None = None) -> None:
        row = {name: plain_number(value) for name, value in metrics_dict.items()}
        row["step"] = len(self.metrics) if step is None else plain_number(step)
        self.metrics.append(row)
        self._metrics_file.add(row)

    def save(self) -> None:
        self._hparams_file.update(os.path.join(self.log_dir, self.NAME_HPARAMS_FILE), self.hparams)
        self._metrics_file.flush()


class CSVLogger(FolderLogger):
    """Writes metrics and hyperparameters to `save_dir/name/version_N`."""

    def __init__(
        self,
        save_dir: PathLike,
        name: str | None = DEFAULT_NAME,
        version: int | str | None = None,
        prefix: str = "",
        flush_logs_every_n_steps: int = 100,
    ) -> None:
        super().__init__(save_dir, name, version, prefix)
        self._flush_logs_every_n_steps = flush_logs_every_n_steps

    @property
    @rank_zero_experiment
    def experiment(self) -> Any:
        """The `ExperimentWriter`."""
        if self._experiment is None:
            self._experiment = ExperimentWriter(self.log_dir)
        return self._experiment

    @rank_zero_only
    def log_hyperparams(self, params: Any) -> None:
        self.experiment.log_hparams(self._convert_params(params))

    @rank_zero_only
    def log_metrics(self, metrics: Metrics, step: int | None = None, step_num: int | None = None) -> None:
        self.experiment.log_metrics(self._add_prefix(metrics), step if step_num is None else step_num)
        if step is not None and (step + 1) % self._flush_logs_every_n_steps == 0:
            self.experiment.save()

    @rank_zero_only
    def save(self) -> None:
        super().save()
        self.experiment.save()
