"""Where a checkpoint goes and what it is called. [checkpoint_filepath_options]"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, MutableMapping
from itertools import count
from typing import Any

from compat.errors import MisconfigurationException
from compat.files import PathLike
from compat.legacy.renamed import also_named
from compat.legacy.utilities.cloud_io import get_filesystem
from compat.releases import Release, active_release

_FIELD = re.compile(r"\{([^{}:]*)(:[^{}]*)?\}")


class _LastName:
    """`CHECKPOINT_NAME_LAST`, which lost its extension when names came to be joined."""

    def __get__(self, instance: Any, owner: type | None = None) -> str:
        return "last" if active_release().checkpoint_names == "joined" else "last.ckpt"


class CheckpointPaths:
    """The part of `ModelCheckpoint` that names its files."""

    CHECKPOINT_JOIN_CHAR = "-"
    CHECKPOINT_NAME_LAST = _LastName()

    dirpath: str | None
    filename: str | None
    prefix: str
    filepath = also_named("dirpath")

    def _choose_folder(self, filepath: PathLike | None, dirpath: PathLike | None, filename: str | None) -> None:
        if filepath and (dirpath or filename):
            raise MisconfigurationException("Give ModelCheckpoint either filepath, or dirpath and filename.")
        self.dirpath, self.filename = None if not dirpath else os.fspath(dirpath), filename or None
        if filepath:
            self.dirpath, self.filename = split_filepath(os.fspath(filepath), active_release())
        takes_dirpath = dirpath or "dirpath" in active_release().signatures["ModelCheckpoint"].names
        if takes_dirpath and self.dirpath and "://" not in self.dirpath:
            self.dirpath = os.path.realpath(self.dirpath)
        if self.dirpath and active_release().checkpoints_are_ranked and active_release().checkpoint_names != "joined":
            get_filesystem(self.dirpath).makedirs(self.dirpath, exist_ok=True)

    def _take_default_folder(self, trainer: Any) -> None:
        if self.dirpath is None:
            self.dirpath = default_folder(trainer)
            if active_release().checkpoint_names != "joined":
                self.filename = self.filename or "{epoch}"
            get_filesystem(self.dirpath).makedirs(self.dirpath, exist_ok=True)

    def format_checkpoint_name(self, epoch: int, metrics: Mapping[str, Any], ver: int | None = None) -> str:
        release = active_release()
        if release.checkpoint_names == "joined":
            join = self.CHECKPOINT_JOIN_CHAR
            name = self._format_checkpoint_name(self.filename, epoch, metrics, prefix=self.prefix)
        else:
            join, name = "_", _early_name(self.filename, epoch, metrics, self.prefix, release)
        if ver is not None:
            name += f"{join}v{ver}"
        return os.path.join(self.dirpath or "", f"{name}.ckpt")

    @classmethod
    def _format_checkpoint_name(
        cls, filename: str | None, epoch: int, metrics: Mapping[str, Any], prefix: str = ""
    ) -> str:
        """From 0.10, a name without its version and its extension. Subclasses call and override this."""
        return cls.CHECKPOINT_JOIN_CHAR.join(filter(None, (prefix, _filled(filename or "{epoch}", epoch, metrics))))

    def _free_name(self, name: str, epoch: int, metrics: Mapping[str, Any]) -> str:
        """`name`, or the first version of it that no file has."""
        for version in count():
            if not get_filesystem(name).exists(name):
                break
            taken, name = name, self.format_checkpoint_name(epoch, metrics, ver=version)
            if name == taken:  # an override that ignores the version
                break
        return name

    def _last_name(self, epoch: int, metrics: Mapping[str, Any]) -> str:
        name = _filled(self.CHECKPOINT_NAME_LAST, epoch, metrics).removesuffix(".ckpt")
        join = self.CHECKPOINT_JOIN_CHAR if self.prefix and active_release().checkpoint_names == "joined" else ""
        return os.path.join(self.dirpath or "", f"{self.prefix}{join}{name}.ckpt")


def split_filepath(filepath: str, release: Release) -> tuple[str, str | None]:
    """The folder and the name's template that `filepath` stands for."""
    whole_folder = (filepath, None if release.checkpoint_names == "joined" else "{epoch}")
    if release.checkpoint_names == "numbered" or get_filesystem(filepath).isdir(filepath):
        return whole_folder
    if release.checkpoint_paths_are_absolute and "://" not in filepath:
        if filepath.endswith(("/", os.sep)):
            return whole_folder
        filepath = os.path.realpath(filepath)
    folder, name = os.path.split(filepath)
    return folder or ".", name


def default_folder(trainer: Any) -> str:
    """Beside the logger's files, unless the Trainer was told where weights go."""
    logger = trainer.logger
    is_chosen = trainer.weights_save_path != trainer.default_root_dir
    if logger is None:
        return os.path.join(trainer.weights_save_path, "checkpoints")
    root = trainer.weights_save_path if is_chosen else getattr(logger, "save_dir", None) or trainer.default_root_dir
    return run_folder(root, logger)


def run_folder(root: PathLike, logger: Any) -> str:
    version = logger.version if isinstance(logger.version, str) else f"version_{logger.version}"
    return os.path.join(root, logger.name or "", version, "checkpoints")


def _early_name(template: str | None, epoch: int, metrics: Mapping[str, Any], prefix: str, release: Release) -> str:
    """Before 0.10, a name without its version and its extension."""
    numbered = f"{prefix}_ckpt_epoch_{epoch + release.checkpoint_first_epoch}"
    if release.checkpoint_names == "numbered":
        return numbered
    fields = [match[1] for match in _FIELD.finditer(template or "")]
    if fields and release.naming_fills_callback_metrics and isinstance(metrics, MutableMapping):
        metrics.update({name: 0 for name in fields if name not in metrics}, epoch=epoch)
    return prefix + (_filled(template or "", epoch, metrics) if fields else numbered)


def _filled(template: str, epoch: int, metrics: Mapping[str, Any]) -> str:
    """`{val_loss:.2f}` becomes `val_loss=0.40`. A name that is not among `metrics` counts as 0."""
    values = {**metrics, "epoch": epoch}
    return _FIELD.sub(lambda field: f"{field[1]}={format(values.get(field[1], 0), (field[2] or ':')[1:])}", template)
