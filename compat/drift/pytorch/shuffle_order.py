"""The random samplers of torch before 1.11. Those of 1.6 drew a whole epoch from the global generator at once."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import torch

from compat.drift.patching import Changes, Function
from compat.drift.wrapping import wrap
from compat.releases.libraries.torch import TorchBehaviour


def _drawn_by(sampler: Any) -> dict[str, Any]:
    generator = getattr(sampler, "generator", None)  # an old subclass may never have called our __init__
    return {"generator": generator, "device": "cpu" if generator is None else generator.device}


def _random(todays: Function, sampler: Any) -> Iterator[int]:
    rows = len(sampler.data_source)
    if sampler.replacement:
        return iter(torch.randint(rows, (sampler.num_samples,), **_drawn_by(sampler)).tolist())
    if getattr(sampler, "_num_samples", None) not in (None, rows):  # which 1.6 refused
        return todays(sampler)
    return iter(torch.randperm(rows, **_drawn_by(sampler)).tolist())


def _one_round(old_torch: TorchBehaviour, todays: Function, sampler: Any) -> Iterator[int]:
    rows = len(sampler.data_source)
    if sampler.replacement or getattr(sampler, "_num_samples", None) not in (None, rows):
        yield from todays(sampler)
        return
    drawn_by = _drawn_by(sampler)
    if drawn_by["generator"] is None:
        seed = int(torch.empty((), dtype=torch.int64, device="cpu").random_())
        if old_torch.shuffle == "own":
            drawn_by["generator"] = torch.Generator().manual_seed(seed)
    yield from torch.randperm(rows, **drawn_by).tolist()


def _subset(_: Function, sampler: Any) -> Iterator[int]:
    order = torch.randperm(len(sampler.indices), **_drawn_by(sampler)).tolist()
    return (sampler.indices[position] for position in order)


def _weighted(_: Function, sampler: Any) -> Iterator[int]:
    generator = _drawn_by(sampler)["generator"]
    return iter(
        torch.multinomial(sampler.weights, sampler.num_samples, sampler.replacement, generator=generator).tolist()
    )


def _reset(todays: Function, batches: Any, loader: Any, first_iter: bool = False) -> None:
    """Today a loader with workers asks its sampler for a second pass, and so one that shuffles draws twice."""
    sampler = batches._index_sampler
    if first_iter:
        batches._index_sampler = batches._sampler_iter
    try:
        todays(batches, loader, first_iter)
    finally:
        batches._index_sampler = sampler


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    data = torch.utils.data
    if old_torch.shuffle == "global":
        wrap(changes, data.RandomSampler, "__iter__", _random)
    elif old_torch.draws_one_round:
        wrap(changes, data.RandomSampler, "__iter__", partial(_one_round, old_torch))
    if old_torch.samplers_draw_at_once:
        wrap(changes, data.SubsetRandomSampler, "__iter__", _subset)
        wrap(changes, data.WeightedRandomSampler, "__iter__", _weighted)
    if old_torch.workers_start_sampler_once:
        wrap(changes, data.dataloader._BaseDataLoaderIter, "_reset", _reset)
