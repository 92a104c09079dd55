"""The first schedulers worked each rate out from the base rate and the epoch, so they could not be chained."""

from __future__ import annotations

import warnings
from bisect import bisect_right
from functools import partial
from typing import Any

from torch.optim import lr_scheduler

from compat.drift.patching import Changes, Function, followed_by
from compat.drift.wrapping import wrap
from compat.releases.libraries.torch import TorchBehaviour

_CLOSED = ("StepLR", "MultiStepLR", "ExponentialLR", "CosineAnnealingLR")


def _starting_at_last_epoch(_: Function, scheduler: Any) -> None:
    scheduler._step_count, scheduler.last_epoch = 0, max(scheduler.last_epoch, 0)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The epoch parameter")
        scheduler.step(scheduler.last_epoch)


def _count_from_zero(scheduler: Any) -> None:
    scheduler.last_epoch = -1


def _restart_from_epoch(scheduler: Any) -> None:
    """On resuming, the whole count of epochs was taken for the place in the current cycle."""
    scheduler.T_cur = scheduler.last_epoch


def _restarts_going_on(todays: Function, scheduler: Any, epoch: Any = None) -> None:
    """Setting `last_epoch` back to -1 did not begin a new cycle."""
    is_rewound = epoch is None and scheduler.last_epoch == -1
    scheduler.last_epoch += is_rewound
    todays(scheduler, epoch)
    scheduler.last_epoch -= is_rewound


def _misreading_milestones(scheduler: Any) -> list[Any]:
    """It searched a Counter as if that were the sorted list, and so compared the epoch with counts."""
    passed = bisect_right(scheduler.milestones, scheduler.last_epoch)
    return [rate * scheduler.gamma**passed for rate in scheduler.base_lrs]


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    if old_torch.milestones_are_misread:
        changes.replace(lr_scheduler.MultiStepLR, "_get_closed_form_lr", _misreading_milestones)
    if not old_torch.rates_are_closed_form:
        return
    for kind in map(partial(getattr, lr_scheduler), _CLOSED):
        changes.replace(kind, "get_lr", kind._get_closed_form_lr)
        changes.replace(kind, "_get_closed_form_lr", lambda scheduler: scheduler.get_lr())  # which may be overridden
    wrap(changes, lr_scheduler.LRScheduler, "_initial_step", _starting_at_last_epoch)
    wrap(changes, lr_scheduler.ReduceLROnPlateau, "__init__", followed_by(_count_from_zero))
    wrap(changes, lr_scheduler.CosineAnnealingWarmRestarts, "__init__", followed_by(_restart_from_epoch))
    wrap(changes, lr_scheduler.CosineAnnealingWarmRestarts, "step", _restarts_going_on)
