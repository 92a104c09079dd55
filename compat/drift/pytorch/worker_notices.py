"""A loader's workers warn in their own processes. This brings what they said into the summary that ends the run."""

from __future__ import annotations

from types import ModuleType
from typing import Any

from torch.utils.data.dataloader import _MultiProcessingDataLoaderIter

from compat.drift.notices import remark_given
from compat.drift.patching import Changes
from compat.drift.wrapping import Function, wrap
from compat.releases.libraries.torch import TorchBehaviour


def _remarking(todays: Function, *args: Any, **kwargs: Any) -> Any:
    remark_given()
    return todays(*args, **kwargs)


def apply(_: ModuleType, changes: Changes, habits: TorchBehaviour) -> None:
    if hasattr(_MultiProcessingDataLoaderIter, "_process_data"):  # a private name, which a later torch may drop
        wrap(changes, _MultiProcessingDataLoaderIter, "_process_data", _remarking)
