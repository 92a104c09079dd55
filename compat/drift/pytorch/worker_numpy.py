"""Before 1.9, torch did not seed NumPy in a DataLoader's workers, so each went on from its parent's state."""

from __future__ import annotations

from importlib import import_module

from compat.drift.patching import Changes
from compat.releases.libraries.torch import TorchBehaviour


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    if old_torch.workers_share_numpy_state:
        changes.replace(import_module("torch.utils.data._utils.worker"), "HAS_NUMPY", False)
