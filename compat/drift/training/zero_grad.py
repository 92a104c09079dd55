"""`zero_grad()` left zeros, not None, so momentum kept moving a parameter that a step did not use."""

from __future__ import annotations

from types import ModuleType
from typing import Any

from compat.drift.patching import Changes, Function
from compat.drift.wrapping import wrap
from compat.releases.libraries.torch import TorchBehaviour


def _leaving_zeros(todays: Function, self: Any, set_to_none: bool = False) -> None:
    todays(self, set_to_none)


def apply(torch: ModuleType, changes: Changes, old_torch: TorchBehaviour) -> None:
    if not old_torch.zero_grad_leaves_zeros:
        return
    for owner in torch.optim.Optimizer, torch.nn.Module:
        wrap(changes, owner, "zero_grad", _leaving_zeros)
