"""From many values to one."""

from __future__ import annotations

import torch
from torch import Tensor

from compat.legacy.metrics.checks import require_choice
from compat.releases import active_release

MEAN = "elementwise_mean"
REDUCTIONS = (MEAN, "sum", "none")
METRIC_EPS = 1e-6


def reduce(to_reduce: Tensor, reduction: str) -> Tensor:
    require_choice("reduction", reduction, REDUCTIONS)
    if reduction == "none":
        return to_reduce
    return to_reduce.sum() if reduction == "sum" else to_reduce.mean()


def ratio(numerator: Tensor, denominator: Tensor) -> Tensor:
    """The quotient, with 0 where it is undefined."""
    quotient = numerator / denominator
    return torch.where(quotient.isnan(), 0, quotient)


def class_reduce(num: Tensor, denom: Tensor, weights: Tensor, class_reduction: str | None = "none") -> Tensor:
    """Average the classes' `num / denom`. `weights` counts only for "weighted"."""
    require_choice("class_reduction", class_reduction, ("micro", "macro", "weighted", "none", None))
    if class_reduction == "micro":
        divide = ratio if active_release().empty_micro_average_is_zero else torch.div
        return divide(num.sum(), denom.sum())
    scores = ratio(num, denom)
    if class_reduction == "weighted":
        return (scores * (weights / weights.sum())).sum()
    return scores.mean() if class_reduction == "macro" else scores


def fbeta_terms(precision: Tensor, recall: Tensor, beta: float) -> tuple[Tensor, Tensor]:
    """The numerator and denominator of the F-score."""
    weight = beta**2
    return (1 + weight) * precision * recall, weight * precision + recall
