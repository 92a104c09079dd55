"""What the loggers with a `save_dir/name/version_N` folder share."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Any

from compat.io.files import PathLike
from compat.io.paths import is_url
from compat.legacy.loggers import storage
from compat.legacy.loggers.base import LightningLoggerBase
from compat.loop.descriptors import forwarded
from compat.releases import active_release

DEFAULT_NAME = type("Default", (str,), {})("default")  # Its type tells it from a script's own "default".


class FolderLogger(LightningLoggerBase):
    save_dir = forwarded("_save_dir")

    def __init__(self, save_dir: PathLike, name: str | None, version: int | str | None, prefix: str = "") -> None:
        super().__init__()
        self._save_dir = save_dir
        self._release = active_release()
        self._name = self._release.default_logger_name if name is DEFAULT_NAME else name or ""
        self._prefix = prefix
        self._version = version
        self._experiment: Any = None

    @property
    def name(self) -> str:
        return self._name

    @property
    def version(self) -> int | str:
        if self._version is None:
            self._version = self._get_next_version()
        return self._version

    @property
    def root_dir(self) -> PathLike:
        """The folder of all versions."""
        return os.path.join(self.save_dir, self.name) if self.name else self.save_dir

    @property
    def log_dir(self) -> str:
        """The folder of this version."""
        version = self.version
        is_folder = isinstance(version, str) and self._release.log_folder_is_text_version
        return os.path.join(self.root_dir, str(version) if is_folder else f"version_{version}")

    def _get_next_version(self) -> int:
        return storage.next_version(self.root_dir)


class HparamsFile:
    """Writes hyperparameters only when they have changed, since a logger is saved after every row."""

    def __init__(self, write: Callable[[str, Any], None], *, keeps_earlier_file: bool = False) -> None:
        self._write = write
        self._keeps_earlier_file = keeps_earlier_file
        self._path: str | None = None
        self._is_ours = False
        self._seen: dict[Any, Any] = {}

    def update(self, path: str, hparams: Mapping[Any, Any]) -> None:
        if path != self._path:
            self._is_ours = False
        elif self._has_seen(hparams):
            return
        # A run that has no hyperparameters, such as a test afterwards, must not wipe those of the training.
        may_replace = self._is_ours or (bool(hparams) and not self._keeps_earlier_file)
        if may_replace or not storage.is_file(path):
            if not is_url(path):
                os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
            self._write(path, hparams)
            self._is_ours = True
        self._path, self._seen = path, dict(hparams)

    def _has_seen(self, hparams: Mapping[Any, Any]) -> bool:
        # By identity, because `==` on arrays and tensors gives no answer.
        seen = self._seen
        return len(seen) == len(hparams) and all(name in seen and seen[name] is hparams[name] for name in hparams)
