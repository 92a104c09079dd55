"""`zero_grad()` left zeros, not None, so momentum kept moving a parameter that a step did not use."""

from __future__ import annotations

from types import ModuleType

from compat.drift.patching import Changes
from compat.drift.rerouting import set_default
from compat.releases.libraries.torch import TorchBehaviour


def apply(torch: ModuleType, changes: Changes, old_torch: TorchBehaviour) -> None:
    if old_torch.zero_grad_leaves_zeros:
        for owner in torch.optim.Optimizer, torch.nn.Module:
            set_default(changes, owner.zero_grad, "set_to_none", False)
