"""`import clearml`, and `import trains`, as it was called at first."""

from __future__ import annotations

import os
from enum import Enum
from typing import Any, ClassVar

from compat.diagnostics import warn_user
from compat.legacy.loggers.local import media
from compat.legacy.loggers.local.base import Recording, nothing, refusing
from compat.legacy.loggers.local.folder import RunFolder, local_root, new_id
from compat.legacy.loggers.params import as_dict, flatten

TaskTypes = Enum(  # type: ignore[misc]
    "TaskTypes",
    {
        name: name
        for name in """training testing inference data_processing application monitor controller optimizer service qc
            custom""".split()  # noqa: SIM905
    },
    type=str,
)


class Logger(Recording):
    _KEPT = ("report_",)
    _IDLE = ("flush", "set_default_upload_destination")

    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder

    @staticmethod
    def current_logger() -> Logger | None:
        task = Task.current_task()
        return None if task is None else task.logger

    def report_scalar(self, title: str, series: str, value: Any, iteration: Any = None) -> None:
        self._folder.log({title if series == title else f"{title}/{series}": value}, iteration)

    def report_single_value(self, name: str, value: Any) -> None:
        self._folder.add_summary({name: value})

    def report_text(self, msg: str, level: Any = None, print_console: bool = True, *args: Any, **kwargs: Any) -> None:
        self._folder.log({"text": str(msg)})
        self._folder.keep_options("report_text", "text", *args, level=level, **kwargs)
        if print_console:
            print(msg)

    def report_image(
        self, title: str, series: str, iteration: Any = None, local_path: Any = None, image: Any = None, **more: Any
    ) -> None:
        given = next((each for each in (image, more.pop("matrix", None), local_path) if each is not None), None)
        self.report_scalar(title, series, more.pop("url", None) if given is None else media.image(given), iteration)
        self._folder.keep_options("report_image", title, **more)


class Task(Recording):
    _KEPT = ("set_", "mark_", "connect_label_enumeration", "register_artifact", "update_output_model")
    _IDLE = ("flush",)
    _current: ClassVar[Task | None] = None

    TaskTypes = TaskTypes
    set_credentials = set_offline = add_requirements = force_requirements_env_freeze = staticmethod(nothing)
    get_task, get_tasks = staticmethod(refusing("Task.get_task")), staticmethod(refusing("Task.get_tasks"))

    def __init__(self, project_name: Any = None, task_name: Any = None, *args: Any, **options: Any) -> None:
        self.id = self.task_id = new_id()
        self.name, self.project = task_name or "Untitled", project_name
        self._folder = RunFolder("ClearML", local_root("clearml") / self.id)
        self._folder.describe(id=self.id, name=self.name, project=project_name, tags=options.get("tags"))
        self.logger = Logger(self._folder)

    @classmethod
    def init(cls, *args: Any, **kwargs: Any) -> Task:
        Task._current = Task._current or cls(*args, **kwargs)
        return Task._current

    @staticmethod
    def current_task() -> Task | None:
        return Task._current

    @staticmethod
    def running_locally() -> bool:
        return True

    def get_logger(self) -> Logger:
        return self.logger

    def get_project_name(self) -> str | None:
        return self.project

    def get_output_log_web_page(self) -> str:
        return self._folder.path.as_uri()

    def get_last_iteration(self) -> int:
        return int(max((step for step, _ in self._folder.latest().values()), default=0))

    def set_name(self, name: str) -> None:
        self.name = name
        self._folder.describe(name=name)

    def add_tags(self, tags: Any) -> None:
        self._folder.add_tags(tags)

    def connect(self, mutable: Any, name: str | None = None, **options: Any) -> Any:
        """Only a task that an agent runs gets other values back."""
        values = vars(mutable.parse_known_args()[0]) if hasattr(mutable, "parse_known_args") else as_dict(mutable)
        self._folder.add_hparams(flatten({name: values} if name else values))
        return mutable

    set_parameters = set_parameters_as_dict = update_parameters = connect

    def set_parameter(self, name: str, value: Any, *args: Any, **options: Any) -> None:
        self._folder.add_hparams({name: value})
        self._folder.keep_options("set_parameter", name, *args, **options)

    def get_parameters(self, **options: Any) -> dict[str, Any]:
        return self._folder.hparams()

    def connect_configuration(self, configuration: Any, name: str | None = None, *args: Any, **options: Any) -> Any:
        self._folder.keep_call("connect_configuration", configuration, *args, name=name, **options)
        return configuration

    def upload_artifact(self, name: str, artifact_object: Any, metadata: Any = None, *args: Any, **more: Any) -> bool:
        value = artifact_object
        if isinstance(value, str | os.PathLike) and os.path.exists(value):
            kept = self._folder.keep_file(value, os.path.join(name, os.path.basename(os.path.abspath(value))))
            value = kept.relative_to(self._folder.path)
        elif not isinstance(value, str | int | float | dict | list):
            value = media.as_media(value) or media.pickled(value)
        self._folder.keep_call("upload_artifact", {"name": name, "value": value, "metadata": metadata}, *args, **more)
        return True

    def execute_remotely(self, *args: Any, **kwargs: Any) -> None:
        warn_user("Under --local-loggers there is no queue to hand the task to, so it goes on running here.")

    def close(self) -> None:
        self._folder.describe(status="closed")
        if Task._current is self:
            Task._current = None


class Dataset:
    get, create = staticmethod(refusing("Dataset.get")), staticmethod(refusing("Dataset.create"))
