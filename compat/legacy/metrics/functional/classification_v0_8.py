"""Classification scores up to 0.9, which average over the classes and take `reduction`."""

from __future__ import annotations

from torch import Tensor

from compat.errors import user_error
from compat.legacy.metrics.checks import require_choice
from compat.legacy.metrics.functional.counts import stat_scores_multiple_classes
from compat.legacy.metrics.functional.reduction import MEAN, REDUCTIONS, fbeta_terms, ratio, reduce
from compat.releases import active_release


def accuracy(pred: Tensor, target: Tensor, num_classes: int | None = None, reduction: str = MEAN) -> Tensor:
    """The share of correct samples, also under "sum"; under "none", each class's recall."""
    require_choice("reduction", reduction, REDUCTIONS)
    if num_classes is None and not (target > 0).any():
        raise user_error(RuntimeError("A target of zeros does not show how many classes there are. Pass num_classes."))
    counted_by = "none" if active_release().stat_scores_count_raw_values else reduction
    tp, *_, support = stat_scores_multiple_classes(pred, target, num_classes, reduction=counted_by)
    return tp / support if reduction == "none" else tp.sum() / support.sum()


def precision_recall(
    pred: Tensor, target: Tensor, num_classes: int | None = None, reduction: str = MEAN
) -> tuple[Tensor, Tensor]:
    tp, fp, _, fn, _ = (count.float() for count in stat_scores_multiple_classes(pred, target, num_classes))
    return reduce(ratio(tp, tp + fp), reduction), reduce(ratio(tp, tp + fn), reduction)


def precision(pred: Tensor, target: Tensor, num_classes: int | None = None, reduction: str = MEAN) -> Tensor:
    return precision_recall(pred, target, num_classes, reduction)[0]


def recall(pred: Tensor, target: Tensor, num_classes: int | None = None, reduction: str = MEAN) -> Tensor:
    return precision_recall(pred, target, num_classes, reduction)[1]


def fbeta_score(
    pred: Tensor, target: Tensor, beta: float, num_classes: int | None = None, reduction: str = MEAN
) -> Tensor:
    return reduce(ratio(*fbeta_terms(*precision_recall(pred, target, num_classes, "none"), beta)), reduction)


def f1_score(pred: Tensor, target: Tensor, num_classes: int | None = None, reduction: str = MEAN) -> Tensor:
    return fbeta_score(pred, target, 1.0, num_classes, reduction)


def iou(
    pred: Tensor, target: Tensor, num_classes: int | None = None, remove_bg: bool = False, reduction: str = MEAN
) -> Tensor:
    tp, fp, _, fn, _ = stat_scores_multiple_classes(pred, target, num_classes)
    union = tp + fp + fn
    scores = tp / union if active_release().absent_class_iou_is_nan else ratio(tp, union)
    return reduce(scores[1:] if remove_bg else scores, reduction)
