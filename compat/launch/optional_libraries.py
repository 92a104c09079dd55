"""Lightning imports torchmetrics, which imports some libraries wherever it sees them, and fails if one is broken."""

from __future__ import annotations

import sys
from importlib import import_module
from types import ModuleType

from compat.drift.patching import Changes

_FLAGS = "torchmetrics.utilities.imports"
# What torchmetrics takes from each module as it loads, by the flag that lets it.
_TAKEN: dict[str, dict[str, tuple[str, ...]]] = {
    "_TORCHVISION_AVAILABLE": {
        "torchvision.transforms": (),
        "torchvision.models": ("resnet50", "vgg16", "VGG16_Weights"),
    },
    "_TRANSFORMERS_GREATER_EQUAL_4_4": {"transformers": ("AutoModel", "AutoTokenizer")},
    "_LIBROSA_AVAILABLE": {"librosa": ()},
    "_MATPLOTLIB_AVAILABLE": {"matplotlib.pyplot": ()},
    "_SCIPI_AVAILABLE": {"scipy.signal": ()},
    "_EINOPS_AVAILABLE": {"einops": ("rearrange",)},
}


def hide_unusable(changes: Changes) -> None:
    """Have torchmetrics, when it is imported, do without each that it could not use."""
    if _FLAGS not in sys.modules:
        changes.when_imported([_FLAGS], _check)


def _check(flags: ModuleType) -> None:
    for flag, modules in _TAKEN.items():
        if vars(flags).get(flag) and not all(_has(module, names) for module, names in modules.items()):
            vars(flags)[flag] = False


def _has(module: str, names: tuple[str, ...]) -> bool:
    try:
        imported = import_module(module)
        return all(hasattr(imported, name) for name in names)
    except Exception:  # one built for another torch raises RuntimeError, and one that lacks its C library OSError
        return False
