"""Reading and writing checkpoints, on any file system that fsspec knows."""

from __future__ import annotations

from typing import Any

from lightning.fabric.utilities.cloud_io import get_filesystem

from compat.checkpoints.loading import load_object
from compat.checkpoints.writing import write_checkpoint
from compat.io.files import PathLike

__all__ = ["atomic_save", "get_filesystem", "load"]


def load(path_or_url: Any, map_location: Any = None) -> Any:
    """Open a checkpoint. Like any other, it runs no code unless the user has said to trust it."""
    return load_object(path_or_url, map_location)


def atomic_save(checkpoint: Any, filepath: PathLike) -> None:
    write_checkpoint(checkpoint, filepath)
