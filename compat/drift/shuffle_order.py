"""The random samplers of torch 1.6, which drew a whole epoch from the global generator as soon as it began."""

from __future__ import annotations

from collections.abc import Iterator
from types import ModuleType
from typing import Any

import torch

from compat.drift.patching import Changes
from compat.drift.wrapping import Function, wrap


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


def _subset(_: Function, sampler: Any) -> Iterator[int]:
    order = torch.randperm(len(sampler.indices), **_drawn_by(sampler)).tolist()
    return (sampler.indices[position] for position in order)


def _weighted(todays: Function, sampler: Any) -> Iterator[int]:
    weights = sampler.weights
    if sampler.replacement or not weights.is_cpu or sampler.num_samples > (weights > 0).sum():
        return iter(list(todays(sampler)))
    keys = torch.empty_like(weights).uniform_(generator=_drawn_by(sampler)["generator"]).log() / weights
    return iter(keys.topk(sampler.num_samples).indices.tolist())


def apply(_: ModuleType, changes: Changes) -> None:
    wrap(changes, torch.utils.data.RandomSampler, "__iter__", _random)
    wrap(changes, torch.utils.data.SubsetRandomSampler, "__iter__", _subset)
    wrap(changes, torch.utils.data.WeightedRandomSampler, "__iter__", _weighted)
