"""The schedulers' `verbose`. It came last, but in torch 1.6 it was ReduceLROnPlateau's fifth, as `threshold` is now."""

from __future__ import annotations

import functools
import inspect
from types import ModuleType
from typing import Any

from compat.drift.patching import Changes, Function
from compat.releases.libraries.torch import TorchBehaviour

_PLATEAU_POSITION = 4


def _taking_verbose(todays: Function, position: int) -> Function:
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


def _reporting(todays: Function, self: Any, *args: Any, **kwargs: Any) -> Any:
    if not self.verbose:
        return todays(self, *args, **kwargs)
    before = [float(group["lr"]) for group in self.optimizer.param_groups]
    result = todays(self, *args, **kwargs)
    for number, (rate, group) in enumerate(zip(before, self.optimizer.param_groups, strict=True)):
        if group["lr"] != rate:
            _report(self.last_epoch, number, group["lr"])
    return result


def _print_lr(self: Any, is_verbose: bool, group: int, lr: float, epoch: int | None = None) -> None:
    """A subclass with its own `step` calls `print_lr`."""
    if is_verbose:
        _report(self.last_epoch if epoch is None else epoch, group, lr)


def _report(step: int, group: int, rate: float) -> None:
    print(f"Scheduler step {step}: the learning rate of group {group} is now {rate:.4e}")


def apply(torch: ModuleType, changes: Changes, old_torch: TorchBehaviour) -> None:
    module = torch.optim.lr_scheduler
    changes.add(module.LRScheduler, "verbose", False)
    changes.add(module.LRScheduler, "print_lr", _print_lr)
    for scheduler in (getattr(module, name) for name in module.__all__):
        own = vars(scheduler)
        parameters = list(inspect.signature(scheduler.__init__).parameters)[1:]
        if scheduler is module.ReduceLROnPlateau:
            position = _PLATEAU_POSITION if old_torch.plateau_takes_verbose_fifth else len(parameters)
            changes.replace(scheduler, "__init__", _taking_verbose(own["__init__"], position))
        elif "__init__" in own and parameters[-1] == "last_epoch":
            changes.replace(scheduler, "__init__", _taking_verbose(own["__init__"], len(parameters)))
        if "step" in own:
            changes.intercept(scheduler, "step", _reporting)
