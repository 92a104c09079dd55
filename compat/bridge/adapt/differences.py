"""Saying what `adapt` leaves to the stock Trainer and to today's torch."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from lightning.pytorch.utilities.rank_zero import rank_zero_info
from torch.utils.data import RandomSampler, SubsetRandomSampler, WeightedRandomSampler

from compat.diagnostics import definition_of, warn_difference
from compat.loop.context import RunContext
from compat.releases import Release

_SEEDS_BY_HAND = 2**32  # torch draws its own seed from 64 bits
_RANDOM_SAMPLERS = (RandomSampler, SubsetRandomSampler, WeightedRandomSampler)


def announce_limits(release: Release) -> None:
    rank_zero_info(
        f"compat.adapt: the steps and hooks run as in Lightning {release.version}. Lightning 2's Trainer decides "
        "which batches run, when to log and when to save checkpoints, and adapt patches nothing in torch."
    )


@contextmanager
def watching_draws(run: RunContext, loader: Any) -> Iterator[None]:
    """Warn if a seeded fit shuffles, or draws in the batch that the block trains on."""
    before = _random_state(run.runtime.device)
    yield
    draws = not torch.equal(before, _random_state(run.runtime.device))
    shuffles = isinstance(getattr(loader, "sampler", None), _RANDOM_SAMPLERS)
    if (draws or shuffles) and torch.initial_seed() < _SEEDS_BY_HAND and not _draws_alike(run.release):
        warn_difference(
            "This fit is seeded, and draws random numbers. Lightning 2's Trainer fetches batches and resets the "
            f"random state at other moments than Lightning {run.release.version} did, so the same seed may give other "
            "numbers. For the old numbers, use the old Trainer under `lightning-compat run`.",
            definition_of(run.module.training_step),
        )


def _draws_alike(release: Release) -> bool:
    return release.sanity_random_state == "restored" and release.fetches_ahead_only_in_streams


def _random_state(device: torch.device) -> torch.Tensor:
    return torch.cuda.get_rng_state(device) if device.type == "cuda" else torch.get_rng_state()
