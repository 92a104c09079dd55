"""`import neptune` and `neptunecontrib`, with the first client's experiments. Later names are `neptune_v1`'s."""

from __future__ import annotations

from functools import partial
from typing import Any

from compat.errors import user_error
from compat.legacy.loggers.local import media, neptune_v1
from compat.legacy.loggers.local.base import Recording, ServiceReader, nothing
from compat.legacy.loggers.params import as_dict

_OF_THE_EXPERIMENT = ("log_", "send_", "append_tag", "set_property", "remove_", "stop")

OfflineBackend = HostedNeptuneBackend = nothing
project: Project | None = None
_latest: Experiment | None = None


class Experiment(Recording):
    _KEPT = ("log_", "send_", "remove_", "reset_log", "delete_artifacts")

    def __init__(self, project: Any = None, id: Any = None, name: Any = None, params: Any = None, **options: Any):
        global _latest
        self._folder = neptune_v1.open_folder(id, project, name=name, description=options.get("description"))
        self._folder.add_hparams(params)
        self._folder.add_summary(options.get("properties") or {})
        self._folder.add_tags(options.get("tags") or ())
        if sources := options.get("upload_source_files"):
            neptune_v1.Handler(self, "code").upload_files(sources)  # type: ignore[arg-type]
        described = self._folder.description()
        self.id, self.name = described["id"], described["name"]
        _latest = self

    def log_metric(self, log_name: str, x: Any, y: Any = None, timestamp: Any = None) -> None:
        """With `y`, `x` is the step. Without, it is the value."""
        self._folder.log({log_name: x if y is None else y}, None if y is None else x, timestamp)

    def log_image(
        self,
        log_name: str,
        x: Any,
        y: Any = None,
        image_name: Any = None,
        description: Any = None,
        timestamp: Any = None,
    ) -> None:
        picture = media.image(x if y is None else y, name=image_name, description=description)
        self._folder.log({log_name: picture}, None if y is None else x, timestamp)

    def log_artifact(self, artifact: Any, destination: Any = None) -> None:
        self._folder.keep_file(artifact, destination)

    log_text = send_metric = send_text = log_metric
    send_image, send_artifact = log_image, log_artifact

    def set_property(self, key: str, value: Any) -> None:
        self._folder.add_summary({key: value})

    def get_properties(self) -> dict[str, Any]:
        return self._folder.summary()

    def get_parameters(self) -> dict[str, Any]:
        return self._folder.hparams()

    def append_tags(self, tag: Any, *tags: Any) -> None:
        self._folder.add_tags(tag, *tags)

    append_tag = append_tags

    def get_tags(self) -> list[str]:
        return self._folder.description()["tags"]

    def stop(self, exc_tb: Any = None) -> None:
        self._folder.describe(status="stopped")

    def __enter__(self) -> Experiment:
        return self

    def __exit__(self, *_: Any) -> None:
        self.stop()


class Project(ServiceReader):
    def __init__(self, project_qualified_name: Any = None, *args: Any, **credentials: Any) -> None:
        self.full_id = project_qualified_name

    def create_experiment(
        self, name: Any = None, description: Any = None, params: Any = None, **more: Any
    ) -> Experiment:
        return Experiment(self.full_id, name=name, description=description, params=as_dict(params), **more)


class Session(ServiceReader):
    get_project = Project

    @classmethod
    def with_default_backend(cls, *args: Any, **credentials: Any) -> Session:
        return cls()


def init(*args: Any, **kwargs: Any) -> Any:
    global project
    if "project" in kwargs:  # as late versions of the first client took it
        return neptune_v1.Run(*args, **kwargs)
    project = Project(*args, **kwargs)
    return project


set_project = init


def create_experiment(*args: Any, **kwargs: Any) -> Experiment:
    return (project or Project()).create_experiment(*args, **kwargs)


def get_experiment() -> Experiment:
    if _latest is None:
        raise user_error(neptune_v1.NeptuneException("No experiment is open. Call neptune.create_experiment() first."))
    return _latest


def log_pickle(filename: str, obj: Any, experiment: Experiment | None = None) -> None:
    (experiment or get_experiment()).log_artifact(media.pickled(obj), filename)


def pickle_and_log_artifact(obj: Any, filename: str, experiment: Experiment | None = None) -> None:
    log_pickle(filename, obj, experiment)


pickle_and_send_artifact = pickle_and_log_artifact


def __getattr__(name: str) -> Any:
    if name.startswith(_OF_THE_EXPERIMENT):
        return partial(_call, name)
    if name == "NeptuneLogger":  # of `neptunecontrib.monitoring.pytorch_lightning`
        from compat.legacy.loggers.hosted import NeptuneLogger

        return NeptuneLogger
    return getattr(neptune_v1, name)


def _call(method: str, /, *args: Any, experiment: Experiment | None = None, **kwargs: Any) -> Any:
    """neptunecontrib's functions take the experiment as an argument, mostly the last."""
    if args and isinstance(args[-1], Experiment):
        *rest, experiment = args
        args = tuple(rest)
    return getattr(experiment or get_experiment(), method)(*args, **kwargs)
