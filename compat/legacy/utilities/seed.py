"""Seeding Python, NumPy and torch at once."""

from __future__ import annotations

import os
import random
from contextlib import suppress
from typing import Any

import numpy as np
import torch

from compat.releases import active_release
from compat.releases.toolbox import toolbox_of
from compat.rules import notify

__all__ = ["seed_everything"]

_LARGEST_SEED = 2**32 - 1  # NumPy's limit


def seed_everything(seed: Any = None) -> int:
    """Seed every generator, and return the seed. Without a usable one, one is picked at random."""
    variable = toolbox_of(active_release()).seed_variable
    if seed is None and variable == "PL_GLOBAL_SEED":
        seed = os.environ.get(variable)
    number = _usable(seed)
    os.environ[variable] = str(number)
    random.seed(number)
    np.random.seed(number)  # noqa: NPY002 (old scripts draw from the global generator)
    torch.manual_seed(number)
    return number


def _usable(seed: Any) -> int:
    with suppress(TypeError, ValueError, OverflowError):
        if 0 <= int(seed) <= _LARGEST_SEED:
            return int(seed)
    picked = random.randint(0, _LARGEST_SEED)
    notify(f"seed_everything got {seed!r}, not a number from 0 to {_LARGEST_SEED}, so it picked {picked}.")
    return picked
