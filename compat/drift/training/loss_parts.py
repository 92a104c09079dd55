"""What the losses that are written out here have in common."""

from __future__ import annotations

import math

import torch
from torch import Tensor

from compat.drift.wrapping import is_eager_on_cpu


def reduction_of(size_average: bool | None = None, reduce: bool | None = None, reduction: str = "mean") -> str:
    """From the three arguments that end the signature of most losses."""
    if size_average is None and reduce is None:
        return reduction
    return torch.nn._reduction.legacy_get_string(size_average, reduce)


def reduced(loss: Tensor, reduction: str) -> Tensor:
    torch.nn._reduction.get_enum(reduction)  # refuses a name that it does not know
    return loss if reduction == "none" else loss.sum() if reduction == "sum" else loss.mean()


def widened(tensor: Tensor) -> Tensor:
    """Under autocast, torch works out its losses and distances in float32."""
    is_narrow = tensor.dtype in (torch.float16, torch.bfloat16)
    return tensor.float() if is_narrow and torch.is_autocast_enabled(tensor.device.type) else tensor


def is_surely_a_number(loss: Tensor) -> bool:
    """Whether `loss` is known to hold no NaN. A GPU is never asked, since the step would have to wait for it."""
    return is_eager_on_cpu(loss) and not math.isnan((loss.sum() if loss.dim() else loss).item())
