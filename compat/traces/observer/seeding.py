"""Giving each random draw a seed that depends on what it is for, and not on what was drawn before.

Trainers ask for loaders and batches at different moments, and torch's samplers have changed their rules.
"""

from __future__ import annotations

import itertools
import multiprocessing
import random
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch.utils import data

from ...drift.patching import Changes
from .intercept import intercept


def reseed(*purpose: object) -> None:
    seed = _seed_for(purpose)
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    torch.default_generator.manual_seed(seed)  # torch.manual_seed takes a millisecond
    if torch.cuda.is_initialized():
        torch.cuda.manual_seed_all(seed)


@contextmanager
def seeded(*purpose: object) -> Iterator[None]:
    """Reseed for a block, and then put the generators back."""
    python, numpy, cpu = random.getstate(), np.random.get_state(), torch.get_rng_state()  # noqa: NPY002
    gpu = torch.cuda.get_rng_state() if torch.cuda.is_initialized() else None
    reseed(*purpose)
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002
        torch.set_rng_state(cpu)
        if gpu is not None:
            torch.cuda.set_rng_state(gpu)


def _seed_for(purpose: object) -> int:
    return zlib.crc32(repr(purpose).encode())


@contextmanager
def _forking(loader: Any) -> Iterator[None]:
    """Only a forked worker inherits these seeds, and from Python 3.14 that is no longer how Linux starts one."""
    method = multiprocessing.get_start_method(allow_none=True)
    is_default = sys.version_info >= (3, 14) and sys.platform == "linux" and method in (None, "forkserver")
    if not (is_default and loader.num_workers and loader.multiprocessing_context is None):
        yield
        return
    loader.multiprocessing_context = "fork"
    try:
        yield
    finally:
        loader.multiprocessing_context = None


def steady_loaders(changes: Changes, current_pass: Callable[[], object]) -> None:
    """Make what a DataLoader yields depend on nothing but `current_pass()`."""

    def start(original: Any, loader: Any) -> Any:
        with seeded("pass", current_pass()), _forking(loader):
            return original(loader)

    def in_turn(purpose: str) -> Any:
        def call(original: Any, owner: Any, *args: Any) -> Any:
            turn = next(vars(owner).setdefault("_recorded_turns", itertools.count()))
            with seeded(purpose, current_pass(), turn, getattr(data.get_worker_info(), "id", 0)):
                return original(owner, *args)

        return call

    def fetch(original: Any, fetcher: Any, indices: Any) -> Any:
        rows = indices if isinstance(indices, (list, tuple)) else [indices]
        with seeded("rows", current_pass(), [int(row) for row in rows if isinstance(row, (int, np.integer))]):
            return original(fetcher, indices)

    def shuffle(rule: Any) -> Any:
        return lambda _, sampler: iter(rule(sampler, np.random.RandomState(_seed_for(("order", current_pass())))))

    intercept(changes, data.DataLoader, "__iter__", start)
    intercept(changes, data.dataloader._BaseDataLoaderIter, "_next_index", in_turn("sampler"))
    intercept(changes, data._utils.fetch._IterableDatasetFetcher, "fetch", in_turn("stream"))
    intercept(changes, data._utils.fetch._MapDatasetFetcher, "fetch", fetch)
    intercept(changes, data.RandomSampler, "__iter__", shuffle(_random_order))
    intercept(changes, data.SubsetRandomSampler, "__iter__", shuffle(_subset_order))
    intercept(changes, data.WeightedRandomSampler, "__iter__", shuffle(_weighted_order))


def _random_order(sampler: Any, source: Any) -> list[int]:
    rows, wanted = len(sampler.data_source), sampler.num_samples
    if sampler.replacement:
        return source.randint(rows, size=wanted).tolist()
    rounds = -(-wanted // rows) if rows else 0
    return [row for _ in range(rounds) for row in source.permutation(rows).tolist()][:wanted]


def _subset_order(sampler: Any, source: Any) -> list[int]:
    return [sampler.indices[position] for position in source.permutation(len(sampler.indices)).tolist()]


def _weighted_order(sampler: Any, source: Any) -> list[int]:
    weights = sampler.weights.cpu().double().numpy()
    return source.choice(len(weights), sampler.num_samples, sampler.replacement, weights / weights.sum()).tolist()
