"""`SequentialLR`: the rate that it started from, and how it handed over to its next part."""

from __future__ import annotations

import warnings
from bisect import bisect_right
from functools import partial
from typing import Any

from torch.optim import lr_scheduler

from compat.drift.patching import Changes, Function
from compat.drift.wrapping import wrap
from compat.releases.libraries.torch import TorchBehaviour


def _start(
    starts: str, _: Function, self: Any, optimizer: Any, schedulers: Any, milestones: Any, last_epoch: int = -1
) -> None:
    if any(part.optimizer is not optimizer for part in schedulers):
        raise ValueError("Every scheduler in a SequentialLR must belong to the optimizer that it is given.")
    if len(milestones) != len(schedulers) - 1:
        raise ValueError(f"{len(schedulers)} schedulers need {len(schedulers) - 1} milestones, not {len(milestones)}.")
    self.optimizer, self.last_epoch = optimizer, last_epoch + 1
    self._schedulers, self._milestones = schedulers, milestones
    if starts == "from_first":
        for group in optimizer.param_groups:
            group["lr"] = group["initial_lr"]
        for part in schedulers:
            part.last_epoch -= 1
        schedulers[0]._initial_step()
    self._last_lr = schedulers[0].get_last_lr()


def _step(todays: Function, self: Any) -> None:
    """Today a part takes over without a call of its `step`, which warm restarts and subclasses do their work in."""
    if self.last_epoch + 1 not in self._milestones:
        todays(self)
        return
    self.last_epoch += 1
    part = self._schedulers[bisect_right(self._milestones, self.last_epoch)]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The epoch parameter")
        part.step(0)
    self._last_lr = part.get_last_lr()


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    if (starts := old_torch.sequence_starts) != "todays":
        wrap(changes, lr_scheduler.SequentialLR, "__init__", partial(_start, starts))
        wrap(changes, lr_scheduler.SequentialLR, "step", _step)
