"""Aliases for annotations that Lightning 2 has dropped, and errors that scripts name in an `except`."""

from __future__ import annotations

from typing import Any

from lightning.pytorch.utilities.types import STEP_OUTPUT
from torch.optim.lr_scheduler import LRScheduler, ReduceLROnPlateau

EPOCH_OUTPUT = list[STEP_OUTPUT]
_METRIC_COLLECTION = dict[str, Any]
LRSchedulerTypeTuple = (LRScheduler, ReduceLROnPlateau)
LRSchedulerType = type[LRScheduler] | type[ReduceLROnPlateau]


class DeadlockDetectedException(Exception):
    """Never raised: a rank that fails ends the others."""


class ExitGracefullyException(SystemExit):
    """Never raised: it belonged to fault-tolerant training."""
