"""A loader's workers warn in their own processes. This brings what they said into the summary that ends the run."""

from __future__ import annotations

from types import ModuleType
from typing import Any

from torch.utils.data.dataloader import _MultiProcessingDataLoaderIter

from compat.drift.notices import summarise_notices
from compat.drift.patching import Changes, Function
from compat.drift.wrapping import wrap
from compat.releases.libraries.torch import TorchBehaviour


def _with_notices(todays: Function, *args: Any, **kwargs: Any) -> Any:
    summarise_notices()
    return todays(*args, **kwargs)


def apply(_: ModuleType, changes: Changes, old_torch: TorchBehaviour) -> None:
    if hasattr(_MultiProcessingDataLoaderIter, "_process_data"):  # a private name, which a later torch may drop
        wrap(changes, _MultiProcessingDataLoaderIter, "_process_data", _with_notices)
