"""Giving each rank its share of a loader, as each release did. [ddp_training]"""

from __future__ import annotations

import copy
import os
from typing import Any, Literal

from lightning.fabric.utilities.distributed import DistributedSamplerWrapper
from lightning.pytorch.overrides.distributed import UnrepeatedDistributedSampler, UnrepeatedDistributedSamplerWrapper
from torch.utils.data import (
    BatchSampler,
    DataLoader,
    DistributedSampler,
    IterableDataset,
    RandomSampler,
    SequentialSampler,
)

from compat.diagnostics import warn_user
from compat.errors import MisconfigurationException
from compat.releases import Release, active_release
from compat.runtime import batch_samplers
from compat.runtime.ranks import RankInfo

Use = Literal["train", "evaluate", "predict"]


def share_of(loader: Any, rank_info: RankInfo, release: Release, *, use: Use, overfits: bool) -> Any:
    rule = release.sampler_injection
    if rule == "none" or not isinstance(loader, DataLoader) or isinstance(loader.dataset, IterableDataset):
        return loader
    has_own_batches = loader.batch_sampler is not None and loader.batch_size is None
    own = loader.batch_sampler if has_own_batches and not release.rebuilds_batch_samplers else loader.sampler
    if isinstance(own, DistributedSampler) and release.refuses_custom_samplers:
        return loader
    if type(own) not in (SequentialSampler, RandomSampler) and not release.ranks_wrap_custom_samplers:
        if release.refuses_custom_samplers or has_own_batches:
            raise would_drop(own)
        if not isinstance(own, DistributedSampler):
            warn_user(
                f"Lightning {release.version} replaces a loader's {type(own).__name__} when there are several ranks, "
                "so that sampler has no effect in this run either. To keep it, make it give each rank its own "
                "samples, and pass replace_sampler_ddp=False if the Trainer takes that argument."
            )

    dataset: Any = loader.dataset
    hides_it = not release.sets_every_sampler_epoch
    if rule == "training_only" and use != "train":
        return with_sampler(loader, SequentialSampler(dataset), hides_it=hides_it)
    is_asked = use == "train" or (release.evaluation_shuffles_if_asked and not isinstance(own, SequentialSampler))
    shuffles = rule == "all_shuffled" or (is_asked and not (overfits and release.always_sets_sampler_epoch))
    seed = int(os.environ.get("PL_GLOBAL_SEED", 0)) if release.sampler_takes_global_seed else 0
    rank, world_size = rank_info.rank, rank_info.world_size
    options: dict[str, Any] = {"num_replicas": world_size, "rank": rank, "shuffle": shuffles, "seed": seed}
    if release.ranks_wrap_custom_samplers:
        wrapper = UnrepeatedDistributedSamplerWrapper if use == "predict" else DistributedSamplerWrapper
        return with_sampler(loader, wrapper(loader.sampler, **options), hides_it=hides_it)
    kind = UnrepeatedDistributedSampler if use == "predict" else DistributedSampler
    return with_sampler(loader, kind(dataset, **options), hides_it=hides_it)


def would_drop(sampler: Any, switch: str = "replace_sampler_ddp") -> MisconfigurationException:
    return MisconfigurationException(
        f"Splitting this DataLoader between the ranks would drop its {type(sampler).__name__}. Make that sampler give "
        f"each rank its own samples, and pass {switch}=False."
    )


def with_sampler(loader: DataLoader[Any], sampler: Any, *, hides_it: bool) -> DataLoader[Any]:
    """A copy, not a call of the constructor, whose parameters a subclass may have changed.

    With `hides_it`, a loader with its own batch sampler keeps its `sampler`, so the new one is told no epoch.
    """
    shared = copy.copy(loader)
    batches: Any = loader.batch_sampler
    if loader.batch_size is not None:
        batches = BatchSampler(sampler, loader.batch_size, loader.drop_last)
    elif batches is not None:
        try:
            batches = batch_samplers.rebuilt(
                batches, sampler, keeps_arguments=active_release().batch_samplers_keep_arguments
            )
        except (AttributeError, TypeError) as error:
            raise would_drop(batches) from error
        if hides_it:
            sampler = loader.sampler
    vars(shared).update(sampler=sampler, batch_sampler=batches, _iterator=None)
    return shared
