"""ROC and precision-recall curves, and the areas under them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from compat.diagnostics import warn_user
from compat.errors import user_error
from compat.legacy.metrics.functional.counts import get_num_classes
from compat.legacy.metrics.functional.tie_order import old_argsort
from compat.releases import active_release

Curve = tuple[Tensor, Tensor, Tensor]  # two coordinates, and the thresholds
Weights = Tensor | Sequence[float] | None
_Decorator = Callable[[Callable[..., Any]], Callable[..., Tensor]]


def positives_by_threshold(pred: Tensor, target: Tensor, sample_weight: Weights, pos_label: float) -> Curve:
    """The false and the true positives at each distinct score, from the highest down, and those scores."""
    scores = pred[:, 0] if pred.ndim > target.ndim else pred  # the first column, even of a two-class softmax
    if not len(scores) == scores.numel() == target.numel():
        raise user_error(
            ValueError(
                f"A curve needs one score for each sample, but the predictions have shape {tuple(pred.shape)} and "
                f"the target has {tuple(target.shape)}. Flatten both."
            )
        )
    scores, order = scores.flatten().sort(descending=True)
    positive = (target.flatten()[order] == pos_label).long()
    last_of_its_score = pad(scores[1:] != scores[:-1], (0, 1), value=True)
    if sample_weight is None:
        weights = torch.ones(len(order), device=pred.device)
    elif isinstance(sample_weight, Tensor):
        weights = sample_weight[order]
    else:
        weights = torch.tensor(sample_weight, dtype=torch.float32, device=pred.device)[order]
    false, true = ((kind * weights).cumsum(0)[last_of_its_score] for kind in (1 - positive, positive))
    return false, true, scores[last_of_its_score]


def roc(pred: Tensor, target: Tensor, sample_weight: Weights = None, pos_label: float = 1.0) -> Curve:
    false, true, thresholds = positives_by_threshold(pred, target, sample_weight, pos_label)
    for kind, counts in (("negative", false), ("positive", true)):
        if counts[-1] <= 0:
            raise user_error(
                ValueError(f"A ROC curve needs both classes, and the target has no {kind} sample. Use more samples.")
            )
    return pad(false / false[-1], (1, 0)), pad(true / true[-1], (1, 0)), torch.cat([thresholds[:1] + 1, thresholds])


def precision_recall_curve(
    pred: Tensor, target: Tensor, sample_weight: Weights = None, pos_label: float = 1.0
) -> Curve:
    return precision_recall_of(*positives_by_threshold(pred, target, sample_weight, pos_label))


def precision_recall_of(false: Tensor, true: Tensor, thresholds: Tensor) -> Curve:
    """From the first threshold with full recall upwards."""
    until_full_recall = int((true == true[-1]).nonzero()[0]) + 1
    precision, recall, thresholds = (
        values[:until_full_recall].flip(0) for values in (true / (true + false), true / true[-1], thresholds.detach())
    )
    return pad(precision, (0, 1), value=1), pad(recall, (0, 1)), thresholds


def multiclass_roc(
    pred: Tensor, target: Tensor, sample_weight: Weights = None, num_classes: int | None = None
) -> tuple[Curve, ...]:
    labels = range(get_num_classes(pred, target, num_classes))
    return tuple(roc(pred[:, label], target, sample_weight, label) for label in labels)


def multiclass_precision_recall_curve(
    pred: Tensor, target: Tensor, sample_weight: Weights = None, num_classes: int | None = None
) -> tuple[Curve, ...]:
    labels = range(get_num_classes(pred, target, num_classes))
    return tuple(precision_recall_curve(pred[:, label], target, sample_weight, label) for label in labels)


def auc(x: Tensor, y: Tensor, reorder: bool | None = None) -> Tensor:
    if active_release().auc_sorts_its_points if reorder is None else reorder:
        order = old_argsort(x)
        return torch.trapezoid(y[order], x[order])
    steps = x.diff()
    if not (steps < 0).any():
        return torch.trapezoid(y, x)
    if (steps > 0).any():
        raise user_error(ValueError("x both rises and falls, so the curve has no area. Sort it, or pass reorder=True."))
    return -torch.trapezoid(y, x)


def auc_decorator(reorder: bool | None = None) -> _Decorator:
    """Make a function that returns a curve return its area."""
    return _then(lambda curve: auc(curve[0], curve[1], reorder))


def multiclass_auc_decorator(reorder: bool | None = None) -> _Decorator:
    """Make a function that returns a curve for each class return their areas."""
    return _then(lambda curves: torch.stack([auc(curve[0], curve[1], reorder) for curve in curves]))


def _then(finish: Callable[[Any], Tensor]) -> _Decorator:
    return lambda function: wraps(function)(lambda *args, **kwargs: finish(function(*args, **kwargs)))


def auroc(pred: Tensor, target: Tensor, sample_weight: Weights = None, pos_label: float = 1.0) -> Tensor:
    if active_release().auroc_refuses_many_classes and (target > 1).any():
        raise user_error(ValueError("auroc is for the labels 0 and 1, and the target has others. Use multiclass_roc."))
    false_rate, true_rate, _ = roc(pred, target, sample_weight, pos_label)
    return auc(false_rate, true_rate)


def multiclass_auroc(
    pred: Tensor, target: Tensor, sample_weight: Weights = None, num_classes: int | None = None
) -> Tensor:
    return multiclass_auc_decorator()(multiclass_roc)(pred, target, sample_weight, num_classes).mean()


def average_precision(pred: Tensor, target: Tensor, sample_weight: Weights = None, pos_label: float = 1.0) -> Tensor:
    precision, recall, _ = precision_recall_curve(pred, target, sample_weight, pos_label)
    if active_release().average_precision_lacks_brackets:
        warn_user(
            "average_precision repeats the faulty formula of the original Lightning, so its value is not the true "
            "average precision. Use torchmetrics for the true value."
        )
        return (recall[:-1] * precision[:-1] - recall[1:]).sum()
    return -(recall.diff() * precision[:-1]).sum()
