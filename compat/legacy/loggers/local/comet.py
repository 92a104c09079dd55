"""`import comet_ml`."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from compat.diagnostics import warn_user
from compat.legacy.loggers.local import media
from compat.legacy.loggers.local.base import Recording, ServiceReader, nothing
from compat.legacy.loggers.local.folder import RunFolder, file_name, local_root, new_id
from compat.legacy.loggers.params import as_dict

_latest: Experiment | None = None
init = login = get_config = get_api_key = nothing
generate_guid = new_id


class API(ServiceReader):
    pass


class APIExperiment(ServiceReader):
    pass


class Optimizer(ServiceReader):
    pass


class Experiment(Recording):
    _KEPT = ("log_", "set_", "send_notification")
    _IDLE = ("flush", "clean", "display", "disable_mp")

    disabled = False
    alive = True

    def __init__(self, api_key: Any = None, project_name: Any = None, workspace: Any = None, **options: Any) -> None:
        global _latest
        key = options.get("previous_experiment") or options.get("experiment_key")
        self.id: str = key or os.environ.get("COMET_EXPERIMENT_KEY") or new_id()
        self.project_name = project_name or os.environ.get("COMET_PROJECT_NAME")
        self.workspace = workspace
        self.context: str | None = None
        self.curr_step: Any = None
        self.curr_epoch: Any = None
        self._folder = RunFolder("Comet", local_root("comet", options.get("offline_directory")) / file_name(self.id))
        if options.get("previous_experiment"):
            self._folder.expect_earlier_run(self.id)
        self._folder.describe(id=self.id, project=self.project_name, workspace=workspace)
        self.url = self._folder.path.as_uri()
        _latest = self

    def __getattr__(self, name: str) -> Any:
        """As in the client, a `step` that a logging call is given holds for the later ones."""
        method = super().__getattr__(name)

        def call(*args: Any, **kwargs: Any) -> Any:
            self.set_step(kwargs.get("step"))
            return method(*args, **kwargs)

        return call

    def get_key(self) -> str:
        return self.id

    def get_name(self) -> str | None:
        return self._folder.description().get("name")

    name = property(get_name)

    def set_name(self, name: str) -> None:
        self._folder.describe(name=name)

    def add_tag(self, tag: Any) -> None:
        self._folder.add_tags(str(tag))

    def add_tags(self, tags: Any) -> None:
        self._folder.add_tags(tags)

    def get_tags(self) -> list[str]:
        return self._folder.description().get("tags", [])

    def set_step(self, step: Any) -> None:
        self.curr_step = self.curr_step if step is None else step

    def set_epoch(self, epoch: Any) -> None:
        self.curr_epoch = epoch

    def log_metric(
        self, name: str, value: Any, step: Any = None, epoch: Any = None, include_context: bool = True
    ) -> None:
        with self.context_manager(self.context if include_context else None):
            self.log_metrics({name: value}, step=step, epoch=epoch)

    def log_metrics(self, dic: Mapping[str, Any], prefix: Any = None, step: Any = None, epoch: Any = None) -> None:
        self.set_step(step)
        values = _prefixed(_prefixed(dic, prefix), self.context)
        self._folder.log(values if epoch is None else {**values, "epoch": epoch}, self.curr_step)

    def get_metric(self, name: str) -> Any:
        return self._folder.latest()[name][1]

    def log_parameter(self, name: str, value: Any, step: Any = None) -> None:
        self.log_parameters({name: value}, step=step)

    def log_parameters(self, parameters: Any, prefix: Any = None, step: Any = None, **options: Any) -> None:
        values = _prefixed(as_dict(parameters), prefix)
        self.set_step(step)
        self._folder.add_hparams(values)
        self._folder.keep_options("log_parameters", values, step=step, **options)  # A later step replaces the values.

    def get_parameter(self, name: str) -> Any:
        return self._folder.hparams()[name]

    def log_other(self, key: str, value: Any) -> None:
        self._folder.add_summary({key: value})

    def log_others(self, dictionary: Mapping[str, Any]) -> None:
        self._folder.add_summary(dictionary)

    def get_other(self, name: str) -> Any:
        return self._folder.summary()[name]

    def log_image(self, image_data: Any, name: Any = None, *args: Any, step: Any = None, **options: Any) -> None:
        self.log_metric(name or "image", media.image(image_data), step)
        self._folder.keep_options("log_image", name, *args, **options)

    def log_figure(
        self, figure_name: Any = None, figure: Any = None, overwrite: bool = False, step: Any = None, **options: Any
    ) -> None:
        if figure is None and media.as_media(figure_name):
            figure_name, figure = None, figure_name
        self.log_metric(figure_name or "figure", media.current_figure() if figure is None else figure, step)
        self._folder.keep_options("log_figure", figure_name, **options)

    def log_audio(
        self, audio_data: Any, sample_rate: Any = None, file_name: Any = None, *, step: Any = None, **details: Any
    ) -> None:
        self.log_metric(file_name or "audio", media.audio(audio_data, sample_rate, **details), step)

    def log_asset_folder(self, folder: Any, step: Any = None, *args: Any, **options: Any) -> None:
        self.set_step(step)
        self._folder.keep_file(folder)
        self._folder.keep_options("log_asset_folder", os.fspath(folder), *args, step=step, **options)

    def log_model(self, name: str, file_or_folder: Any, file_name: Any = None, *args: Any, **options: Any) -> None:
        own_name = Path(file_or_folder).name if isinstance(file_or_folder, str | os.PathLike) else "model"
        self._folder.keep_file(file_or_folder, Path("models", name, file_name or own_name))
        self._folder.keep_options("log_model", name, *args, **options)

    def log_code(self, file_name: Any = None, folder: Any = None, code: Any = None, code_name: Any = None) -> None:
        for path in Path(folder).rglob("*.py") if folder else ():
            if "local_logs" not in path.relative_to(folder).parts:
                self._folder.keep_file(path, "code" / path.relative_to(folder))
        if file_name:
            self._folder.keep_file(file_name, Path("code", Path(file_name).name))
        if code:
            self._folder.keep_call("log_code", code=code, code_name=code_name)

    @contextmanager
    def context_manager(self, context: str | None) -> Iterator[Experiment]:
        before, self.context = self.context, context
        try:
            yield self
        finally:
            self.context = before

    def train(self) -> AbstractContextManager[Experiment]:
        return self.context_manager("train")

    def validate(self) -> AbstractContextManager[Experiment]:
        return self.context_manager("validate")

    def test(self) -> AbstractContextManager[Experiment]:
        return self.context_manager("test")

    def end(self) -> None:
        self._folder.describe(status="ended")


BaseExperiment = ExistingExperiment = OfflineExperiment = ExistingOfflineExperiment = Experiment


def get_global_experiment() -> Experiment | None:
    return _latest


def log_model(experiment: Experiment, model: Any, model_name: str, *args: Any, **options: Any) -> None:
    """The `log_model` of the modules in `comet_ml.integration`."""
    if isinstance(model, str):  # scikit-learn's takes the name first
        model, model_name = model_name, model
    experiment.log_model(model_name, media.model(model), None, *args, **options)


def watch(*args: Any, **kwargs: Any) -> None:
    warn_user("Under --local-loggers, Comet's watch records no histograms.")


def _prefixed(values: Mapping[str, Any], prefix: Any) -> Mapping[str, Any]:
    return {f"{prefix}_{name}": value for name, value in values.items()} if prefix else values
