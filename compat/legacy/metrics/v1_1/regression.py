"""Errors of continuous values, and the scores made from them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor
from torchmetrics.functional import r2_score

from compat.errors import user_error
from compat.legacy.metrics.checks import require_same_shape
from compat.legacy.metrics.functional import images, regression
from compat.legacy.metrics.functional.reduction import MEAN, reduce
from compat.legacy.metrics.v1_1.base import BuiltinMetric


class MeanSquaredError(BuiltinMetric):
    state_names = ("sum_squared_error", "total")
    summed = staticmethod(regression.sum_squared_error)

    @classmethod
    def batch_states(cls, options: Any, preds: Tensor, target: Tensor) -> Sequence[Tensor]:
        return cls.summed(preds, target), torch.tensor(target.numel(), device=target.device)


class MeanAbsoluteError(MeanSquaredError):
    state_names = ("sum_abs_error", "total")
    summed = staticmethod(regression.sum_abs_error)


class MeanSquaredLogError(MeanSquaredError):
    state_names = ("sum_squared_log_error", "total")
    summed = staticmethod(regression.sum_squared_log_error)


class _OfAllBatches(BuiltinMetric):
    state_names: ClassVar[tuple[str, ...]] = ("y_pred", "y")
    keeps_batches = True

    @classmethod
    def batch_states(cls, options: Any, preds: Tensor, target: Tensor) -> Sequence[Tensor]:
        require_same_shape(preds, target)
        return preds, target


class ExplainedVariance(_OfAllBatches):
    defaults: ClassVar = {"multioutput": "uniform_average"}

    @classmethod
    def from_states(cls, options: Any, *states: Tensor) -> Any:
        return regression.explained_variance(states[0], states[1], options.multioutput)


class R2Score(_OfAllBatches):
    defaults: ClassVar = {"num_outputs": 1, "adjusted": 0, "multioutput": "uniform_average"}

    @classmethod
    def from_states(cls, options: Any, *states: Tensor) -> Any:
        return r2_score(states[0], states[1], options.adjusted, options.multioutput)


class PSNR(_OfAllBatches):
    """With `dim`, one score for each slice. Without `data_range`, the object's range takes in zero."""

    defaults: ClassVar = {"data_range": None, "base": 10.0, "reduction": MEAN, "dim": None}
    state_names = ("sum_squared_error", "total", "extremes")

    @classmethod
    def resolve_options(cls, options: Any) -> None:
        if options.dim is not None and options.data_range is None:
            raise user_error(ValueError("With `dim`, PSNR needs a data_range."))

    @classmethod
    def batch_states(cls, options: Any, preds: Tensor, target: Tensor) -> Sequence[Tensor]:
        if isinstance(options.data_range, tuple):
            preds, target = preds.clamp(*options.data_range), target.clamp(*options.data_range)
        errors = (preds - target).square().sum(options.dim).flatten()
        sizes = torch.full_like(errors, target.numel() // len(errors), dtype=torch.long)
        return errors, sizes, torch.stack(target.detach().aminmax())

    @classmethod
    def from_states(cls, options: Any, *states: Tensor) -> Any:
        errors, sizes, extremes = states
        if isinstance(options, BuiltinMetric):
            extremes = torch.cat([extremes, extremes.new_zeros(1)])
        span = options.data_range
        span = span[1] - span[0] if isinstance(span, tuple) else span
        peak = extremes.max() - extremes.min() if span is None else torch.tensor(float(span))
        if options.dim is None:
            return images.decibels(peak, errors.sum() / sizes.sum(), options.base)
        return reduce(images.decibels(peak, errors / sizes, options.base), options.reduction)
