"""The old `Trainer`."""

from compat.legacy.trainer.trainer import Trainer

__all__ = ["Trainer"]
