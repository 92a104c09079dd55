"""Errors of real-valued predictions. The short names are those up to 1.0.3, and the long ones came after."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import l1_loss, mse_loss

from compat.legacy.metrics.checks import require_choice, require_same_shape
from compat.legacy.metrics.functional.reduction import MEAN, reduce
from compat.releases import active_release

MULTIOUTPUTS = ("raw_values", "uniform_average", "variance_weighted")


def _state(name: str, errors: Tensor) -> dict[str, Tensor]:
    return {name: errors.sum(), "n_observations": torch.tensor(errors.numel())}


def mse(pred: Tensor, target: Tensor, reduction: str = MEAN, return_state: bool = False) -> Any:
    errors = mse_loss(pred, target, reduction="none")
    return _state("squared_error", errors) if return_state else reduce(errors, reduction)


def rmse(pred: Tensor, target: Tensor, reduction: str = MEAN, return_state: bool = False) -> Any:
    reduced = mse(pred, target, reduction)
    return _state("squared_error", reduced) if return_state else reduced.sqrt()


def mae(pred: Tensor, target: Tensor, reduction: str = MEAN, return_state: bool = False) -> Any:
    errors = l1_loss(pred, target, reduction="none")
    return _state("absolute_error", errors) if return_state else reduce(errors, reduction)


def rmsle(pred: Tensor, target: Tensor, reduction: str = MEAN) -> Tensor:
    error = rmse if active_release().rmsle_takes_root else mse
    return error((pred + 1).log(), (target + 1).log(), reduction)


def sum_squared_error(preds: Tensor, target: Tensor) -> Tensor:
    require_same_shape(preds, target)
    return (preds - target).square().sum()


def sum_abs_error(preds: Tensor, target: Tensor) -> Tensor:
    require_same_shape(preds, target)
    return (preds - target).abs().sum()


def sum_squared_log_error(preds: Tensor, target: Tensor) -> Tensor:
    return sum_squared_error(preds.log1p(), target.log1p())


def mean_squared_error(preds: Tensor, target: Tensor) -> Tensor:
    return sum_squared_error(preds, target) / target.numel()


def mean_absolute_error(preds: Tensor, target: Tensor) -> Tensor:
    return sum_abs_error(preds, target) / target.numel()


def mean_squared_log_error(preds: Tensor, target: Tensor) -> Tensor:
    return sum_squared_log_error(preds, target) / target.numel()


def explained_variance(preds: Tensor, target: Tensor, multioutput: str = "uniform_average") -> Tensor:
    require_choice("multioutput", multioutput, MULTIOUTPUTS)
    require_same_shape(preds, target)
    unexplained, variance = ((values - values.mean(0)).square().mean(0) for values in (target - preds, target))
    constant = variance == 0  # such an output scores 1 if its error is constant too, and otherwise 0
    scores = 1 - torch.where(constant, unexplained != 0, unexplained / torch.where(constant, 1, variance))
    if multioutput == "variance_weighted":
        return (variance / variance.sum() * scores).sum()
    return scores if multioutput == "raw_values" else scores.mean()
