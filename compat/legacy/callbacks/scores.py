"""What checkpointing and early stopping share: a monitored score, and which way is better."""

from __future__ import annotations

import math
from typing import Any

import torch

from compat.core.values import placed
from compat.diagnostics import warn_user
from compat.errors import MisconfigurationException, user_error
from compat.releases import active_release
from compat.releases.behaviour.monitors import looks_maximised

Score = torch.Tensor | float


def resolve_mode(mode: str, monitor: str, auto_is_max: bool | None = None) -> str:
    """Either "min" or "max". Unless `auto_is_max` says, "auto" is guessed from the monitor's name."""
    if mode in ("min", "max"):
        return mode
    release = active_release()
    allowed = ("min", "max", "auto") if release.monitors_guess_mode else ("min", "max")
    if mode not in allowed and release.monitors_refuse_unknown_mode:
        raise MisconfigurationException(f"mode is {mode!r}. Give {' or '.join(map(repr, allowed))}.")
    if mode != "auto":
        warn_user(f'The mode {mode!r} is none of "min", "max" and "auto", so "auto" is used.', RuntimeWarning)
    if auto_is_max is None:
        auto_is_max = looks_maximised(monitor)
    return "max" if auto_is_max else "min"


def as_score(monitor: str | None, value: Any) -> Score:
    """`value` in the type that the release compared. Rounding to float32 decides ties."""
    try:
        score = torch.as_tensor(value).detach()
    except (TypeError, ValueError, RuntimeError):
        score = torch.empty(0)
    if score.numel() != 1:
        raise user_error(
            ValueError(
                f"The monitored metric `{monitor}` must be one number, but it is {value!r}. Reduce it first, with "
                ".mean() for example."
            )
        )
    return float(value) if active_release().callback_metrics_are_floats else score


def worst_score(mode: str) -> Score:
    return as_score(None, math.inf if mode == "min" else -math.inf)


def beside(earlier: Score, score: Score) -> Score:
    """`earlier` on the device of `score`. One that a checkpoint has restored is on the CPU."""
    if isinstance(earlier, torch.Tensor) and isinstance(score, torch.Tensor):
        return placed(earlier, score.device)
    return earlier


def is_better(mode: str, score: Score, than: Score) -> bool:
    than = beside(than, score)
    return bool(score < than if mode == "min" else score > than)
