"""The schedulers that scale the current rate. In torch 1.x they started afresh whenever the epoch was 0, and only then.

Warm-up wrappers rely on it: they hand over by asking `get_lr()` of a scheduler that has never stepped.
So does code that resumes by `last_epoch`.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any
from weakref import WeakSet

from compat.drift.patching import Changes, Function
from compat.drift.wrapping import wrap
from compat.releases.libraries.torch import TorchBehaviour

_Rule = Callable[[Any, int, Any], Any]  # from a scheduler, a group's number and its rate, the next rate

# Optimizers that have a scheduler which 1.9 lacked. Those are made to be chained, by today's rule.
_chained: WeakSet[Any] = WeakSet()


def _exponential(scheduler: Any, _: int, rate: Any) -> Any:
    return rate * scheduler.gamma


def _multiplicative(scheduler: Any, group: int, rate: Any) -> Any:
    if group >= len(scheduler.lr_lambdas):  # it was added after the scheduler
        return rate
    return rate * scheduler.lr_lambdas[group](scheduler.last_epoch)


def _cosine(scheduler: Any, group: int, rate: Any) -> Any:
    epoch, span, floor = scheduler.last_epoch, scheduler.T_max, scheduler.eta_min
    if (epoch - 1 - span) % (2 * span) == 0:  # just past the floor, where there is nothing left to scale
        if group >= len(scheduler.base_lrs):
            return rate
        return rate + (scheduler.base_lrs[group] - floor) * (1 - math.cos(math.pi / span)) / 2
    now, before = (1 + math.cos(math.pi * each / span) for each in (epoch, epoch - 1))
    return now / before * (rate - floor) + floor


def _resuming_cosine(scheduler: Any, group: int, rate: Any) -> Any:
    if scheduler._step_count != 1:
        return _cosine(scheduler, group, rate)
    share = (1 + math.cos(math.pi * scheduler.last_epoch / scheduler.T_max)) / 2
    return scheduler.eta_min + (scheduler.base_lrs[group] - scheduler.eta_min) * share


def _linear(scheduler: Any, _: int, rate: Any) -> Any:
    epoch, span, start = scheduler.last_epoch, scheduler.total_iters, scheduler.start_factor
    rise = scheduler.end_factor - start
    return rate if epoch > span else rate * (1 + rise / (span * start + (epoch - 1) * rise))


def _polynomial(scheduler: Any, _: int, rate: Any) -> Any:
    epoch, span = scheduler.last_epoch, scheduler.total_iters
    return rate if epoch > span else rate * ((span - epoch) / (span - epoch + 1)) ** scheduler.power


def _following(rule: _Rule, scheduler: Any) -> list[Any]:
    return [rule(scheduler, at, group["lr"]) for at, group in enumerate(scheduler.optimizer.param_groups)]


def _from_base(rule: _Rule, todays: Function, scheduler: Any) -> Any:
    if scheduler.optimizer in _chained:
        return todays(scheduler)
    return _following(rule, scheduler) if scheduler.last_epoch else list(scheduler.base_lrs)


def _from_current(rule: _Rule, _: Function, scheduler: Any) -> Any:
    return _following(rule if scheduler.last_epoch else lambda _, __, rate: rate, scheduler)


def _linear_rates(todays: Function, scheduler: Any) -> Any:
    return _following(_linear, scheduler) if scheduler.last_epoch > 0 else todays(scheduler)


def _noting(todays: Function, scheduler: Any) -> Any:
    _chained.add(scheduler.optimizer)
    return todays(scheduler)


def apply(torch: ModuleType, changes: Changes, old_torch: TorchBehaviour) -> None:
    module = torch.optim.lr_scheduler
    rates = _from_base if old_torch.schedulers_start_from_base else _from_current
    cosine = _resuming_cosine if old_torch.cosine_resumes_in_closed_form else _cosine
    wrap(changes, module.ExponentialLR, "get_lr", partial(rates, _exponential))
    wrap(changes, module.MultiplicativeLR, "get_lr", partial(rates, _multiplicative))
    wrap(changes, module.CosineAnnealingLR, "get_lr", partial(rates, cosine))
    if old_torch.schedulers_start_from_base:
        for newer in module.ConstantLR, module.LinearLR, module.PolynomialLR:
            wrap(changes, newer, "get_lr", _noting)
    else:
        wrap(changes, module.LinearLR, "get_lr", _linear_rates)
        wrap(changes, module.PolynomialLR, "get_lr", partial(_from_current, _polynomial))
