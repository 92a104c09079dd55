"""What the functions of `pytorch_lightning.metrics` had in common, from 0.8 on."""

from typing import Any

import torch

from .metric_base import _share

_HAS_CLASS_REDUCTION = True
_ARGMAX_TAKES_LAST = _STAT_SCORES_COUNT_RAW_VALUES = _CONFUSION_ROWS_WERE_MISDIVIDED = _RMSLE_TAKES_ROOT = True


def to_categorical(tensor: torch.Tensor, argmax_dim: int = 1) -> torch.Tensor:
    if _ARGMAX_TAKES_LAST:
        return tensor.shape[argmax_dim] - 1 - tensor.flip(argmax_dim).argmax(argmax_dim)  # the last of equal scores
    else:  # noqa: RET505
        return tensor.argmax(argmax_dim)


def _as_labels(pred: torch.Tensor, target: torch.Tensor, argmax_dim: int = 1) -> torch.Tensor:
    return to_categorical(pred, argmax_dim) if pred.ndim == target.ndim + 1 else pred


def share_of_right_labels(pred: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    """The share of right labels. `pred` holds labels, or a score for each class."""
    labels = _as_labels(pred, target)
    if _HAS_CLASS_REDUCTION:
        labels, target = labels.long().flatten(), target.long().flatten()  # a probability counts as the label 0
    counted = (target >= 0).sum() if _STAT_SCORES_COUNT_RAW_VALUES else target.numel()
    return (labels == target).sum().float() / counted


def get_num_classes(pred: torch.Tensor, target: torch.Tensor, num_classes: int | None = None) -> int:
    return num_classes or int(max(pred.max().item(), target.max().item()) + 1)


def reduce(to_reduce: torch.Tensor, reduction: str) -> torch.Tensor:
    if reduction not in ("elementwise_mean", "sum", "none"):
        raise ValueError(f'The reduction is "elementwise_mean", "sum" or "none", not {reduction!r}.')
    return to_reduce if reduction == "none" else to_reduce.sum() if reduction == "sum" else to_reduce.mean()


def class_reduce(num: torch.Tensor, denom: torch.Tensor, weights: torch.Tensor, class_reduction: Any = "none") -> Any:
    """The average of the classes' `num / denom`."""
    if class_reduction == "micro":
        return _share(num.sum(), denom.sum())
    scores = _share(num, denom).nan_to_num(0)
    if class_reduction == "weighted":
        return scores @ _share(weights, weights.sum())
    return scores.mean() if class_reduction == "macro" else scores


def stat_scores_multiple_classes(
    pred: torch.Tensor, target: torch.Tensor, num_classes: int | None = None, argmax_dim: int = 1
) -> tuple[torch.Tensor, ...]:
    """For each class: the true and false positives, the true and false negatives, and the number of its targets."""
    labels = _as_labels(pred, target, argmax_dim)
    if _STAT_SCORES_COUNT_RAW_VALUES:
        classes = get_num_classes(pred, target, num_classes)  # the greatest score counts as a label
        labels, target = torch.broadcast_tensors(labels, target)
    else:
        classes = get_num_classes(labels, target, num_classes)
        labels, target = labels.long().flatten(), target.long().flatten()

    def tally(values: torch.Tensor) -> torch.Tensor:
        values = values[(values == values.long()) & (values >= 0)]
        return values.long().bincount(minlength=classes)[:classes].float()

    right, said, support = tally(labels[labels == target]), tally(labels), tally(target)
    return right, said - right, target.numel() - said - support + right, support - right, support


def confusion_matrix(
    pred: torch.Tensor, target: torch.Tensor, normalize: bool = False, num_classes: int | None = None
) -> torch.Tensor:
    classes = get_num_classes(pred, target, num_classes)
    pairs = (classes * target.flatten() + pred.flatten()).long()
    matrix = pairs.bincount(minlength=classes**2).reshape(classes, classes).float()
    if normalize:
        if _CONFUSION_ROWS_WERE_MISDIVIDED:
            matrix = matrix / matrix.sum(1)  # as then, each column by the sum of a row. Add keepdim=True for shares
        else:
            matrix = _share(matrix, matrix.sum(1, keepdim=True))
    return matrix.squeeze()


def dice_score(
    pred: torch.Tensor,
    target: torch.Tensor,
    bg: bool = False,
    nan_score: float = 0.0,  # it never applied
    no_fg_score: float = 0.0,
    reduction: str = "elementwise_mean",
) -> torch.Tensor:
    labels, scores = _as_labels(pred, target), []
    for index in range(0 if bg else 1, pred.shape[1]):
        said, truth = labels == index, target == index
        both, either = (said & truth).sum(), (said | truth).sum()
        scores.append(torch.where(truth.any(), _share(2 * both, both + either), no_fg_score))
    return reduce(torch.stack(scores), reduction)


def mse(pred: torch.Tensor, target: torch.Tensor, reduction: str = "elementwise_mean") -> torch.Tensor:
    return reduce((pred - target).square(), reduction)


def rmse(pred: torch.Tensor, target: torch.Tensor, reduction: str = "elementwise_mean") -> torch.Tensor:
    return mse(pred, target, reduction).sqrt()


def mae(pred: torch.Tensor, target: torch.Tensor, reduction: str = "elementwise_mean") -> torch.Tensor:
    return reduce((pred - target).abs(), reduction)


def rmsle(pred: torch.Tensor, target: torch.Tensor, reduction: str = "elementwise_mean") -> torch.Tensor:
    if _RMSLE_TAKES_ROOT:
        return rmse(pred.log1p(), target.log1p(), reduction)
    else:  # noqa: RET505
        return mse(pred.log1p(), target.log1p(), reduction)  # this release took no root
