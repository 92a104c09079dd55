"""`import mlflow`, whose functions act on the active run."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import partial
from types import SimpleNamespace
from typing import Any

from compat.diagnostics import warn_user
from compat.legacy.loggers.local import media, mlflow_client
from compat.legacy.loggers.local.base import nothing, refusing
from compat.legacy.loggers.local.folder import file_name
from compat.legacy.loggers.local.mlflow_client import Metric, MlflowClient

_OF_THE_RUN = """log_param log_artifact log_artifacts log_text log_dict log_table log_image log_figure set_tag
    set_tags"""
_OF_THE_CLIENT = "create_experiment get_experiment get_experiment_by_name get_run"
_QUERIES = "search_runs search_experiments list_experiments load_model download_artifacts register_model"

MLFLOW_PARENT_RUN_ID = "mlflow.parentRunId"
set_registry_uri = enable_system_metrics_logging = infer_signature = nothing
_experiment_id: str | None = None
_active: list[ActiveRun] = []


class MlflowException(Exception):
    pass


class ActiveRun:
    def __init__(self, client: MlflowClient, run_id: str) -> None:
        self._client = client
        run = client.get_run(run_id)
        self.info, self.data = run.info, run.data

    def __enter__(self) -> ActiveRun:
        return self

    def __exit__(self, kind: Any, *_: Any) -> None:
        end_run("FINISHED" if kind is None else "FAILED")


Run = ActiveRun


def set_experiment(experiment_name: str | None = None, experiment_id: str | None = None) -> SimpleNamespace:
    global _experiment_id
    _experiment_id = experiment_id or MlflowClient().create_experiment(experiment_name or "")
    (MlflowClient()._root / file_name(_experiment_id)).mkdir(parents=True, exist_ok=True)  # The id may be the author's.
    return MlflowClient().get_experiment(_experiment_id, experiment_name)


def start_run(
    run_id: Any = None,
    experiment_id: Any = None,
    run_name: Any = None,
    nested: bool = False,
    tags: Any = None,
    **options: Any,
) -> ActiveRun:
    client = MlflowClient()
    if run_id := run_id or os.environ.pop("MLFLOW_RUN_ID", None):
        client._go_on_with(run_id)
        client.set_tags(run_id, tags or {})
    else:
        parent = {MLFLOW_PARENT_RUN_ID: _active[-1].info.run_id} if _active else {}
        run = client.create_run(experiment_id or _experiment_id or "0", tags=parent | (tags or {}), run_name=run_name)
        run_id = run.info.run_id
    client._folder(run_id).keep_options("start_run", run_id, **options)
    _active.append(ActiveRun(client, run_id))
    return _active[-1]


def active_run() -> ActiveRun | None:
    return _active[-1] if _active else None


def end_run(status: str = "FINISHED") -> None:
    if _active:
        _call("set_terminated", status)
        _active.pop()


def get_artifact_uri(artifact_path: str | None = None) -> str:
    return "/".join(filter(None, [(active_run() or start_run()).info.artifact_uri, artifact_path]))


def log_metric(key: str, value: Any, step: Any = None, **options: Any) -> None:
    log_metrics({key: value}, step, **options)


def log_metrics(metrics: Mapping[str, Any], step: Any = None, **options: Any) -> None:
    rows = [Metric(key, value, options.get("timestamp"), step) for key, value in metrics.items()]
    _call("log_batch", rows, run_id=options.get("run_id"))


def log_params(params: Mapping[str, Any], **options: Any) -> None:
    _call("log_batch", params=params.items(), run_id=options.get("run_id"))


def log_model(model: Any = None, artifact_path: str = "model", *args: Any, **options: Any) -> None:
    """Keep a model of any MLflow flavour."""
    model = options.pop(next((name for name in options if name.endswith("_model")), ""), model)
    _keep(media.model(model), f"{artifact_path}/model", *args, **options)


def log_state_dict(state_dict: Any, artifact_path: str, **options: Any) -> None:
    _keep(media.model(state_dict), f"{artifact_path}/state_dict", **options)


def autolog(*args: Any, disable: bool = False, **options: Any) -> None:
    if not disable:
        warn_user("Under --local-loggers, MLflow's autolog records nothing. The Trainer's own logger has the metrics.")


def resolve_tags(tags: Any = None) -> Any:
    return tags


def __getattr__(name: str) -> Any:
    if name in _OF_THE_RUN.split():
        return partial(_call, name)
    if name in _OF_THE_CLIENT.split():
        return lambda *args, **kwargs: getattr(MlflowClient(), name)(*args, **kwargs)
    if name in _QUERIES.split():
        return refusing(f"MLflow's {name}")
    return getattr(mlflow_client, name)


def _call(method: str, /, *args: Any, **kwargs: Any) -> Any:
    if run_id := kwargs.pop("run_id", None):
        return getattr(MlflowClient(), method)(run_id, *args, **kwargs)
    run = active_run() or start_run()
    return getattr(run._client, method)(run.info.run_id, *args, **kwargs)


def _keep(content: media.Media, name: str, /, *args: Any, **options: Any) -> None:
    run = active_run() or start_run()
    folder = run._client._folder(run.info.run_id)
    folder.keep_file(content, name)
    folder.keep_options("log_model", name, *args, **options)
