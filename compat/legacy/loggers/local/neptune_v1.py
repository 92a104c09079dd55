"""`import neptune.new`, whose run is a tree of fields."""

from __future__ import annotations

import glob
import os
import uuid
from argparse import Namespace
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from compat.legacy.loggers.local import media
from compat.legacy.loggers.local.base import Recording, refuse, refusing
from compat.legacy.loggers.local.folder import RunFolder, file_name, local_root
from compat.legacy.loggers.params import as_dict

ANONYMOUS = ANONYMOUS_API_TOKEN = "ANONYMOUS"
get_project, init_project = refusing("neptune.get_project"), refusing("neptune.init_project")
_latest: Run | None = None


def open_folder(run_id: str | None, project: str | None, **facts: Any) -> RunFolder:
    """Neptune's ids are like SAN-12."""
    run_id = run_id or f"LOCAL-{uuid.uuid4().int % 10**9}"
    folder = RunFolder("Neptune", local_root("neptune") / file_name(run_id))
    given = {name: value for name, value in {"project": project, **facts}.items() if value is not None}
    folder.describe(**{"id": run_id, "name": "Untitled"} | folder.description() | given)
    return folder


class NeptuneException(Exception):
    pass


class File(media.Media):
    def __init__(self, path: Any = None, content: Any = None, extension: str | None = None) -> None:
        made = media.text(content) if isinstance(content, str) else media.anything(path if content is None else content)
        super().__init__(made.content, f".{extension}" if extension else made.suffix)

    as_image = staticmethod(media.image)
    as_html = from_path = staticmethod(media.anything)
    as_pickle = staticmethod(media.pickled)

    @classmethod
    def from_content(cls, content: Any, extension: str | None = None) -> File:
        return cls(content=content, extension=extension)

    @classmethod
    def from_stream(cls, stream: Any, seek: Any = 0, extension: str | None = None) -> File:
        return cls(content=stream, extension=extension)


class Run(Recording):
    """A field that is assigned goes to hparams.json, and a series to metrics.csv."""

    _IDLE = ("wait", "sync")

    def __init__(self, project: Any = None, api_token: Any = None, run: Any = None, **options: Any) -> None:
        global _latest
        run_id = run or options.get("with_id") or options.get("custom_run_id")
        self._folder = open_folder(run_id, project, name=options.get("name"), description=options.get("description"))
        if run or options.get("with_id"):
            self._folder.expect_earlier_run(str(run_id))
        self._folder.add_tags(options.get("tags") or ())
        self._short_id = self._sys_id = self._folder.description()["id"]
        _latest = self

    def __getitem__(self, path: str) -> Handler:
        return Handler(self, path)

    def __setitem__(self, path: str, value: Any) -> None:
        self[path].assign(value)

    def __delitem__(self, path: str) -> None:
        self._folder.keep_call("delete", [path])

    __iter__ = None
    pop = __delitem__

    def assign(self, value: Any, wait: bool = False) -> None:
        self[""].assign(value)

    def exists(self, path: str) -> bool:
        return any(f"{name}/".startswith(f"{path}/") for name in self._fields())

    def fetch(self) -> dict[str, Any]:
        return self[""].fetch()

    get_structure = fetch

    def get_url(self) -> str:
        return self._folder.path.as_uri()

    get_run_url = get_url

    def stop(self, seconds: Any = None) -> None:
        self._folder.describe(status="stopped")

    def __enter__(self) -> Run:
        return self

    def __exit__(self, *_: Any) -> None:
        self.stop()

    def _fields(self) -> dict[str, Any]:
        series = {name: value for name, (_, value) in self._folder.latest().items()}
        return series | self._folder.hparams() | {f"sys/{k}": v for k, v in self._folder.description().items()}


class Handler:
    """A field, or a namespace of fields."""

    def __init__(self, run: Run, path: str) -> None:
        self._run, self._folder, self._path = run, run._folder, str(path).strip("/")

    def __getitem__(self, path: str) -> Handler:
        return Handler(self._run, f"{self._path}/{path}")

    def __setitem__(self, path: str, value: Any) -> None:
        self[path].assign(value)

    __iter__ = None

    def get_root_object(self) -> Run:
        return self._run

    def assign(self, value: Any, wait: bool = False) -> None:
        if self._path.startswith("sys/"):
            self._folder.describe(**{self._path.removeprefix("sys/"): value})
        else:
            self._folder.add_hparams(dict(_leaves(self._path, value)))

    def append(self, value: Any, step: Any = None, timestamp: Any = None, wait: bool = False, **details: Any) -> None:
        self._folder.log(dict(_leaves(self._path, value)), step, timestamp)
        self._folder.keep_options("append", self._path, **details)

    def extend(self, values: Any, steps: Any = None, timestamps: Any = None, **options: Any) -> None:
        for index, value in enumerate(values):
            step, timestamp = (None if each is None else each[index] for each in (steps, timestamps))
            self.append(value, step, timestamp, **options)

    def log(self, value: Any, step: Any = None, *args: Any, **options: Any) -> None:
        for each in value if isinstance(value, list | tuple) else [value]:
            self.append(each, step, *args, **options)

    def add(self, values: Any, wait: bool = False) -> None:
        if self._path == "sys/tags":
            self._folder.add_tags(values)
        else:
            self.log(values)

    def upload(self, value: Any, wait: bool = False) -> None:
        suffix = Path(value).suffix if isinstance(value, str | os.PathLike) else ""
        kept = self._folder.keep_file(value, self._path.removesuffix(suffix) + suffix)
        self.assign(kept.relative_to(self._folder.path).as_posix())

    def upload_files(self, value: Any, wait: bool = False) -> None:
        for pattern in map(str, [value] if isinstance(value, str | os.PathLike) else value):
            for path in glob.glob(pattern, recursive=True) or [pattern]:
                self._folder.keep_file(path, f"{self._path}/{os.path.relpath(path)}")

    def track_files(self, path: Any, **options: Any) -> None:
        self.assign(str(path))  # Neptune, too, kept only a reference
        self._folder.keep_options("track_files", self._path, **options)

    def fetch(self) -> Any:
        fields, start = self._run._fields(), f"{self._path}/".lstrip("/")
        if self._path in fields:
            return fields[self._path]
        tree: dict[str, Any] = {}
        for name in filter(lambda name: name.startswith(start), fields):
            *parents, last = name.removeprefix(start).split("/")
            branch = tree
            for parent in parents:
                branch = branch.setdefault(parent, {})
            branch[last] = fields[name]
        return tree or refuse(f"The field {self._path!r}, which this run has not written,")

    fetch_last = fetch

    def download(self, *args: Any, **kwargs: Any) -> None:
        refuse(f"Downloading {self._path!r}")


init = init_run = Run


def get_last_run() -> Run | None:
    return _latest


def stringify_unsupported(value: Any, **options: Any) -> Any:
    return value


def __getattr__(name: str) -> Any:
    if name == "NeptuneLogger":  # of `neptune.new.integrations.pytorch_lightning`
        from compat.legacy.loggers.neptune_v1 import NeptuneLogger

        return NeptuneLogger
    if name.startswith(("Neptune", "MissingField")) and name.endswith("Exception"):  # which scripts catch
        return NeptuneException
    raise AttributeError(name)


def _leaves(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping | Namespace):
        for name, inner in as_dict(value).items():
            yield from _leaves(f"{path}/{name}".lstrip("/"), inner)
    else:
        yield path, value
