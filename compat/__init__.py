"""Run code written for old PyTorch Lightning on today's stack.

Importing this package imports neither torch nor Lightning, and changes nothing until `install` is called.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from compat import wiring  # noqa: F401
from compat.diagnostics import LegacyDeprecationWarning
from compat.errors import MisconfigurationException
from compat.launch.install import install, installed, uninstall

if TYPE_CHECKING:
    from compat.bridge.adapt.adapter import adapt
    from compat.checkpoints.loading import load_checkpoint
    from compat.core.closure import AbstractClosure, Closure
    from compat.core.closure_result import ClosureResult
    from compat.core.collection import ResultCollection
    from compat.core.dict_result import process_dict_result
    from compat.core.distributed import reduce_distributed_output
    from compat.core.helpers import active_optimizers, build_training_step_kwargs, check_finite_loss, extract_hiddens
    from compat.core.result import EvalResult, Result, TrainResult

__version__ = "0.1.0"

__all__ = [
    "AbstractClosure",
    "Closure",
    "ClosureResult",
    "EvalResult",
    "LegacyDeprecationWarning",
    "MisconfigurationException",
    "Result",
    "ResultCollection",
    "TrainResult",
    "active_optimizers",
    "adapt",
    "build_training_step_kwargs",
    "check_finite_loss",
    "extract_hiddens",
    "install",
    "installed",
    "load_checkpoint",
    "process_dict_result",
    "reduce_distributed_output",
    "uninstall",
]

_NEED_TORCH = {
    "bridge.adapt.adapter": "adapt",
    "core.closure": "AbstractClosure Closure",
    "core.closure_result": "ClosureResult",
    "core.collection": "ResultCollection",
    "core.dict_result": "process_dict_result",
    "core.distributed": "reduce_distributed_output",
    "core.helpers": "active_optimizers build_training_step_kwargs check_finite_loss extract_hiddens",
    "core.result": "EvalResult Result TrainResult",
    "checkpoints.loading": "load_checkpoint",
}


def __getattr__(name: str) -> Any:
    if name == "legacy":
        return import_module("compat.legacy")
    for module, names in _NEED_TORCH.items():
        if name in names.split():
            return globals().setdefault(name, getattr(import_module(f"compat.{module}"), name))
    raise AttributeError(f"module 'compat' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__", "legacy"]
