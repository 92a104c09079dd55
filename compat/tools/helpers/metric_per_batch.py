"""The scores and the metric objects of Lightning 0.8 and 0.9, which keep no state."""

import numbers
from typing import Any

import numpy as np
import torch
from lightning_utilities.core.apply_func import apply_to_collection

from .metric_base import _share
from .metric_counts import (
    _as_labels,
    confusion_matrix,
    dice_score,
    mae,
    mse,
    reduce,
    rmse,
    stat_scores_multiple_classes,
)

_ABSENT_CLASS_IOU_IS_NAN = _STAT_SCORES_COUNT_RAW_VALUES = True


def accuracy(
    pred: torch.Tensor, target: torch.Tensor, num_classes: int | None = None, reduction: str = "elementwise_mean"
) -> torch.Tensor:
    """The share of right labels. With reduction="none", that of each class."""
    if reduction == "none":
        tp, *_, support = stat_scores_multiple_classes(pred, target, num_classes)
        return tp / support
    counted = target < (num_classes or torch.inf)
    if _STAT_SCORES_COUNT_RAW_VALUES:
        counted &= target >= 0
    return ((_as_labels(pred, target) == target) & counted).sum().float() / counted.sum()


def precision_recall(
    pred: torch.Tensor, target: torch.Tensor, num_classes: int | None = None, reduction: str = "elementwise_mean"
) -> tuple[torch.Tensor, torch.Tensor]:
    """Averaged over the classes, of which one that does not occur scores 0."""
    tp, fp, _, _, support = stat_scores_multiple_classes(pred, target, num_classes)
    return reduce(_share(tp, tp + fp), reduction), reduce(_share(tp, support), reduction)


def precision(pred: torch.Tensor, target: torch.Tensor, *args: Any, **options: Any) -> torch.Tensor:
    return precision_recall(pred, target, *args, **options)[0]


def recall(pred: torch.Tensor, target: torch.Tensor, *args: Any, **options: Any) -> torch.Tensor:
    return precision_recall(pred, target, *args, **options)[1]


def fbeta_score(
    pred: torch.Tensor,
    target: torch.Tensor,
    beta: float,
    num_classes: int | None = None,
    reduction: str = "elementwise_mean",
) -> torch.Tensor:
    """Averaged over the classes, of which one that does not occur scores 0."""
    tp, fp, _, _, support = stat_scores_multiple_classes(pred, target, num_classes)
    return reduce(_share((1 + beta**2) * tp, beta**2 * support + tp + fp), reduction)


def f1_score(pred: torch.Tensor, target: torch.Tensor, *args: Any, **options: Any) -> torch.Tensor:
    return fbeta_score(pred, target, 1.0, *args, **options)


def iou(
    pred: torch.Tensor,
    target: torch.Tensor,
    num_classes: int | None = None,
    remove_bg: bool = False,
    reduction: str = "elementwise_mean",
) -> torch.Tensor:
    tp, fp, _, _, support = stat_scores_multiple_classes(pred, target, num_classes)
    scores = tp / (support + fp) if _ABSENT_CLASS_IOU_IS_NAN else _share(tp, support + fp)
    return reduce(scores[int(remove_bg) :], reduction)


def _to_tensor(value: Any) -> torch.Tensor:
    return torch.tensor([value]) if isinstance(value, numbers.Number) else torch.as_tensor(value)


class TensorMetric(torch.nn.Module):
    """`forward` gets tensors. Its result is summed over all processes, and gets the module's device and dtype."""

    marker: torch.Tensor

    def __init__(self, name: str, reduce_group: Any = None, reduce_op: Any = None) -> None:
        super().__init__()
        self.name, self.reduce_group, self.reduce_op = name, reduce_group, reduce_op
        self.register_buffer("marker", torch.empty(0), persistent=False)  # it follows the module as that moves

    @property
    def device(self) -> torch.device:
        return self.marker.device

    @property
    def dtype(self) -> torch.dtype:
        return self.marker.dtype

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        numeric = (torch.Tensor, np.ndarray, numbers.Number)
        args, kwargs = apply_to_collection((args, kwargs), numeric, self._as_argument)
        return apply_to_collection(super().__call__(*args, **kwargs), numeric, self._as_result)

    def _as_argument(self, value: Any) -> Any:
        return _to_tensor(value)

    def _as_result(self, value: Any) -> torch.Tensor:
        result = _to_tensor(value).to(self.marker, copy=True)
        if torch.distributed.is_available() and torch.distributed.is_initialized():
            is_mean = self.reduce_op in ("avg", "mean")
            operation = torch.distributed.ReduceOp.SUM if is_mean or self.reduce_op is None else self.reduce_op
            torch.distributed.all_reduce(result.data, operation, self.reduce_group)
            return result / torch.distributed.get_world_size(self.reduce_group) if is_mean else result
        return result


class NumpyMetric(TensorMetric):
    """`forward` gets NumPy arrays."""

    def _as_argument(self, value: Any) -> Any:
        return _to_tensor(value).numpy(force=True)


class _ScoreOfBatch(TensorMetric):
    """Calls `score` with the options that it was made with."""

    score: Any

    def __init__(self, *args: Any, reduce_group: Any = None, reduce_op: Any = None, **options: Any) -> None:
        super().__init__(self.score.__name__.removesuffix("_score"), reduce_group, reduce_op)
        self.args, self.options = args, options

    def forward(self, pred: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
        return self.score(pred, target, *self.args, **self.options)


class Accuracy(_ScoreOfBatch):
    score = staticmethod(accuracy)


class Precision(_ScoreOfBatch):
    score = staticmethod(precision)


class Recall(_ScoreOfBatch):
    score = staticmethod(recall)


class F1(_ScoreOfBatch):
    score = staticmethod(f1_score)


class FBeta(_ScoreOfBatch):
    score = staticmethod(fbeta_score)


class ConfusionMatrix(_ScoreOfBatch):
    score = staticmethod(confusion_matrix)


class IoU(_ScoreOfBatch):
    score = staticmethod(iou)

    def __init__(self, remove_bg: bool = False, **options: Any) -> None:
        super().__init__(remove_bg=remove_bg, **options)


class DiceCoefficient(_ScoreOfBatch):
    score = staticmethod(dice_score)

    def __init__(self, include_background: bool = False, **options: Any) -> None:
        super().__init__(include_background, **options)


class MSE(torch.nn.Module):
    def forward(self, pred: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
        return mse(pred, target)


class RMSE(torch.nn.Module):
    def forward(self, pred: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
        return rmse(pred, target)


class MAE(torch.nn.Module):
    def forward(self, pred: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
        return mae(pred, target)
