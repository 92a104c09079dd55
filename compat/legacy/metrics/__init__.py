"""`pytorch_lightning.metrics`, from 0.8.0 to 1.0.8."""

from compat.legacy.metrics.names import resolve

__all__ = ["resolve"]
