"""Where a checkpoint goes and what it is called. [checkpoint_filepath_options]"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, MutableMapping
from typing import Any

from compat.legacy.utilities.cloud_io import get_filesystem
from compat.releases import Release

_FIELD = re.compile(r"\{([^{}:]*)(:[^{}]*)?\}")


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
    version = logger.version if isinstance(logger.version, str) else f"version_{logger.version}"
    return os.path.join(root, logger.name or "", version, "checkpoints")


def stem(template: str | None, epoch: int, metrics: Mapping[str, Any], prefix: str, join: str, release: Release) -> str:
    """A file's name, without its version and its extension."""
    if release.checkpoint_names == "joined":
        return join.join(filter(None, (prefix, filled(template or "{epoch}", epoch, metrics))))
    numbered = f"{prefix}_ckpt_epoch_{epoch + release.checkpoint_first_epoch}"
    if release.checkpoint_names == "numbered":
        return numbered
    fields = [match[1] for match in _FIELD.finditer(template or "")]
    if fields and release.naming_fills_callback_metrics and isinstance(metrics, MutableMapping):
        metrics.update({name: 0 for name in fields if name not in metrics}, epoch=epoch)
    return prefix + (filled(template or "", epoch, metrics) if fields else numbered)


def filled(template: str, epoch: int, metrics: Mapping[str, Any]) -> str:
    """`{val_loss:.2f}` becomes `val_loss=0.40`. A name that is not among `metrics` counts as 0."""
    values = {**metrics, "epoch": epoch}
    return _FIELD.sub(lambda field: f"{field[1]}={format(values.get(field[1], 0), (field[2] or ':')[1:])}", template)
