"""Where a checkpoint goes and what it is called."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping, MutableMapping
from itertools import count
from typing import TYPE_CHECKING, Any

from compat.diagnostics import add_to_summary, warn_user
from compat.errors import MisconfigurationException
from compat.io.files import PathLike
from compat.io.paths import is_url
from compat.legacy.loggers.base import LightningLoggerBase
from compat.legacy.loggers.test_tube import TestTubeLogger
from compat.legacy.utilities.cloud_io import get_filesystem
from compat.loop.descriptors import forwarded
from compat.releases import Release, active_release

if TYPE_CHECKING:
    from compat.legacy.trainer import Trainer

_FIELD = re.compile(r"\{([^{}:]*)(?::([^{}]*))?\}")


class _LastName:
    """`CHECKPOINT_NAME_LAST`, which lost its extension when names came to be joined."""

    def __get__(self, instance: object, owner: type | None = None) -> str:
        return "last" if active_release().checkpoint_names == "joined" else "last.ckpt"


class CheckpointPaths:
    """The part of `ModelCheckpoint` up to 1.0 that names its files."""

    CHECKPOINT_JOIN_CHAR = "-"
    CHECKPOINT_NAME_LAST = _LastName()

    dirpath: str | None
    filename: str | None
    prefix: str
    filepath = forwarded("dirpath")

    def _choose_folder(self, filepath: PathLike | None, dirpath: PathLike | None, filename: str | None) -> None:
        self.dirpath, self.filename = folder_and_template(filepath, dirpath, filename)
        if self.dirpath and active_release().checkpoints_are_ranked and active_release().checkpoint_names != "joined":
            get_filesystem(self.dirpath).makedirs(self.dirpath, exist_ok=True)

    def _take_default_folder(self, trainer: Trainer) -> None:
        if self.dirpath is None:
            self.dirpath = default_folder(trainer)
            if trainer._has_weights_path and not self.dirpath.startswith(trainer.weights_save_path):
                warn_user(
                    f"Lightning {active_release().version} ignores weights_save_path here, and so does this run. "
                    f"Checkpoints go to {self.dirpath}."
                )
            if active_release().checkpoint_names != "joined":
                self.filename = self.filename or "{epoch}"
            get_filesystem(self.dirpath).makedirs(self.dirpath, exist_ok=True)

    def format_checkpoint_name(self, epoch: int, metrics: Mapping[str, Any], ver: int | None = None) -> str:
        release = active_release()
        if release.checkpoint_names == "joined":
            join = self.CHECKPOINT_JOIN_CHAR
            name = self._format_checkpoint_name(self.filename, epoch, metrics, prefix=self.prefix)
        else:
            join, name = "_", _unjoined_name(self.filename, epoch, metrics, self.prefix, release)
        if ver is not None:
            name += f"{join}v{ver}"
        return os.path.join(self.dirpath or "", f"{name}.ckpt")

    @classmethod
    def _format_checkpoint_name(
        cls, filename: str | None, epoch: int, metrics: Mapping[str, Any], prefix: str = ""
    ) -> str:
        """From 0.10, a name without its version and its extension. Subclasses call and override this."""
        return cls.CHECKPOINT_JOIN_CHAR.join(filter(None, (prefix, _filled(filename or "{epoch}", epoch, metrics))))

    def _last_name(self, epoch: int, metrics: Mapping[str, Any]) -> str:
        name = _filled(self.CHECKPOINT_NAME_LAST, epoch, metrics).removesuffix(".ckpt")
        join = self.CHECKPOINT_JOIN_CHAR if self.prefix and active_release().checkpoint_names == "joined" else ""
        return os.path.join(self.dirpath or "", f"{self.prefix}{join}{name}.ckpt")


def folder_and_template(
    filepath: PathLike | None, dirpath: PathLike | None, filename: str | None
) -> tuple[str | None, str | None]:
    if filepath and (dirpath or filename):
        raise MisconfigurationException("Give ModelCheckpoint either filepath, or dirpath and filename.")
    release = active_release()
    folder, template = os.fspath(dirpath) if dirpath else None, filename or None
    if filepath:
        folder, template = _split_filepath(os.fspath(filepath), release)
    if folder and not is_url(folder) and (dirpath or "dirpath" in release.signatures["ModelCheckpoint"].names):
        folder = os.path.realpath(folder)
    return folder, template


def first_free_path(path_of: Callable[..., str], first_version: int, is_taken: Callable[[str], bool]) -> str:
    """`path_of()`, or else the first `path_of(ver=...)` that is not taken."""
    path = path_of()
    for version in count(first_version):
        if not is_taken(path):
            break
        taken, path = path, path_of(ver=version)
        if path == taken:  # an override that ignores the version
            break
    return path


def _split_filepath(filepath: str, release: Release) -> tuple[str, str | None]:
    """The folder and the name's template that `filepath` stands for."""
    whole_folder = (filepath, None if release.checkpoint_names == "joined" else "{epoch}")
    if release.checkpoint_names == "numbered" or get_filesystem(filepath).isdir(filepath):
        return whole_folder
    if release.checkpoint_paths_are_absolute and not is_url(filepath):
        if filepath.endswith(("/", os.sep)):
            if release.slash_marks_a_folder:
                return whole_folder
            add_to_summary("quirk", f"The folder {filepath} did not exist, so checkpoints went into its parent.")
        filepath = os.path.realpath(filepath)
    folder, name = os.path.split(filepath)
    return folder or ".", name


def default_folder(trainer: Trainer) -> str:
    release, logger = active_release(), trainer.logger
    if release.run_folder_needs != "any_logger" and not isinstance(logger, TestTubeLogger):
        return str(trainer.default_root_dir)
    if logger is None:
        root = trainer.weights_save_path if release.weights_path_serves_without_logger else trainer.default_root_dir
        return os.path.join(root, "checkpoints")
    if release.run_folder_lies_in == "root":
        return run_folder(trainer.default_root_dir, logger)
    is_elsewhere = trainer.weights_save_path != trainer.default_root_dir
    takes_weights_path = {
        "logger": False,
        "given_weights_path": is_elsewhere or trainer._has_weights_path,
        "weights_path": True,
        "other_weights_path": is_elsewhere,
    }
    if takes_weights_path[release.run_folder_lies_in]:
        return run_folder(trainer.weights_save_path, logger)
    own = getattr(logger, "save_dir", None)
    if not release.weights_path_serves_without_logger:
        own = own or getattr(logger, "_save_dir", None)
    return run_folder(own or trainer.default_root_dir, logger)


def folder_before_the_run(root: str, given_logger: object) -> str | None:
    """The default folder of the releases that chose it before the logger had a version, and so may name it `None`."""
    if active_release().run_folder_needs != "given_test_tube":
        return None
    if isinstance(given_logger, TestTubeLogger):
        return os.path.join(root, given_logger.name, str(given_logger.version))
    return root


def run_folder(root: PathLike, logger: LightningLoggerBase) -> str:
    stands_alone = isinstance(logger.version, str) and active_release().checkpoint_folder_is_text_version
    return os.path.join(
        root, str(logger.name), logger.version if stands_alone else f"version_{logger.version}", "checkpoints"
    )


def _unjoined_name(template: str | None, epoch: int, metrics: Mapping[str, Any], prefix: str, release: Release) -> str:
    """The file name that releases before 0.10 built, without its version and its extension."""
    numbered = f"{prefix}_ckpt_epoch_{epoch + release.checkpoint_first_epoch}"
    if release.checkpoint_names == "numbered":
        return numbered
    fields = fields_of(template)
    if fields and release.file_names_fill_callback_metrics and isinstance(metrics, MutableMapping):
        metrics.update({name: 0 for name in fields if name not in metrics}, epoch=epoch)
    return prefix + (_filled(template or "", epoch, metrics) if fields else numbered)


def _filled(template: str, epoch: int, metrics: Mapping[str, Any]) -> str:
    return fill(template, {**metrics, "epoch": epoch})


def fields_of(template: str | None) -> list[str]:
    return [match[1] for match in _FIELD.finditer(template or "")]


def fill(template: str, values: Mapping[str, Any], *, labelled: bool = True) -> str:
    """`{val_loss:.2f}` becomes `val_loss=0.40`. A name that is not among `values` counts as 0."""
    piles_up = active_release().file_names_repeat_labels

    def filled(field: re.Match[str]) -> str:
        labels = [name for name in fields_of(template) if field[1].startswith(name)] if piles_up else [field[1]]
        return "=".join([*labels * labelled, format(values.get(field[1], 0), field[2] or "")])

    return _FIELD.sub(filled, template)
