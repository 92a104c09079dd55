"""Classification scores from 0.10 on, which pool the samples and take `class_reduction`."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from compat.errors import user_error
from compat.legacy.metrics.checks import require_same_shape
from compat.legacy.metrics.functional.counts import get_num_classes, stat_scores_multiple_classes
from compat.legacy.metrics.functional.reduction import MEAN, class_reduce, fbeta_terms, reduce
from compat.releases import active_release


def accuracy(
    pred: Tensor,
    target: Tensor,
    num_classes: int | None = None,
    class_reduction: str = "micro",
    return_state: bool = False,
) -> Tensor | dict[str, Tensor]:
    tp, *_, support = stat_scores_multiple_classes(pred, target, num_classes)
    return {"tps": tp, "sups": support} if return_state else class_reduce(tp, support, support, class_reduction)


def precision_recall(
    pred: Tensor,
    target: Tensor,
    num_classes: int | None = None,
    class_reduction: str = "micro",
    return_support: bool = False,
    return_state: bool = False,
) -> Any:
    """The pair; with the support as a third, or the counts as a dict, if asked."""
    tp, fp, _, fn, support = stat_scores_multiple_classes(pred, target, num_classes)
    if return_state:
        return {"tps": tp, "fps": fp, "fns": fn, "sups": support}
    pair = tuple(class_reduce(tp, tp + wrong, support, class_reduction) for wrong in (fp, fn))
    return (*pair, support) if return_support else pair


def precision(pred: Tensor, target: Tensor, num_classes: int | None = None, class_reduction: str = "micro") -> Tensor:
    return precision_recall(pred, target, num_classes, class_reduction)[0]


def recall(pred: Tensor, target: Tensor, num_classes: int | None = None, class_reduction: str = "micro") -> Tensor:
    return precision_recall(pred, target, num_classes, class_reduction)[1]


def fbeta_score(
    pred: Tensor, target: Tensor, beta: float, num_classes: int | None = None, class_reduction: str = "micro"
) -> Tensor:
    pooling = "micro" if class_reduction == "micro" else "none"
    precise, recalled, support = precision_recall(pred, target, num_classes, pooling, return_support=True)
    return class_reduce(*fbeta_terms(precise, recalled, beta), support, class_reduction)


def f1_score(pred: Tensor, target: Tensor, num_classes: int | None = None, class_reduction: str = "micro") -> Tensor:
    return fbeta_score(pred, target, 1.0, num_classes, class_reduction)


def iou(
    pred: Tensor,
    target: Tensor,
    ignore_index: int | None = None,
    absent_score: float = 0.0,
    num_classes: int | None = None,
    reduction: str = MEAN,
) -> Tensor:
    if active_release().iou_refuses_scores:
        require_same_shape(pred, target, ValueError)
        if not torch.allclose(pred.float(), pred.float().trunc()):
            raise user_error(
                ValueError(
                    "iou takes labels, and these predictions are fractions. Threshold them first, as in (pred > "
                    "0.5).long()."
                )
            )
    classes = get_num_classes(pred, target, num_classes)
    tp, fp, _, fn, _ = stat_scores_multiple_classes(pred, target, classes)
    union = tp + fp + fn
    scores = torch.where(union > 0, tp / union, absent_score)
    return reduce(scores[[index for index in range(classes) if index != ignore_index]], reduction)
