"""`nn.init.trunc_normal_` took one uniform draw for each element. Today it draws again until a value fits."""

from __future__ import annotations

import math
from statistics import NormalDist
from typing import Any

import torch
from torch import Tensor

from compat.drift.patching import Changes, Function
from compat.drift.wrapping import wrap


def _truncated_normal(
    todays: Function,
    tensor: Tensor,
    mean: float = 0.0,
    std: float = 1.0,
    a: float = -2.0,
    b: float = 2.0,
    generator: Any = None,
) -> Any:
    if tensor.dtype not in (torch.float32, torch.float64) or tensor.is_meta or not std > 0:
        return todays(tensor, mean, std, a, b, generator)
    low, high = (2 * NormalDist(mean, std).cdf(end) - 1 for end in (a, b))
    with torch.no_grad():
        tensor.uniform_(low, high, generator=generator).erfinv_()
        return tensor.mul_(std * math.sqrt(2)).add_(mean).clamp_(a, b)


def apply(changes: Changes) -> None:
    wrap(changes, torch.nn.init, "trunc_normal_", _truncated_normal)
