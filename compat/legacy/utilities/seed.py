"""Seeding Python, NumPy and torch at once."""

from __future__ import annotations

import os
import random
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import torch
from lightning.fabric.utilities.seed import _set_rng_states as _set_rng_states

from compat.diagnostics import warn_user
from compat.drift import imitated_torch
from compat.legacy.utilities.distributed import current_rank
from compat.releases import active_release

_LARGEST_SEED = 2**32 - 1  # NumPy's limit
_WORKERS = "PL_SEED_WORKERS"


def seed_everything(seed: Any = None, workers: bool = False) -> int:
    """Seed every generator, and return the seed. Without a usable one, one is picked at random.

    With `workers`, the Trainer gives `pl_worker_init_function` to each loader that has no such function.
    """
    variable = active_release().seed_variable
    if seed is None and variable == "PL_GLOBAL_SEED":
        seed = os.environ.get(variable)
    number = _usable(seed)
    os.environ[variable] = str(number)
    if workers or _WORKERS in os.environ:
        os.environ[_WORKERS] = str(int(workers))
    random.seed(number)
    np.random.seed(number)  # noqa: NPY002 (old scripts draw from the global generator)
    torch.manual_seed(number)
    return number


def _usable(seed: Any) -> int:
    with suppress(TypeError, ValueError, OverflowError):
        if 0 <= int(seed) <= _LARGEST_SEED:
            return int(seed)
    picked = random.randint(0, _LARGEST_SEED)
    warn_user(f"seed_everything got {seed!r}, not a number from 0 to {_LARGEST_SEED}, so it picked {picked}.")
    return picked


def seeds_workers() -> bool:
    return os.environ.get(_WORKERS, "0") not in ("", "0")


def reset_seed() -> None:
    """Start again from the seed that `seed_everything` was last given, if it has been called."""
    if "PL_GLOBAL_SEED" in os.environ:
        workers = active_release().reseeding_seeds_workers
        seed_everything(os.environ["PL_GLOBAL_SEED"], seeds_workers() if workers is None else workers)


def pl_worker_init_function(worker_id: int, rank: int | None = None) -> None:
    """Give a loader's worker streams of its own, the same ones as in 1.x. Lightning 2 derives others."""
    rank = current_rank() if rank is None else rank
    entropy = np.random.SeedSequence([torch.initial_seed() - worker_id, worker_id, rank])
    np.random.seed(entropy.generate_state(4))  # noqa: NPY002
    for_torch, for_python = entropy.spawn(2)
    old_torch = imitated_torch()
    width = np.uint32 if old_torch is not None and old_torch.seeds_have_32_bits else np.uint64
    torch.manual_seed(int(for_torch.generate_state(1, width)[0]))
    high, low = map(int, for_python.generate_state(2, np.uint64))
    random.seed(high << 64 | low)


def _collect_rng_states() -> dict[str, Any]:
    states = {"torch": torch.get_rng_state(), "numpy": np.random.get_state(), "python": random.getstate()}  # noqa: NPY002
    if torch.cuda.is_initialized() and active_release().isolates_gpu_rng:
        states["torch.cuda"] = torch.cuda.get_rng_state_all()
    return states


@contextmanager
def isolate_rng() -> Iterator[None]:
    """Restore the random generators after the block, so that the same numbers are drawn again."""
    states = _collect_rng_states()
    try:
        yield
    finally:
        _set_rng_states(states)
