"""Refusals and warnings that several metrics share."""

from __future__ import annotations

from collections.abc import Sequence

from torch import Tensor

from compat.diagnostics import warn_user
from compat.errors import user_error
from compat.releases import active_release


def require_choice(name: str, value: object, choices: Sequence[object], error: type[Exception] = ValueError) -> None:
    if value not in choices:
        raise user_error(error(f"{name}={value!r} is unknown. Choose from {', '.join(map(repr, choices))}."))


def require_same_shape(pred: Tensor, target: Tensor, error: type[Exception] | None = None) -> None:
    if pred.shape != target.shape:
        message = (
            f"The predictions have shape {tuple(pred.shape)} but the target has {tuple(target.shape)}. "
            "Give this metric one prediction for each target."
        )
        raise user_error((error or active_release().metric_shape_error)(message))


def report_ignored(metric: str, argument: str) -> None:
    warn_user(f"{metric} ignores `{argument}`, as it did in PyTorch Lightning {active_release().version}.")
