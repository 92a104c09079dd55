"""Giving each rank its share of a loader, as each release did. [ddp_training]"""

from __future__ import annotations

import copy
from typing import Any

from torch.utils.data import (
    BatchSampler,
    DataLoader,
    DistributedSampler,
    IterableDataset,
    RandomSampler,
    SequentialSampler,
)

from compat.errors import MisconfigurationException
from compat.releases import Release
from compat.rules import notify
from compat.runtime.ranks import Seat


def share_of(loader: Any, seat: Seat, release: Release, *, training: bool, overfits: bool) -> Any:
    rule = release.sampler_injection
    if rule == "none" or not isinstance(loader, DataLoader) or isinstance(loader.dataset, IterableDataset):
        return loader
    has_own_batches = loader.batch_sampler is not None and loader.batch_size is None
    own = loader.batch_sampler if has_own_batches else loader.sampler
    if type(own) not in (SequentialSampler, RandomSampler):
        if isinstance(own, DistributedSampler) and release.refuses_custom_samplers:
            return loader
        if release.refuses_custom_samplers or has_own_batches:
            raise MisconfigurationException(
                f"Sharing a loader out between ranks would drop its {type(own).__name__}. Make that sampler share the "
                "rows out itself, and pass replace_sampler_ddp=False."
            )
        if not isinstance(own, DistributedSampler):
            notify(f"Release {release.version} replaces a loader's {type(own).__name__} when there are several ranks.")

    dataset: Any = loader.dataset
    if rule == "training_only" and not training:
        return _with_sampler(loader, SequentialSampler(dataset))
    shuffles = rule == "all_shuffled" or (training and not (overfits and release.always_sets_sampler_epoch))
    return _with_sampler(loader, DistributedSampler(dataset, seat.world_size, seat.rank, shuffle=shuffles))


def _with_sampler(loader: DataLoader[Any], sampler: Any) -> DataLoader[Any]:
    """A copy, not a call of the constructor, whose parameters a subclass may have changed."""
    shared = copy.copy(loader)
    batches = None if loader.batch_size is None else BatchSampler(sampler, loader.batch_size, loader.drop_last)
    vars(shared).update(sampler=sampler, batch_sampler=batches, _iterator=None)
    return shared
