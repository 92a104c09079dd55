"""The old `LightningModule`."""

from compat.legacy.module.module import LightningModule

__all__ = ["LightningModule"]
