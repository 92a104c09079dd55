"""The schedulers' `verbose`. It was ReduceLROnPlateau's fifth argument, where `threshold` is now."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from types import ModuleType
from typing import Any

from compat.drift.patching import Changes

_Method = Callable[..., Any]
_PLATEAU_POSITION = 4


def _taking_verbose(todays: _Method, position: int) -> _Method:
    @functools.wraps(todays)
    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        verbose = args[position] if len(args) > position else kwargs.pop("verbose", False)
        todays(self, *args[:position], *args[position + 1 :], **kwargs)
        if verbose:
            self.verbose = verbose

    # Configuration systems pass on only the arguments that a signature lists.
    signature = inspect.signature(todays)
    parameters = list(signature.parameters.values())
    parameters.insert(
        position + 1, inspect.Parameter("verbose", inspect.Parameter.POSITIONAL_OR_KEYWORD, default=False)
    )
    vars(__init__)["__signature__"] = signature.replace(parameters=parameters)
    return __init__


def _reporting(todays: _Method) -> _Method:
    @functools.wraps(todays)
    def step(self: Any, *args: Any, **kwargs: Any) -> Any:
        if not self.verbose:
            return todays(self, *args, **kwargs)
        before = [float(group["lr"]) for group in self.optimizer.param_groups]
        result = todays(self, *args, **kwargs)
        for number, (rate, group) in enumerate(zip(before, self.optimizer.param_groups, strict=True)):
            if group["lr"] != rate:
                print(f"Scheduler step {self.last_epoch}: the learning rate of group {number} is now {group['lr']:.4e}")
        return result

    return step


def apply(torch: ModuleType, changes: Changes) -> None:
    module = torch.optim.lr_scheduler
    changes.add(module.LRScheduler, "verbose", False)
    for scheduler in (getattr(module, name) for name in module.__all__):
        own = vars(scheduler)
        parameters = list(inspect.signature(scheduler.__init__).parameters)[1:]
        if scheduler is module.ReduceLROnPlateau:
            changes.replace(scheduler, "__init__", _taking_verbose(own["__init__"], _PLATEAU_POSITION))
        elif "__init__" in own and parameters[-1] == "last_epoch":
            changes.replace(scheduler, "__init__", _taking_verbose(own["__init__"], len(parameters)))
        if "step" in own:
            changes.replace(scheduler, "step", _reporting(own["step"]))
