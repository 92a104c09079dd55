"""The old public API. Without the import hook, only `LightningModule` is to be imported from here."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from compat.legacy.module import LightningModule

__all__ = ["LightningModule"]


def __getattr__(name: str) -> Any:
    if name == "LightningModule":
        return import_module("compat.legacy.module").LightningModule
    raise AttributeError(f"module 'compat.legacy' has no attribute {name!r}")
