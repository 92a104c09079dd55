"""torchmetrics and TensorBoard import some libraries wherever they see them, and fail if one is unusable."""

from __future__ import annotations

import sys
from importlib import import_module
from importlib.machinery import PathFinder
from types import ModuleType

from compat.drift.callers import is_own_file
from compat.drift.patching import Changes

_FLAGS = "torchmetrics.utilities.imports"
_NO_TENSORFLOW = "tensorboard.compat.notf"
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
    """Have each of the two, when it is imported, do without what it could not use."""
    changes.when_imported(["tensorboard.compat"], _check_tensorflow)
    if _FLAGS not in sys.modules:
        changes.when_imported([_FLAGS], _check)


def _check(flags: ModuleType) -> None:
    for flag, modules in _TAKEN.items():
        if vars(flags).get(flag) and not all(_has(module, names) for module, names in modules.items()):
            vars(flags)[flag] = False


def _check_tensorflow(_: ModuleType) -> None:
    """A project's folder or file of that name passes for the library. TensorBoard looks for this marker first."""
    found = PathFinder.find_spec("tensorflow")
    if found is not None and (found.origin is None or is_own_file(found.origin)):
        sys.modules.setdefault(_NO_TENSORFLOW, ModuleType(_NO_TENSORFLOW))


def _has(module: str, names: tuple[str, ...]) -> bool:
    try:
        imported = import_module(module)
        return all(hasattr(imported, name) for name in names)
    except Exception:  # one built for another torch raises RuntimeError, and one that lacks its C library OSError
        return False
