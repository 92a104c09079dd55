"""The folder that takes the place of one run on a service."""

from __future__ import annotations

import csv
import json
import os
import re
import shutil
import sys
import uuid
from argparse import Namespace
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import torch

from compat.diagnostics import warn_user
from compat.io.files import PathLike, naming, write_text
from compat.io.paths import is_url, shown
from compat.launch.opening import say
from compat.legacy.loggers.local import media
from compat.legacy.loggers.params import as_dict, is_config, resolved

_CREDENTIAL = re.compile(r"api_?(key|token)|password|secret", re.IGNORECASE)
_LONGEST_NAME = 100
_OF_THE_CONNECTION = ("wait", "synchronous", "copy_to_tmp", "wait_on_upload")  # options that hold no data


def new_id(length: int = 32) -> str:
    """A random id that does not draw on any generator that the script seeds."""
    return uuid.uuid4().hex[:length]


def file_name(name: object) -> str:
    return re.sub(r"[^\w.=-]", "_", str(name))[:_LONGEST_NAME].strip(".") or "_"


def local_root(service: str, save_dir: PathLike | None = None) -> Path:
    """The folder of a service's runs."""
    return Path(os.path.abspath(save_dir if save_dir and not is_url(save_dir) else "."), "local_logs", service)


def as_number(value: Any) -> float | None:
    if isinstance(value, np.generic | np.ndarray | torch.Tensor) and np.prod(value.shape) == 1:
        value = value.item()
    return value if isinstance(value, Real) else None  # type: ignore[return-value]


class RunFolder:
    """Each call is on disk when it returns. No file stays open, so a copy in another process can go on writing."""

    def __init__(self, service: str, path: Path, files: str = "files") -> None:
        self.path = Path(os.path.abspath(path))
        self._service, self.files = service, self.path / files
        self.is_resumed = (self.path / "run.json").is_file()
        self._metrics = self.path / "metrics.csv"
        self._latest: dict[str, tuple[float, Any]] = {}
        self._size = 0  # of metrics.csv, as far as `_latest` knows it
        self.files.mkdir(parents=True, exist_ok=True)
        if not self.is_resumed:
            self.describe(service=service)
            say([f"this {service} run is written to {shown(self.path)}, and is not sent anywhere"], sys.stderr)

    def expect_earlier_run(self, run_id: str) -> None:
        """Warn if the script asks to resume a run that is not in the folder."""
        if not self.is_resumed:
            warn_user(
                f"The {self._service} run {run_id} is not in {shown(self.path.parent)}, so --local-loggers starts it "
                "afresh, without its earlier settings and values."
            )

    def describe(self, /, **facts: Any) -> None:
        """Add to run.json: the name, the tags and the like, but never a credential."""
        self._update("run.json", {name: value for name, value in facts.items() if not _CREDENTIAL.search(name)})

    def description(self) -> dict[str, Any]:
        return self._read("run.json")

    def add_tags(self, *tags: Any) -> None:
        given = [each for tag in tags for each in ([tag] if isinstance(tag, str) else tag)]
        self.describe(tags=list(dict.fromkeys([*(self.description().get("tags") or ()), *given])))

    def add_hparams(self, values: Any) -> None:
        self._update("hparams.json", as_dict(values))

    def hparams(self) -> dict[str, Any]:
        return self._read("hparams.json")

    def add_summary(self, values: Mapping[str, Any]) -> None:
        self._update("summary.json", values)

    def summary(self) -> dict[str, Any]:
        return self._read("summary.json")

    def remove(self, file: str, name: str) -> None:
        """Take `name` out of one of the JSON files."""
        if name in (held := self._read(file)):
            del held[name]
            self._write(file, held)

    def log(self, values: Mapping[Any, Any], step: Any = None, timestamp: Any = None) -> None:
        """Numbers go to metrics.csv and the rest to entries.jsonl. Without a step, each name counts for itself."""
        latest, step, rows = self.latest(), as_number(step), []
        for name, value in zip(map(str, values), values.values(), strict=True):
            at = step if step is not None else latest[name][0] + 1 if name in latest else 0
            if (number := as_number(value)) is not None:
                latest[name] = at, number
                rows.append((at, name, int(number) if isinstance(number, bool) else number))
            else:
                latest[name] = at, self.stored(value, f"{name}_{at}", warns=True)
                self._add_entry({"step": at, "name": name, "value": latest[name][1]})
        if timestamp is not None:
            with naming(path := self.path / "timestamps.csv"), self._open(path) as file:
                stamps = [(latest[name][0], name, timestamp) for name in map(str, values)]
                csv.writer(file).writerows(stamps if file.tell() else [("step", "name", "timestamp"), *stamps])
        if rows:
            with naming(self._metrics), self._open(self._metrics) as file:
                csv.writer(file).writerows(rows if file.tell() else [("step", "name", "value"), *rows])
                self._size = file.tell()

    def latest(self) -> dict[str, tuple[float, Any]]:
        """The last step and value of each name, with the numbers that other processes have logged."""
        if self._metrics.is_file() and (size := self._metrics.stat().st_size) != self._size:
            self._latest.update({name: (step, value) for step, name, value in self.history(min(self._size, size))})
            self._size = size
        return self._latest

    def history(self, offset: int = 0) -> list[tuple[float, str, float]]:
        return _rows_of(self._metrics, offset)

    def timestamps(self) -> dict[tuple[float, str], float]:
        """By step and name, where the script gave one."""
        return {(step, name): stamp for step, name, stamp in _rows_of(self.path / "timestamps.csv", 0)}

    def keep_options(self, method: str, subject: Any, /, *args: Any, **options: Any) -> None:
        """Record the arguments of a call about `subject` for which the stand-in has no other place."""
        given = {name: value for name, value in options.items() if value is not None and name not in _OF_THE_CONNECTION}
        if given or any(each is not None for each in args):
            self.keep_call(method, [subject], *args, **given)

    def keep_call(self, method: str, /, *args: Any, **kwargs: Any) -> None:
        """Record a call as it was made, with a copy of each file that it names."""

        def kept(value: Any) -> Any:
            is_file = isinstance(value, str | os.PathLike) and os.path.isfile(value)
            return self.stored(media.anything(value, source=value) if is_file else value, method, warns=True)

        named = {name: kept(value) for name, value in kwargs.items() if not _CREDENTIAL.search(name)}
        self._add_entry({"call": method, "args": list(map(kept, args)), "kwargs": named})

    def keep_file(self, source: Any, name: PathLike | None = None) -> Path:
        """Copy a file or a folder to `name` below `files`. A stream, a figure and the like are written there."""
        is_path = isinstance(source, str | os.PathLike)
        name = Path(name or (os.path.basename(os.path.abspath(source)) if is_path else new_id(8)))
        target = self.files.joinpath(*(part for part in name.parts if part not in ("..", name.anchor)))
        target.parent.mkdir(parents=True, exist_ok=True)
        if not is_path:
            content = media.anything(source)
            target = target if target.suffix else target.with_name(target.name + content.suffix)
            target.write_bytes(content.content)
        elif not os.path.exists(source):
            warn_user(f"There is no file {os.fspath(source)!r}, so it is not kept with the run.")
        elif os.path.isdir(source):
            if os.path.realpath(source) != os.path.realpath(target):
                self._copy_folder(Path(os.path.realpath(source)), target)
        elif not (target.exists() and target.samefile(source)):
            shutil.copyfile(source, target)
        return target

    def stored(self, value: Any, name: str, *, warns: bool = False) -> Any:
        """`value` as JSON can hold it. What needs a file is written to `media/`, under a name like `name`."""
        if value is None or isinstance(value, str | bool | int | float):
            return value
        if (number := as_number(value)) is not None:
            return number if isinstance(number, int | float) else float(number)
        if is_config(value):
            value = resolved(value)
        if isinstance(value, Mapping | Namespace):
            return {str(key): self.stored(each, name, warns=warns) for key, each in as_dict(value).items()}
        if isinstance(value, list | tuple | set | frozenset | range):
            return [self.stored(each, name, warns=warns) for each in value]
        if hasattr(type(value), "_as_logged"):
            return self.stored(value._as_logged(), name, warns=warns)
        # Without `warns` these are settings, where an open file is not content to be read.
        if (warns or not hasattr(value, "read")) and (content := media.as_media(value)) is not None:
            path = Path("media", f"{file_name(name)}_{new_id(8)}{content.suffix}")
            (self.path / "media").mkdir(parents=True, exist_ok=True)
            (self.path / path).write_bytes(content.content)
            details = {key: each for key, each in content.details.items() if each is not None}
            return {"file": path.as_posix(), **self.stored(details, name)}
        return media.as_text(value) if warns and not isinstance(value, os.PathLike | torch.nn.Module) else str(value)

    def _copy_folder(self, source: Path, target: Path) -> None:
        runs = self.path.resolve().parent

        def left_out(folder: str, names: list[str]) -> list[str]:
            """A script may hand over its working folder, which holds the runs, and this very copy."""
            return [name for name in names if Path(folder, name).resolve() in (runs, runs / self.path.name, target)]

        target = target.resolve()
        shutil.copytree(source, target, ignore=left_out, ignore_dangling_symlinks=True, dirs_exist_ok=True)

    def _open(self, path: Path) -> Any:
        self.path.mkdir(parents=True, exist_ok=True)  # scripts clear their output folder once the logger is built
        return path.open("a", encoding="utf-8", errors="backslashreplace", newline="")

    def _add_entry(self, entry: Mapping[str, Any]) -> None:
        with naming(path := self.path / "entries.jsonl"), self._open(path) as file:
            file.write(json.dumps(entry, ensure_ascii=False) + "\n")

    def _read(self, name: str) -> dict[str, Any]:
        path = self.path / name
        return json.loads(path.read_bytes()) if path.is_file() else {}

    def _update(self, name: str, values: Mapping[Any, Any]) -> None:
        if values:
            added = {str(key): self.stored(value, str(key)) for key, value in values.items()}
            self._write(name, self._read(name) | added)

    def _write(self, name: str, content: Mapping[str, Any]) -> None:
        write_text(self.path / name, json.dumps(content, indent=2) + "\n")


def _rows_of(path: Path, offset: int) -> list[tuple[float, str, float]]:
    if not path.is_file():
        return []
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        file.seek(offset)
        rows = [(_parsed(row[0]), row[1], _parsed(row[2])) for row in csv.reader(file) if len(row) == 3]
    return [(step, name, value) for step, name, value in rows if step is not None and value is not None]


def _parsed(cell: str) -> float | None:
    """Parse a number in metrics.csv. The header, and a cell that a killed job cut short, give None."""
    try:
        return int(cell) if cell.lstrip("-").isdigit() else float(cell)
    except ValueError:
        return None
