"""torch 1.6 did not seed NumPy in a DataLoader's workers, so each went on from its parent's state."""

from __future__ import annotations

from importlib import import_module
from types import ModuleType

from compat.drift.patching import Changes


def apply(_: ModuleType, changes: Changes) -> None:
    changes.replace(import_module("torch.utils.data._utils.worker"), "HAS_NUMPY", False)
