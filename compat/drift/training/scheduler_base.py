"""`_LRScheduler` was the base of every scheduler but ReduceLROnPlateau. Today none derives from it."""

from __future__ import annotations

from abc import ABCMeta
from typing import Any

from torch.optim import lr_scheduler

from compat.drift.patching import Changes


class _LRScheduler(lr_scheduler._LRScheduler, metaclass=ABCMeta):
    @classmethod
    def __subclasshook__(cls, other: type) -> Any:
        if cls is not _LRScheduler:
            return NotImplemented
        return issubclass(other, lr_scheduler.LRScheduler) and not issubclass(other, lr_scheduler.ReduceLROnPlateau)


def apply(changes: Changes) -> None:
    changes.replace(lr_scheduler, "_LRScheduler", _LRScheduler)
