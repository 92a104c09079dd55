"""The scores of Lightning 0.10 to 1.1, which pool the samples and take `class_reduction`."""

from typing import Any

import torch

from .metric_counts import class_reduce, reduce, stat_scores_multiple_classes

_EMPTY_MICRO_AVERAGE_IS_ZERO = True


def accuracy(
    pred: torch.Tensor, target: torch.Tensor, num_classes: int | None = None, class_reduction: str = "micro"
) -> torch.Tensor:
    tp, _, _, _, support = stat_scores_multiple_classes(pred, target, num_classes)
    return class_reduce(tp, support, support, class_reduction)


def precision(
    pred: torch.Tensor, target: torch.Tensor, num_classes: int | None = None, class_reduction: str = "micro"
) -> torch.Tensor:
    tp, fp, _, _, support = stat_scores_multiple_classes(pred, target, num_classes)
    return class_reduce(tp, tp + fp, support, class_reduction)


def recall(pred: torch.Tensor, target: torch.Tensor, *args: Any, **options: Any) -> torch.Tensor:
    return accuracy(pred, target, *args, **options)  # for labels, the two are the same


def precision_recall(
    pred: torch.Tensor, target: torch.Tensor, num_classes: int | None = None, class_reduction: str = "micro"
) -> tuple[torch.Tensor, torch.Tensor]:
    return precision(pred, target, num_classes, class_reduction), recall(pred, target, num_classes, class_reduction)


def fbeta_score(
    pred: torch.Tensor,
    target: torch.Tensor,
    beta: float,
    num_classes: int | None = None,
    class_reduction: str = "micro",
) -> torch.Tensor:
    tp, fp, _, _, support = stat_scores_multiple_classes(pred, target, num_classes)
    if not _EMPTY_MICRO_AVERAGE_IS_ZERO:  # noqa: SIM102
        if class_reduction == "micro" and not tp.any():
            return tp.new_tensor(torch.nan)
    return class_reduce((1 + beta**2) * tp, beta**2 * support + tp + fp, support, class_reduction)


def f1_score(pred: torch.Tensor, target: torch.Tensor, *args: Any, **options: Any) -> torch.Tensor:
    return fbeta_score(pred, target, 1.0, *args, **options)


def iou(
    pred: torch.Tensor,
    target: torch.Tensor,
    ignore_index: int | None = None,
    absent_score: float = 0.0,
    num_classes: int | None = None,
    reduction: str = "elementwise_mean",
) -> torch.Tensor:
    classes = num_classes or int(max(pred.max().item(), target.max().item()) + 1)
    tp, fp, _, _, support = stat_scores_multiple_classes(pred, target, classes)
    scores = (tp / (support + fp)).nan_to_num(absent_score)
    return reduce(scores[[index for index in range(classes) if index != ignore_index]], reduction)
