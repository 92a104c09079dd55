"""How a `DataLoader` counted and collated its batches before torch 1.6."""

from __future__ import annotations

from typing import Any

from torch.utils import data
from torch.utils.data._utils import collate

from compat.diagnostics import warn_user
from compat.drift.patching import Changes, Function
from compat.drift.wrapping import wrap
from compat.releases.libraries.torch import TorchBehaviour


def _length(todays: Function, loader: Any) -> int:
    batches = todays(loader)
    return len(loader.dataset) if isinstance(loader.dataset, data.IterableDataset) else batches  # type: ignore[arg-type]


def _to_shortest(todays: Function, batch: Any, **options: Any) -> Any:
    if type(batch[0]) in (list, tuple) and len(lengths := set(map(len, batch))) > 1:
        warn_user(
            "The samples of a batch hold lists of unequal lengths. The DataLoader cut them to the shortest, as it did "
            "before torch 1.6. To keep every element, pad the lists in a `collate_fn`."
        )
        batch = [sample[: min(lengths)] for sample in batch]
    return todays(batch, **options)


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    if old_torch.counts_stream_in_samples:
        wrap(changes, data.DataLoader, "__len__", _length)
    if old_torch.collates_to_shortest:
        wrap(changes, collate, "collate", _to_shortest)
