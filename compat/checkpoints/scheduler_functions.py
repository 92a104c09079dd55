"""The functions that the scheduler of weight averaging used to leave in its state."""

from __future__ import annotations

import math
from collections.abc import Callable


def _cosine_share(share: float) -> float:
    return (1 - math.cos(math.pi * share)) / 2


def _same_share(share: float) -> float:
    return share


FUNCTIONS: dict[str, Callable[[float], float]] = {
    "torch.optim.swa_utils.SWALR._cosine_anneal": _cosine_share,
    "torch.optim.swa_utils.SWALR._linear_anneal": _same_share,
}
