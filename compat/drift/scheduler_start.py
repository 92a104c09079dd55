"""The schedulers that scale the current rate. In torch 1.6 they began at their base rates whenever the epoch was 0.

Warm-up wrappers rely on it: they hand over by asking `get_lr()` of a scheduler that has never stepped.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any
from weakref import WeakSet

from compat.drift.patching import Changes
from compat.drift.wrapping import Function, wrap

# Optimizers that have a scheduler which 1.6 lacked. Those are made to be chained, by today's rule.
_chained: WeakSet[Any] = WeakSet()


def _exponential(scheduler: Any, _: int, rate: Any) -> Any:
    return rate * scheduler.gamma


def _multiplicative(scheduler: Any, group: int, rate: Any) -> Any:
    return rate * scheduler.lr_lambdas[group](scheduler.last_epoch)


def _cosine(scheduler: Any, group: int, rate: Any) -> Any:
    epoch, span, floor = scheduler.last_epoch, scheduler.T_max, scheduler.eta_min
    if (epoch - 1 - span) % (2 * span) == 0:  # just past the floor, where there is nothing left to scale
        return rate + (scheduler.base_lrs[group] - floor) * (1 - math.cos(math.pi / span)) / 2
    now, before = (1 + math.cos(math.pi * each / span) for each in (epoch, epoch - 1))
    return now / before * (rate - floor) + floor


def _rates(following: Callable[[Any, int, Any], Any], todays: Function, scheduler: Any) -> Any:
    if scheduler.optimizer in _chained:
        return todays(scheduler)
    if scheduler.last_epoch == 0:
        return list(scheduler.base_lrs)
    return [following(scheduler, at, group["lr"]) for at, group in enumerate(scheduler.optimizer.param_groups)]


def _noting(todays: Function, scheduler: Any) -> Any:
    _chained.add(scheduler.optimizer)
    return todays(scheduler)


def apply(torch: ModuleType, changes: Changes) -> None:
    module = torch.optim.lr_scheduler
    wrap(changes, module.ExponentialLR, "get_lr", partial(_rates, _exponential))
    wrap(changes, module.MultiplicativeLR, "get_lr", partial(_rates, _multiplicative))
    wrap(changes, module.CosineAnnealingLR, "get_lr", partial(_rates, _cosine))
    for newer in module.ConstantLR, module.LinearLR, module.PolynomialLR:
        wrap(changes, newer, "get_lr", _noting)
