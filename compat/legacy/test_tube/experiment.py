"""test-tube's `Experiment`: a numbered folder with tags, a table of metrics and TensorBoard events."""

from __future__ import annotations

import copy
import json
import os
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from torch.utils.tensorboard import SummaryWriter

from compat.diagnostics import warn_user
from compat.errors import user_error
from compat.io.files import PathLike, write_text
from compat.io.paths import is_url
from compat.legacy.hparams_files import MOST_BYTES, csv_text, number_or_flag, read_tags
from compat.legacy.loggers import events, storage
from compat.legacy.loggers.base import DummyExperiment
from compat.legacy.loggers.metrics_file import MetricsFile
from compat.legacy.loggers.params import as_dict, plain_number
from compat.legacy.loggers.run_folder import HparamsFile

_META, _TAGS, _METRICS = "meta.experiment", "meta_tags.csv", "metrics.csv"


class Experiment(SummaryWriter):
    """One run, in `save_dir/name/version_N`. Giving the `version` of an earlier run continues it.

    With `debug`, or a `rank` above zero, nothing is written. Further arguments go to `SummaryWriter`.
    """

    def __init__(
        self,
        save_dir: PathLike | None = None,
        name: str = "default",
        debug: bool = False,
        version: int | str | None = None,
        autosave: bool = False,
        description: str | None = None,
        create_git_tag: bool = False,
        rank: int = 0,
        **kwargs: Any,
    ) -> None:
        if save_dir is not None and is_url(save_dir):
            raise user_error(ValueError(f"{save_dir} is not a local folder. Give one, or use TensorBoardLogger."))
        self.save_dir = save_dir
        self.name = name
        self.debug = debug
        self.version = version
        self.autosave = autosave
        self.description = description
        self.create_git_tag = create_git_tag
        self.rank = rank
        self.created_at = _now()
        self.tags: dict[str, Any] = {}
        self.metrics: list[dict[str, Any]] = []
        self.tag_markdown_saved = False
        if version is None and not self._is_silent:
            self.version = self._claim_version()
        self.exp_hash = f"{name}_v{self.version}"
        self._tags_file = HparamsFile(_write_tags)
        self._metrics_file = MetricsFile(self._path(_METRICS), line_end="\n")
        self._saved_meta = ""
        if not self._is_silent:
            self._open_folder()
        super().__init__(log_dir=self.get_tensorboardx_path(name, self.version), **kwargs)

    def tag(self, tag_dict: Mapping[str, Any]) -> None:
        if not self._is_silent:
            self.tags.update(tag_dict)
            self._save_if_automatic()

    def argparse(self, argparser: Any) -> None:
        """Tag the run with parsed arguments."""
        self.tag({name: value for name, value in as_dict(argparser).items() if not callable(value)})

    def log(
        self, metrics_dict: Mapping[str, Any], global_step: int | None = None, walltime: float | None = None
    ) -> None:
        """Add a row to metrics.csv, and chart its numbers. Without a step, rows are numbered from 0."""
        if self._is_silent:
            return
        step = len(self.metrics) if global_step is None else global_step
        for name, value in metrics_dict.items():
            charted = number_or_flag(value) if isinstance(value, str) else value  # 0.4 sends the bar's text
            if not isinstance(charted, str | None):
                events.add_metric(self, name, charted, step, walltime=walltime)
        row = {name: value for name, value in metrics_dict.items() if not isinstance(value, Mapping)}
        for value in metrics_dict.values():
            if isinstance(value, Mapping):
                row.update(value)
        row = {name: plain_number(value) for name, value in row.items()}
        row.setdefault("created_at", _now())
        self.metrics.append(row)
        self._metrics_file.add(row)
        self._save_if_automatic()

    def save(self) -> None:
        if self._is_silent:
            return
        if (meta := self._meta()) != self._saved_meta:
            write_text(self._path(_META), meta)
            Path(self._path(_METRICS)).touch()
            self._saved_meta = meta
        self._tags_file.update(self._path(_TAGS), self.tags)
        self._metrics_file.flush()
        if self.tags and not self.tag_markdown_saved:
            self.tag_markdown_saved = True
            self.add_text("hparams", self._tags_as_markdown())
        self.flush()

    def get_data_path(self, exp_name: str, exp_version: int | str | None) -> str:
        root = "test_tube_data" if self.save_dir is None else self.save_dir
        return os.path.join(root, exp_name or "", f"version_{exp_version}")

    def get_media_path(self, exp_name: str, exp_version: int | str | None) -> str:
        return os.path.join(self.get_data_path(exp_name, exp_version), "media")

    def get_tensorboardx_path(self, exp_name: str, exp_version: int | str | None) -> str:
        return os.path.join(self.get_data_path(exp_name, exp_version), "tf")

    def get_tensorboardx_scalars_path(self, exp_name: str, exp_version: int | str | None) -> str:
        return os.path.join(self.get_tensorboardx_path(exp_name, exp_version), "scalars.json")

    def get_meta_copy(self) -> Experiment:
        """A copy to send to another process. Any `Experiment` can be pickled, so this is a plain one."""
        return copy.deepcopy(self)

    def get_non_ddp_exp(self) -> Experiment:
        return self

    # These three write past `_get_file_writer`.

    def add_scalars(self, *args: Any, **kwargs: Any) -> None:
        if not self._is_silent:
            super().add_scalars(*args, **kwargs)

    def add_hparams(self, *args: Any, **kwargs: Any) -> None:
        if not self._is_silent:
            super().add_hparams(*args, **kwargs)

    def add_embedding(self, *args: Any, **kwargs: Any) -> None:
        if not self._is_silent:
            super().add_embedding(*args, **kwargs)

    def __str__(self) -> str:
        return f"Exp: {self.name}, v: {self.version}"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "file_writer": None, "all_writers": None}

    def _get_file_writer(self) -> Any:
        if self._is_silent:
            return DummyExperiment()
        if self.file_writer is None:
            storage.at_exit(self.close)  # the writer's thread would die with events still queued
        return super()._get_file_writer()

    @property
    def _is_silent(self) -> bool:
        return self.debug or self.rank > 0

    def _path(self, file_name: str) -> str:
        return os.path.join(self.get_data_path(self.name, self.version), file_name)

    def _claim_version(self) -> int:
        """Trials that start together each get a folder, since only one can create it."""
        version = storage.next_version(os.path.dirname(self.get_data_path(self.name, 0)))
        while True:
            folder = self.get_data_path(self.name, version)
            os.makedirs(os.path.dirname(folder) or ".", exist_ok=True)
            with suppress(FileExistsError):
                os.mkdir(folder)
                return version
            version += 1

    def _open_folder(self) -> None:
        os.makedirs(self.get_media_path(self.name, self.version), exist_ok=True)
        if os.path.isfile(self._path(_META)):
            self._read_meta()
        else:
            Path(self._path(_META)).touch()
        if os.path.isfile(self._path(_TAGS)):
            self.tags = _values(read_tags(self._path(_TAGS)))
        self.metrics = [_values(row) for row in self._metrics_file.read()]
        if self.create_git_tag:
            self._tag_commit()

    def _read_meta(self) -> None:
        text = storage.read_text(self._path(_META), most_bytes=MOST_BYTES)
        if not text.strip():  # the run was never saved
            return
        try:
            meta = json.loads(text)
            self.autosave, self.description, self.created_at = meta["autosave"], meta["description"], meta["created_at"]
        except (ValueError, LookupError, TypeError, RecursionError):
            raise user_error(
                ValueError(f"{self._path(_META)} is damaged. Delete it to continue this run, or give another version.")
            ) from None

    def _meta(self) -> str:
        meta = {
            "name": self.name,
            "version": self.version,
            "tags_path": self._path(_TAGS),
            "metrics_path": self._path(_METRICS),
            "autosave": self.autosave,
            "description": self.description,
            "created_at": self.created_at,
            "exp_hash": self.exp_hash,
        }
        return json.dumps(meta, ensure_ascii=False, default=str)

    def _tags_as_markdown(self) -> str:
        heading = " - ".join(filter(None, [f"{self.name}, version {self.version}", self.description]))
        rows = "".join(f"{name}|{value}\n" for name, value in self.tags.items())
        return f"#### {heading}\n\nparameter|value\n-|-\n{rows}"

    def _tag_commit(self) -> None:
        tag = f"tt_{self.exp_hash}"
        message = ": ".join(filter(None, [f"Experiment {self.name}", self.description]))
        try:
            subprocess.run(["git", "tag", "-a", tag, "-m", message], check=True, capture_output=True, text=True)
        except (OSError, subprocess.CalledProcessError) as error:
            warn_user(f"The git tag {tag} was not created: {str(getattr(error, 'stderr', error)).strip()}")

    def _save_if_automatic(self) -> None:
        if self.autosave:
            self.save()


def _now() -> str:
    return str(datetime.now(timezone.utc).replace(tzinfo=None))


def _write_tags(path: str, tags: Mapping[str, Any]) -> None:
    write_text(path, csv_text([("key", "value"), *tags.items()], "\n"))


def _values(cells: Mapping[str, str]) -> dict[str, Any]:
    """Numbers and flags, wherever writing them again gives the same cell."""
    values = {name: number_or_flag(cell) for name, cell in cells.items()}
    return {name: value if str(value) == cells[name] else cells[name] for name, value in values.items()}
