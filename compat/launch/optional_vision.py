"""Lightning imports torchmetrics, which imports any torchvision in sight, and fails if that one is old or broken."""

from __future__ import annotations

import sys
from importlib import import_module
from types import ModuleType

from compat.drift.patching import Changes, ImportWatcher

_FLAGS = "torchmetrics.utilities.imports"
_NEEDED = ("resnet50", "vgg16", "VGG16_Weights")  # what torchmetrics takes from torchvision.models as it loads


def hide_if_unusable(changes: Changes) -> None:
    """Have torchmetrics, when it is imported, do without a torchvision that it could not use."""
    if _FLAGS not in sys.modules:
        watcher = ImportWatcher({_FLAGS}, _check)
        changes.on_undo(watcher.stop)
        watcher.start()


def _check(flags: ModuleType) -> None:
    try:
        import_module("torchvision.transforms")
        models = import_module("torchvision.models")
        for name in _NEEDED:
            getattr(models, name)
    except Exception:  # one built for another torch raises RuntimeError or AttributeError
        vars(flags)["_TORCHVISION_AVAILABLE"] = False
