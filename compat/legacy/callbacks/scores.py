"""What checkpointing and early stopping share: a monitored score, and which way is better."""

from __future__ import annotations

import math
from typing import Any

import torch

from compat.diagnostics import warn_user
from compat.errors import user_error
from compat.releases import active_release


def direction(mode: str, *, maximises_unasked: bool) -> str:
    if mode in ("min", "max"):
        return mode
    if mode != "auto":
        warn_user(f'The mode {mode!r} is none of "min", "max" and "auto", so "auto" is used.', RuntimeWarning)
    return "max" if maximises_unasked else "min"


def as_score(monitor: str | None, value: Any) -> Any:
    """`value` in the type that the release compared. Rounding to float32 decides ties."""
    try:
        score = torch.as_tensor(value).detach()
    except (TypeError, ValueError, RuntimeError):
        score = torch.empty(0)
    if score.numel() != 1:
        raise user_error(
            ValueError(f"The monitor `{monitor}` must be one number, but it is {value!r}. Reduce it first.")
        )
    return float(value) if active_release().callback_metrics_are_floats else score


def worst_score(mode: str) -> Any:
    return as_score(None, math.inf if mode == "min" else -math.inf)


def is_better(mode: str, score: Any, than: Any) -> bool:
    return bool(score < than if mode == "min" else score > than)
