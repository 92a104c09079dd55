"""The loggers whose services have since replaced their clients. They are served under `--local-loggers` alone."""

from __future__ import annotations

import os
from typing import Any, ClassVar

from lightning.pytorch.utilities import rank_zero_only
from torch.nn import Module

from compat.errors import MisconfigurationException
from compat.launch.client_errors import WAY_OUT
from compat.launch.local_clients import are_served
from compat.legacy.loggers.base import LightningLoggerBase, Metrics, rank_zero_experiment
from compat.legacy.loggers.local import clearml, comet, neptune
from compat.legacy.loggers.local.folder import new_id
from compat.legacy.loggers.params import as_dict
from compat.legacy.signatures import named_arguments
from compat.releases import active_release

__all__ = ["CometLogger", "NeptuneLogger", "TrainsLogger"]


class LocalOnlyLogger(LightningLoggerBase):
    """Importable without the option, since scripts import loggers that they use only behind a flag."""

    _service: str
    _way_to_service = "subclass LightningLoggerBase and pass log_metrics and log_hyperparams on to today's client"

    def __init__(self, agg_key_funcs: Any = None, agg_default_func: Any = None) -> None:
        if not are_served():
            raise MisconfigurationException(
                f"{type(self).__name__} was written for an old {self._service} client, and cannot reach the service. "
                f"{WAY_OUT} To log to {self._service}, {self._way_to_service}."
            )
        super().__init__(agg_key_funcs, agg_default_func)
        self._release = active_release()


class CometLogger(LocalOnlyLogger):
    _service = "Comet"

    def __init__(
        self,
        api_key: str | None = None,
        save_dir: str | None = None,
        *args: Any,
        project_name: str | None = None,
        rest_api_key: str | None = None,
        experiment_name: str | None = None,
        experiment_key: str | None = None,
        offline: bool = False,
        prefix: str = "",
        **kwargs: Any,
    ) -> None:
        super().__init__(kwargs.get("agg_key_funcs"), kwargs.get("agg_default_func"))
        given = named_arguments("After `save_dir`, CometLogger", self._release.comet_parameters[2:], args, kwargs)
        self._save_dir = save_dir
        self.save_dir = save_dir if api_key is None or self._release.comet_keeps_save_dir_online else None
        self.mode = "offline" if api_key is None or given.get("offline", offline) else "online"
        self._prefix = given.get("prefix", prefix)
        self._project_name = given.get("project_name", project_name)
        self._experiment_name = given.get("experiment_name", experiment_name)
        experiment_key = given.get("experiment_key", experiment_key)
        self._experiment_key = experiment_key or os.environ.get("COMET_EXPERIMENT_KEY") or new_id()
        self._workspace = given.get("workspace")
        self._experiment: comet.Experiment | None = None

    @property
    @rank_zero_experiment
    def experiment(self) -> Any:
        if self._experiment is None:
            self._experiment = comet.Experiment(
                None, self._project_name, self._workspace, experiment_key=self.version, offline_directory=self._save_dir
            )
            if self._experiment_name:
                self._experiment.set_name(self._experiment_name)
        return self._experiment

    @property
    def name(self) -> str:
        """The project."""
        return self._project_name or os.environ.get("COMET_PROJECT_NAME") or self._release.comet_default_project

    @name.setter
    def name(self, value: str) -> None:
        self.experiment.set_name(value)

    @property
    def version(self) -> str:
        return self._experiment_key

    @rank_zero_only
    def log_hyperparams(self, params: Any) -> None:
        self.experiment.log_parameters(self._flatten_dict(as_dict(params)))

    @rank_zero_only
    def log_metrics(self, metrics: Metrics, step: int | None = None, step_num: int | None = None) -> None:
        values = self._add_prefix({name: value for name, value in metrics.items() if name != "epoch"})
        self.experiment.log_metrics(values, step=step if step_num is None else step_num, epoch=metrics.get("epoch"))

    def log_graph(self, model: Module, input_array: Any = None) -> None:
        if self._experiment is not None:
            self._experiment.set_model_graph(model)

    def reset_experiment(self) -> None:
        """What is logged afterwards goes to the same folder."""

    @rank_zero_only
    def finalize(self, status: str = "success") -> None:
        super().finalize(status)
        if self._experiment is not None:
            self._experiment.end()


class NeptuneLogger(LocalOnlyLogger):
    """Up to 1.4."""

    _service = "Neptune"

    def __init__(
        self,
        api_key: str | None = None,
        project_name: str | None = None,
        *args: Any,
        close_after_fit: bool = True,
        offline_mode: bool = False,
        experiment_name: str | None = None,
        experiment_id: str | None = None,
        prefix: str = "",
        **kwargs: Any,
    ) -> None:
        super().__init__()
        further = self._release.neptune_parameters[2:]
        given = named_arguments("After `project_name`, NeptuneLogger", further, args, kwargs)
        self.project_name = project_name
        self.close_after_fit = given.pop("close_after_fit", close_after_fit)
        self.offline_mode = given.pop("offline_mode", offline_mode)
        self.experiment_name = given.pop("experiment_name", experiment_name)
        self.experiment_id = given.pop("experiment_id", experiment_id)
        self._prefix = given.pop("prefix", prefix)
        self._kwargs = given
        self._experiment: neptune.Experiment | None = None
        if self._release.neptune_starts_at_once:
            _ = self.experiment

    @property
    @rank_zero_experiment
    def experiment(self) -> Any:
        if self._experiment is None:
            options = {"id": self.experiment_id, "name": self.experiment_name, **self._kwargs}
            self._experiment = neptune.Experiment(self.project_name, **options)
            self.experiment_id = self._experiment.id
        return self._experiment

    @property
    def name(self) -> str:
        return "offline-name" if self.offline_mode else self.experiment_name or "Untitled"

    @property
    def version(self) -> str | None:
        return "offline-id-1234" if self.offline_mode else self.experiment_id

    @rank_zero_only
    def log_hyperparams(self, params: Any) -> None:
        self.experiment._folder.add_hparams(self._flatten_dict(as_dict(params)))

    @rank_zero_only
    def log_metrics(self, metrics: Metrics, step: int | None = None) -> None:
        for name, value in self._add_prefix(metrics).items():
            self.log_metric(name, value, step if self._release.neptune_takes_steps else None)

    @rank_zero_only
    def log_metric(self, metric_name: str, metric_value: Any, step: int | None = None) -> None:
        self.experiment.log_metric(metric_name, *_point(step, metric_value))

    @rank_zero_only
    def log_text(self, log_name: str, text: str, step: int | None = None) -> None:
        self.experiment.log_text(log_name, *_point(step, text))

    @rank_zero_only
    def log_image(self, log_name: str, image: Any, step: int | None = None) -> None:
        self.experiment.log_image(log_name, *_point(step, image))

    def log_artifact(self, artifact: Any, destination: str | None = None) -> None:
        self.experiment.log_artifact(artifact, destination)

    def set_property(self, key: str, value: Any) -> None:
        self.experiment.set_property(key, value)

    def append_tags(self, tags: Any) -> None:
        self.experiment.append_tags(tags)

    def finalize(self, status: str = "success") -> None:
        super().finalize(status)
        if self.close_after_fit:
            self.experiment.stop()


def _point(step: int | None, value: Any) -> tuple[Any, ...]:
    return (value,) if step is None else (step, value)


class TrainsLogger(LocalOnlyLogger):
    _service = "Trains"
    _way_to_service = "call clearml.Task.init() and use TensorBoardLogger: ClearML, which Trains became, records that"
    _bypass: ClassVar[bool] = False

    def __init__(self, project_name: str | None = None, task_name: str | None = None, *args: Any, **kwargs: Any):
        super().__init__()
        self.experiment = self._trains = clearml.Task.init(project_name, task_name)
        self.name = "" if self._bypass else self._trains.name
        self.id = self.version = "" if self._bypass else self._trains.id

    @classmethod
    def set_credentials(cls, *args: Any, **kwargs: Any) -> None:
        """No server is reached."""

    @classmethod
    def set_bypass_mode(cls, bypass: bool) -> None:
        cls._bypass = bypass

    @classmethod
    def bypass_mode(cls) -> bool:
        return cls._bypass

    @rank_zero_only
    def log_hyperparams(self, params: Any) -> None:
        self._trains.connect(params)

    @rank_zero_only
    def log_metrics(self, metrics: Metrics, step: int | None = None) -> None:
        for name, value in metrics.items():
            self.log_metric(name, name, value, step)

    @rank_zero_only
    def log_metric(self, title: str, series: str, value: Any, step: int | None = None) -> None:
        self._trains.logger.report_scalar(title, series, value, step or self._trains.get_last_iteration())

    @rank_zero_only
    def log_text(self, text: str) -> None:
        self._trains.logger.report_text(text)

    @rank_zero_only
    def log_image(self, title: str, series: str, image: Any, step: int | None = None) -> None:
        self._trains.logger.report_image(title, series, step or self._trains.get_last_iteration(), image=image)

    @rank_zero_only
    def log_artifact(self, name: str, artifact: Any, metadata: Any = None, delete_after_upload: bool = False) -> None:
        self._trains.upload_artifact(name, artifact, metadata)

    def finalize(self, status: str = "success") -> None:
        super().finalize(status)
        self._trains.close()
