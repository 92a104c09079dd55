"""A loader's workers warn in their own processes. This brings what they said into the summary that ends the run."""

from __future__ import annotations

from typing import Any

from torch.utils.data.dataloader import _MultiProcessingDataLoaderIter

from compat.drift.notices import summarise_notices
from compat.drift.patching import Changes, Function
from compat.drift.wrapping import wrap


def _with_notices(todays: Function, *args: Any, **kwargs: Any) -> Any:
    summarise_notices()
    return todays(*args, **kwargs)


def apply(changes: Changes) -> None:
    if hasattr(_MultiProcessingDataLoaderIter, "_process_data"):  # a private name, which a later torch may drop
        wrap(changes, _MultiProcessingDataLoaderIter, "_process_data", _with_notices)
