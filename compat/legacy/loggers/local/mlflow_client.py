"""MLflow's client. Its runs are in `<experiment id>/<run id>`, below the tracking URI if that is a folder."""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple
from urllib.parse import urlparse
from urllib.request import url2pathname

import yaml

from compat.legacy.loggers.local import media
from compat.legacy.loggers.local.base import ServiceReader, refuse
from compat.legacy.loggers.local.folder import RunFolder, file_name, local_root, new_id

MLFLOW_RUN_NAME = "mlflow.runName"
_tracking_uri: str | None = None


def set_tracking_uri(uri: Any) -> None:
    global _tracking_uri
    _tracking_uri = os.fspath(uri) if uri else None


def is_tracking_uri_set() -> bool:
    return bool(_tracking_uri or os.environ.get("MLFLOW_TRACKING_URI"))


def get_tracking_uri() -> str:
    return _tracking_uri or os.environ.get("MLFLOW_TRACKING_URI") or Path("mlruns").absolute().as_uri()


class Metric(NamedTuple):
    key: str
    value: float
    timestamp: float | None = None
    step: float = 0


class Param(NamedTuple):
    key: str
    value: Any


RunTag = Param


class MlflowClient(ServiceReader):
    def __init__(self, tracking_uri: Any = None, registry_uri: Any = None) -> None:
        self.tracking_uri = os.fspath(tracking_uri or get_tracking_uri())
        address = urlparse(self.tracking_uri)
        folder = url2pathname(address.path) if address.scheme == "file" else self.tracking_uri
        is_folder = address.scheme == "file" or (len(address.scheme) < 2 and not folder.startswith("databricks"))
        self._root = Path(folder).absolute() if is_folder else local_root("mlflow")
        self._folders: dict[str, RunFolder] = {}

    def create_experiment(self, name: str, *args: Any, **options: Any) -> str:
        """The id follows from the name, so that every process finds the same."""
        (self._root / _id_of(name)).mkdir(parents=True, exist_ok=True)
        return _id_of(name)

    def get_experiment(self, experiment_id: str, name: str | None = None) -> SimpleNamespace:
        place = str(self._root / file_name(experiment_id))
        if str(experiment_id) != "0" and not os.path.isdir(place):
            refuse(f"MLflow's experiment {experiment_id}, which is not in {self._root},")
        return SimpleNamespace(
            experiment_id=experiment_id, name=name, lifecycle_stage="active", artifact_location=place
        )

    def get_experiment_by_name(self, name: str) -> SimpleNamespace | None:
        return self.get_experiment(_id_of(name), name) if (self._root / _id_of(name)).is_dir() else None

    def create_run(
        self, experiment_id: str, start_time: Any = None, tags: Any = None, run_name: str | None = None
    ) -> SimpleNamespace:
        run_id = new_id()
        self._folder(run_id, experiment_id).describe(start_time=start_time)
        self.set_tags(run_id, {**(tags or {}), **({MLFLOW_RUN_NAME: run_name} if run_name else {})})
        return self.get_run(run_id)

    def get_run(self, run_id: str) -> SimpleNamespace:
        folder = self._earlier_folder(run_id)
        described = folder.description()
        tags = described.get("tags", {})
        info = SimpleNamespace(
            run_id=run_id,
            run_uuid=run_id,
            run_name=tags.get(MLFLOW_RUN_NAME, run_id),
            experiment_id=folder.path.parent.name,
            status=described.get("status", "RUNNING"),
            lifecycle_stage="active",
            artifact_uri=folder.files.as_uri() if self.tracking_uri.startswith("file:") else str(folder.files),
        )
        metrics = {name: value for name, (_, value) in folder.latest().items()}
        params = {name: str(value) for name, value in folder.hparams().items()}
        return SimpleNamespace(info=info, data=SimpleNamespace(metrics=metrics, params=params, tags=tags))

    def set_terminated(self, run_id: str, status: str | None = None, end_time: Any = None) -> None:
        self._folder(run_id).describe(status=status or "FINISHED", end_time=end_time)

    def set_tags(self, run_id: str, tags: Mapping[str, Any]) -> None:
        folder = self._folder(run_id)
        folder.describe(tags={**folder.description().get("tags", {}), **tags})

    def set_tag(self, run_id: str, key: str, value: Any, **options: Any) -> None:
        self.set_tags(run_id, {key: value})

    def log_metric(self, run_id: str, key: str, value: Any, timestamp: Any = None, step: Any = None, **_: Any) -> None:
        self._folder(run_id).log({key: value}, step or 0, timestamp)

    def get_metric_history(self, run_id: str, key: str) -> list[Metric]:
        folder = self._earlier_folder(run_id)
        stamps = folder.timestamps()
        return [Metric(key, value, stamps.get((at, key)), at) for at, name, value in folder.history() if name == key]

    def log_param(self, run_id: str, key: str, value: Any, **options: Any) -> None:
        self._folder(run_id).add_hparams({key: value})

    def log_batch(
        self, run_id: str, metrics: Iterable[Metric] = (), params: Any = (), tags: Any = (), **options: Any
    ) -> None:
        for metric in metrics:
            self.log_metric(run_id, *metric)
        self._folder(run_id).add_hparams(dict(params))
        if tags:
            self.set_tags(run_id, dict(tags))

    def log_artifact(self, run_id: str, local_path: Any, artifact_path: Any = None) -> None:
        name = os.path.basename(os.path.abspath(local_path))
        self._folder(run_id).keep_file(local_path, Path(artifact_path or ".", name))

    def log_artifacts(self, run_id: str, local_dir: Any, artifact_path: Any = None) -> None:
        self._folder(run_id).keep_file(local_dir, artifact_path or ".")

    def log_text(self, run_id: str, text: str, artifact_file: str) -> None:
        self._folder(run_id).keep_file(media.text(text), artifact_file)

    def log_dict(self, run_id: str, dictionary: Any, artifact_file: str) -> None:
        plain = self._folder(run_id).stored(dictionary, artifact_file)
        is_yaml = artifact_file.endswith((".yml", ".yaml"))
        self.log_text(run_id, yaml.safe_dump(plain) if is_yaml else json.dumps(plain, indent=2), artifact_file)

    def log_table(self, run_id: str, data: Any, artifact_file: str) -> None:
        self._folder(run_id).log({artifact_file: data})

    def log_image(
        self,
        run_id: str,
        image: Any,
        artifact_file: Any = None,
        key: Any = None,
        step: Any = None,
        timestamp: Any = None,
        **options: Any,
    ) -> None:
        picture = media.image(image)
        if artifact_file is None:
            self._folder(run_id).log({key: picture}, step, timestamp)
        else:
            self._folder(run_id).keep_file(picture, Path(artifact_file).with_suffix(picture.suffix))

    def log_figure(self, run_id: str, figure: Any, artifact_file: str, **options: Any) -> None:
        self.log_image(run_id, figure, artifact_file)
        self._folder(run_id).keep_options("log_figure", artifact_file, **options)

    def _go_on_with(self, run_id: str) -> None:
        """The script names a run to log to, which may be one on its author's server."""
        self._folder(run_id).expect_earlier_run(run_id)

    def _earlier_folder(self, run_id: str) -> RunFolder:
        if run_id not in self._folders and not any(self._root.glob(f"*/{file_name(run_id)}/run.json")):
            refuse(f"MLflow's run {run_id}, which is not in {self._root},")
        return self._folder(run_id)

    def _folder(self, run_id: str, experiment_id: str = "0") -> RunFolder:
        if run_id not in self._folders:
            name = file_name(run_id)
            path = next(self._root.glob(f"*/{name}"), self._root / file_name(experiment_id) / name)
            self._folders[run_id] = RunFolder("MLflow", path, files="artifacts")
        return self._folders[run_id]


def _id_of(experiment_name: str) -> str:
    return str(zlib.crc32(experiment_name.encode()))
