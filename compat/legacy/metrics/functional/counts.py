"""Counting hits and misses for each class."""

from __future__ import annotations

import torch
from torch import Tensor
from torchmetrics.utilities import data

from compat.diagnostics import warn_user
from compat.errors import user_error
from compat.legacy.metrics.checks import require_choice
from compat.legacy.metrics.functional.reduction import MEAN, REDUCTIONS, ratio, reduce
from compat.legacy.metrics.functional.tie_order import old_argmax
from compat.releases import active_release

# True positives, false positives, true negatives, false negatives, and the class's share of the target.
Counts = tuple[Tensor, Tensor, Tensor, Tensor, Tensor]


def to_onehot(tensor: Tensor, num_classes: int | None = None, *, n_classes: int | None = None) -> Tensor:
    """Labels (N, ...) as (N, C, ...). `n_classes` is the argument's name up to 0.8.4."""
    return data.to_onehot(tensor, num_classes or n_classes or int(tensor.max() + 1))


def to_categorical(tensor: Tensor, argmax_dim: int = 1) -> Tensor:
    return old_argmax(tensor, argmax_dim)


def as_labels(pred: Tensor, target: Tensor, argmax_dim: int = 1) -> Tensor:
    """The best class where `pred` holds a score for each, and otherwise `pred` itself."""
    return old_argmax(pred, argmax_dim) if pred.ndim == target.ndim + 1 else pred


def get_num_classes(pred: Tensor, target: Tensor, num_classes: int | None = None) -> int:
    seen = max(int(values.max().item() + 1) for values in (pred, target))
    if num_classes is None:
        return seen
    if num_classes != seen:
        warn_user(f"num_classes={num_classes} is used, though the largest value in this batch suggests another number.")
    return num_classes


def stat_scores(pred: Tensor, target: Tensor, class_index: int, argmax_dim: int = 1) -> Counts:
    predicted, true = as_labels(pred, target, argmax_dim) == class_index, target == class_index
    return (
        (predicted & true).sum(),
        (predicted & ~true).sum(),
        (~predicted & ~true).sum(),
        (~predicted & true).sum(),
        true.sum(),
    )


def stat_scores_multiple_classes(
    pred: Tensor, target: Tensor, num_classes: int | None = None, argmax_dim: int = 1, reduction: str = "none"
) -> Counts:
    require_choice("reduction", reduction, REDUCTIONS)
    raw = active_release().stat_scores_count_raw_values
    labels = as_labels(pred, target, argmax_dim)
    classes = get_num_classes(pred if raw else labels, target, num_classes)
    if reduction != "none":
        totals = _totals(labels, target, classes) / (classes if reduction == MEAN else 1)
    elif raw:
        totals = _of_each_class(labels, target, classes).to(torch.get_default_dtype())
    else:
        totals = _of_each_class(*_flat_labels(labels, target), classes).float()
    tp, fp, tn, fn, support = totals
    return tp, fp, tn, fn, support


def _flat_labels(labels: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    if labels.numel() != target.numel():
        raise user_error(
            RuntimeError(
                f"{labels.numel()} predictions do not fit a target of shape {tuple(target.shape)}. "
                "Give one label for each target, or scores with the classes in dimension 1."
            )
        )
    predicted, true = labels.flatten().long(), target.flatten().long()
    if (predicted < 0).any() or (true < 0).any():
        raise user_error(RuntimeError("A label is negative. Drop ignored samples first, and turn logits into labels."))
    return predicted, true


def _of_each_class(labels: Tensor, target: Tensor, classes: int) -> Tensor:
    """The five counts as rows. A value that is no class's label belongs to none."""

    def histogram(values: Tensor) -> Tensor:
        whole = values.long()
        return whole[(whole == values) & (whole >= 0) & (whole < classes)].bincount(minlength=classes)

    predicted, true = torch.broadcast_tensors(labels, target)
    tp = histogram(predicted[predicted == true])
    fp, fn = histogram(predicted) - tp, histogram(true) - tp
    return torch.stack([tp, fp, predicted.numel() - tp - fp - fn, fn, histogram(target)])


def _totals(labels: Tensor, target: Tensor, classes: int) -> Tensor:
    """The five counts over all classes. Labels past the last class form one more, which is then taken out."""
    labels, target = (part if part.dtype == torch.bool else part.clamp(max=classes) for part in (labels, target))
    extra_tp, extra_fp, extra_tn, extra_fn, extra_support = stat_scores(labels, target, classes)
    size, hits = labels.numel(), (labels == target).sum()
    tp, fp, fn = hits - extra_tp, size - hits - extra_fp, size - hits - extra_fn
    return torch.stack([tp, fp, size * (classes + 1) - tp - fp - fn - extra_tn, fn, size - extra_support]).float()


def confusion_matrix(pred: Tensor, target: Tensor, normalize: bool = False, num_classes: int | None = None) -> Tensor:
    """A row for each true class, and a column for each predicted one."""
    classes = get_num_classes(pred, target, num_classes)
    if pred.is_floating_point() and pred.frac().any():
        warn_user("confusion_matrix takes labels, and these predictions are fractions. Threshold them first.")
    cells = (target.flatten() * classes + pred.flatten()).long()
    matrix = cells.bincount(minlength=classes * classes).view(classes, classes).float()
    if normalize:
        rows = matrix.sum(1, keepdim=True)
        if active_release().confusion_rows_were_misdivided:
            warn_user(
                "As in the original Lightning, confusion_matrix(normalize=True) divides each column by the sum of a "
                "row, so the entries off the diagonal are not true proportions. For those, divide the counts by "
                "`matrix.sum(1, keepdim=True)`."
            )
            return (matrix / rows.T).squeeze()
        if not rows.all():
            warn_user("A class is missing from the target, so its row of the normalized confusion matrix is 0.")
        matrix = ratio(matrix, rows)
    return matrix.squeeze()


def dice_score(
    pred: Tensor,
    target: Tensor,
    bg: bool = False,
    nan_score: float = 0.0,
    no_fg_score: float = 0.0,
    reduction: str = MEAN,
) -> Tensor:
    """`nan_score` cannot matter: the only class without a score is one that the target lacks, worth `no_fg_score`."""
    tp, fp, _, fn, support = _of_each_class(as_labels(pred, target), target, pred.shape[1]).float()
    scores = torch.where(support > 0, 2 * tp / (2 * tp + fp + fn), no_fg_score)
    return reduce(scores if bg else scores[1:], reduction)
