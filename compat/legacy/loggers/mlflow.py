"""MLflow, with the old arguments and defaults, on top of Lightning 2's logger."""

from __future__ import annotations

import os
from typing import Any, cast
from urllib.parse import urlparse

from lightning.pytorch import loggers as modern
from lightning.pytorch.utilities import rank_zero_only

from compat.launch.local_clients import are_served
from compat.legacy.loggers.base import LightningLoggerBase, Metrics
from compat.legacy.loggers.clients import naming_local_loggers, require_client
from compat.legacy.loggers.params import as_dict, plain_number
from compat.legacy.signatures import named_arguments
from compat.legacy.utilities.distributed import current_rank
from compat.releases import active_release


class MLFlowLogger(modern.MLFlowLogger, LightningLoggerBase):
    """Logs to an MLflow run, at `tracking_uri` or else in the folder `save_dir`.

    Further keywords, such as `run_name`, go to Lightning 2's logger.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        require_client("MLFlowLogger", "mlflow", "mlflow-skinny")
        import mlflow

        self._release = release = active_release()
        given = named_arguments("MLFlowLogger", release.mlflow_parameters, args, kwargs)
        if release.mlflow_reads_uri_variable:
            given.setdefault("tracking_uri", os.environ.get("MLFLOW_TRACKING_URI"))
        tracking_uri, tags, save_dir = (given.pop(name, None) for name in ("tracking_uri", "tags", "save_dir"))
        self.experiment_name = given.setdefault("experiment_name", release.default_logger_name)
        if not tracking_uri and not save_dir and release.mlflow_follows_global_uri:
            tracking_uri = mlflow.get_tracking_uri() if mlflow.is_tracking_uri_set() else None
        if urlparse(os.fspath(tracking_uri or "")).scheme in ("", "file"):
            os.environ.setdefault("MLFLOW_ALLOW_FILE_STORE", "true")  # today's MLflow makes folders an opt-in
        super().__init__(
            tracking_uri=os.fspath(tracking_uri) if tracking_uri else None,
            tags=None if tags is None else {name: str(value) for name, value in tags.items()},
            save_dir=os.fspath(save_dir or "./mlruns"),
            **given,
        )
        if given.get("run_id") and are_served() and not current_rank():
            cast(Any, self._mlflow_client)._go_on_with(given["run_id"])

    @property
    def experiment(self) -> Any:
        with naming_local_loggers():
            return super().experiment

    @property
    def name(self) -> str | None:
        return super().name if self._release.mlflow_name_is_id else self.experiment_name

    @rank_zero_only
    def log_hyperparams(self, params: Any) -> None:
        super().log_hyperparams(self._flatten_dict(as_dict(self._convert_params(params))))

    @rank_zero_only
    def log_metrics(self, metrics: Metrics, step: int | None = None, step_num: int | None = None) -> None:
        numbers = {name: plain_number(value) for name, value in self._flatten_dict(metrics).items()}
        super().log_metrics(numbers, step if step_num is None else step_num)

    def save(self) -> None:
        LightningLoggerBase.save(self)

    @rank_zero_only
    def finalize(self, status: str = "FINISHED") -> None:
        LightningLoggerBase.finalize(self, status)
        super().finalize(status)
