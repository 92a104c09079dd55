"""`pytorch_lightning.metrics`, from 0.8.0 to 1.4."""

from compat.legacy.metrics.names import resolve

__all__ = ["resolve"]
