"""Classification with a threshold, as the metric objects of 1.0 and the `fbeta` of 1.0.8 do it."""

from __future__ import annotations

import torch
from torch import Tensor

from compat.diagnostics import warn_user
from compat.errors import user_error
from compat.legacy.metrics.checks import report_ignored
from compat.legacy.metrics.functional.counts import as_labels, to_onehot
from compat.legacy.metrics.functional.reduction import class_reduce, fbeta_terms, ratio
from compat.releases import active_release


def decisions(preds: Tensor, target: Tensor, threshold: float) -> Tensor:
    """Labels from scores for each class, or from float32 probabilities. Anything else is left as it is."""
    if preds.ndim - target.ndim not in (0, 1):
        raise user_error(
            ValueError(
                f"Predictions of shape {tuple(preds.shape)} do not fit a target of shape {tuple(target.shape)}. "
                "Give one value for each target, or scores with the classes in dimension 1."
            )
        )
    preds = as_labels(preds, target)
    if preds.dtype == torch.float32 or (preds.is_floating_point() and active_release().metrics_threshold_any_float):
        return (preds >= threshold).long()
    if preds.is_floating_point() and preds.frac().any():
        warn_user(
            f"As in the original Lightning, only float32 predictions are thresholded, so these {preds.dtype} "
            "fractions count as labels and the score means little. Pass `preds.float()`."
        )
    return preds


def positives(
    preds: Tensor, target: Tensor, num_classes: int, threshold: float, multilabel: bool
) -> tuple[Tensor, Tensor, Tensor]:
    """The true, predicted and actual positives of each class."""
    are_labels = preds.ndim > target.ndim or preds.dtype == torch.long
    pair = [decisions(preds, target, threshold), target]
    if are_labels and num_classes > 1 and not multilabel:
        pair = [to_onehot(part, num_classes) for part in pair]
    predicted, true = ((part.transpose(0, 1) if part.ndim > 1 else part).reshape(num_classes, -1) for part in pair)
    return (predicted * true).sum(1), predicted.sum(1), true.sum(1)


def fbeta_of_positives(true: Tensor, predicted: Tensor, actual: Tensor, beta: float, average: str | None) -> Tensor:
    if average == "micro":
        return ratio(*fbeta_terms(true.sum().float() / predicted.sum(), true.sum().float() / actual.sum(), beta))
    return class_reduce(*fbeta_terms(true.float() / predicted, true.float() / actual, beta), actual, average)


def fbeta(
    preds: Tensor,
    target: Tensor,
    num_classes: int,
    beta: float = 1.0,
    threshold: float = 0.5,
    average: str | None = "micro",
    multilabel: bool = False,
) -> Tensor:
    return fbeta_of_positives(*positives(preds, target, num_classes, threshold, multilabel), beta, average)


def f1(
    preds: Tensor,
    target: Tensor,
    num_classes: int,
    beta: float = 1.0,
    threshold: float = 0.5,
    average: str | None = "micro",
    multilabel: bool = False,
) -> Tensor:
    if beta != 1:
        report_ignored("f1", "beta")
    return fbeta(preds, target, num_classes, 1.0, threshold, average, multilabel)
