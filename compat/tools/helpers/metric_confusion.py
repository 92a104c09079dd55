"""The confusion matrix of torchmetrics before 0.11, and the scores that are made from it."""

from typing import Any

import torch

from .metric_base import LegacyMetric, _of_one_batch, _share, _without_unit_dimensions

_CONFUSION_STATES_ARE_FLOATS = _CONFUSION_COUNTS_ARE_FLOATS = True
_IOU_DROPS_IGNORED_ROWS = _UNDEFINED_CORRELATION_IS_ZERO = True


class _Confusions(LegacyMetric):
    """Counts each pair of a true and a predicted class. It takes labels, probabilities, or a score for each class."""

    confmat: torch.Tensor

    def __init__(self, num_classes: int, *, threshold: float = 0.5, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.num_classes, self.threshold = num_classes, threshold
        self.add_state("confmat", torch.zeros(num_classes, num_classes, dtype=torch.long), dist_reduce_fx="sum")

    def update(self, preds: torch.Tensor, target: torch.Tensor) -> None:
        preds, target = _without_unit_dimensions(preds), _without_unit_dimensions(target)
        if preds.is_floating_point():
            preds = preds.argmax(1) if preds.ndim > target.ndim else preds >= self.threshold
        pairs = target.long().flatten() * self.num_classes + preds.long().flatten()
        self.confmat = self.confmat + pairs.bincount(minlength=self.confmat.numel()).view_as(self.confmat)


class ConfusionMatrix(_Confusions):
    def __init__(self, num_classes: int, normalize: str | None = None, threshold: float = 0.5, **kwargs: Any) -> None:
        super().__init__(num_classes, threshold=threshold, **kwargs)
        self.normalize = normalize

    def compute(self) -> torch.Tensor:
        if self.normalize is None or self.normalize == "none":
            return self.confmat.float() if _CONFUSION_STATES_ARE_FLOATS else self.confmat
        over = {"true": (1,), "pred": (0,), "all": (0, 1)}[self.normalize]
        return _share(self.confmat, self.confmat.sum(over, keepdim=True))


class JaccardIndex(_Confusions):
    def __init__(
        self,
        num_classes: int,
        *,
        ignore_index: int | None = None,
        absent_score: float = 0.0,
        reduction: str | None = "elementwise_mean",
        average: str | None = "macro",
        **kwargs: Any,
    ) -> None:
        super().__init__(num_classes, **kwargs)
        self.ignore_index, self.absent_score = ignore_index, absent_score
        self.average = average if reduction == "elementwise_mean" else reduction

    def compute(self) -> torch.Tensor:
        counted = [index for index in range(self.num_classes) if index != self.ignore_index]
        matrix = self.confmat
        if _IOU_DROPS_IGNORED_ROWS:
            matrix = torch.zeros_like(matrix)
            matrix[counted] = self.confmat[counted]
        both = matrix.diagonal()
        either = matrix.sum(0) + matrix.sum(1) - both
        scores = _share(both, either).masked_fill(either == 0, self.absent_score)
        if self.average == "micro":
            return _share(both.sum(), either.sum())
        if self.average == "weighted":
            return scores @ _share(matrix.sum(1), matrix.sum())
        scores = scores[counted]
        return scores.mean() if self.average == "macro" else scores.sum() if self.average == "sum" else scores


class CohenKappa(_Confusions):
    def __init__(self, num_classes: int, weights: str | None = None, threshold: float = 0.5, **kwargs: Any) -> None:
        super().__init__(num_classes, threshold=threshold, **kwargs)
        self.weights = weights

    def compute(self) -> torch.Tensor:
        seen, steps = self.confmat.float(), torch.arange(self.num_classes, device=self.confmat.device)
        gaps = (steps - steps[:, None]).abs()
        costs = gaps if self.weights == "linear" else gaps**2 if self.weights == "quadratic" else gaps.sign()
        expected = seen.sum(1, keepdim=True) * seen.sum(0) / seen.sum()
        return 1 - (costs * seen).sum() / (costs * expected).sum()


class MatthewsCorrCoef(_Confusions):
    def compute(self) -> torch.Tensor:
        seen = self.confmat.float()
        truths, guesses, count = seen.sum(1), seen.sum(0), seen.sum()
        covariance = count * seen.trace() - truths @ guesses
        deviations = ((count**2 - truths @ truths) * (count**2 - guesses @ guesses)).sqrt()
        return _share(covariance, deviations) if _UNDEFINED_CORRELATION_IS_ZERO else covariance / deviations


def confusion_matrix(
    preds: torch.Tensor, target: torch.Tensor, num_classes: int, normalize: str | None = None, threshold: float = 0.5
) -> torch.Tensor:
    options = {"num_classes": num_classes, "normalize": normalize, "threshold": threshold}
    matrix = _of_one_batch(ConfusionMatrix, preds, target, **options)
    if _CONFUSION_COUNTS_ARE_FLOATS:
        return matrix
    else:  # noqa: RET505
        return matrix.long() if normalize in (None, "none") else matrix


def jaccard_index(
    preds: torch.Tensor, target: torch.Tensor, *, num_classes: int | None = None, **options: Any
) -> torch.Tensor:
    if num_classes is None:
        num_classes = preds.shape[1] if preds.ndim > target.ndim else max(int(preds.max()), int(target.max())) + 1
    return _of_one_batch(JaccardIndex, preds, target, num_classes=num_classes, **options)


def cohen_kappa(preds: torch.Tensor, target: torch.Tensor, num_classes: int, **options: Any) -> torch.Tensor:
    return _of_one_batch(CohenKappa, preds, target, num_classes=num_classes, **options)


def matthews_corrcoef(preds: torch.Tensor, target: torch.Tensor, num_classes: int, **options: Any) -> torch.Tensor:
    return _of_one_batch(MatthewsCorrCoef, preds, target, num_classes=num_classes, **options)
