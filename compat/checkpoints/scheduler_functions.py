"""The functions that torch's schedulers used to leave in their state. Some took the whole scheduler along."""

from __future__ import annotations

import math
from collections.abc import Callable


def _cosine_between(start: float, end: float, share: float) -> float:
    return end + (start - end) / 2.0 * (math.cos(math.pi * share) + 1)


def _line_between(start: float, end: float, share: float) -> float:
    return (end - start) * share + start


def _cosine_share(share: float) -> float:
    return (1 - math.cos(math.pi * share)) / 2


def _same_share(share: float) -> float:
    return share


FUNCTIONS: dict[str, Callable[..., float]] = {
    "torch.optim.lr_scheduler.OneCycleLR._annealing_cos": _cosine_between,
    "torch.optim.lr_scheduler.OneCycleLR._annealing_linear": _line_between,
    "torch.optim.swa_utils.SWALR._cosine_anneal": _cosine_share,
    "torch.optim.swa_utils.SWALR._linear_anneal": _same_share,
}
