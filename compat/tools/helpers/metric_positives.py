"""The classification objects of Lightning 0.10 to 1.1, and the F-scores that 1.2 and torchmetrics 0.2 still had."""

from typing import Any

import torch

from .metric_base import LegacyMetric, _of_one_batch
from .metric_counts import _as_labels, class_reduce

_METRICS_THRESHOLD_ANY_FLOAT = _FBETA_ADDS_EPSILON = _METRICS_INFER_TASK = True


def _decided(preds: torch.Tensor, target: torch.Tensor, threshold: float) -> torch.Tensor:
    """Labels, from a score for each class or from probabilities. Logits get no sigmoid."""
    preds = _as_labels(preds, target)
    if _METRICS_THRESHOLD_ANY_FLOAT:
        return (preds >= threshold).long() if preds.is_floating_point() else preds
    else:  # noqa: RET505
        return (preds >= threshold).long() if preds.dtype == torch.float32 else preds  # other floats count as labels


class Accuracy(LegacyMetric):
    """The share of right predictions. Like the old metric, it tells the kind of task from its inputs."""

    correct: torch.Tensor
    total: torch.Tensor

    def __init__(self, threshold: float = 0.5, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.threshold = threshold
        for name in ("correct", "total"):
            self.add_state(name, torch.tensor(0), dist_reduce_fx="sum")

    def update(self, preds: torch.Tensor, target: torch.Tensor) -> None:
        self.correct = self.correct + (_decided(preds, target, self.threshold).reshape(target.shape) == target).sum()
        self.total = self.total + target.numel()

    def compute(self) -> torch.Tensor:
        return self.correct.float() / self.total


class _PositiveCounts(LegacyMetric):
    """Counts the true, the predicted and the actual positives of each class."""

    true_positives: torch.Tensor
    predicted_positives: torch.Tensor
    actual_positives: torch.Tensor

    def __init__(
        self,
        num_classes: int = 1,
        *,
        threshold: float = 0.5,
        average: str | None = "micro",
        multilabel: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.num_classes, self.threshold, self.average, self.multilabel = num_classes, threshold, average, multilabel
        for name in ("true_positives", "predicted_positives", "actual_positives"):
            self.add_state(name, torch.zeros(num_classes), dist_reduce_fx="sum")

    def update(self, preds: torch.Tensor, target: torch.Tensor) -> None:
        said = _decided(preds, target, self.threshold)
        if (preds.ndim > target.ndim or preds.dtype == torch.long) and self.num_classes > 1 and not self.multilabel:
            classes = torch.arange(self.num_classes, device=preds.device)[:, None]
            said, target = said.flatten() == classes, target.flatten() == classes
        else:
            said, target = (each.movedim(min(1, each.ndim - 1), 0) for each in (said, target))
            said, target = said.reshape(self.num_classes, -1), target.reshape(self.num_classes, -1)
        self.true_positives = self.true_positives + (said * target).sum(1)
        self.predicted_positives = self.predicted_positives + said.sum(1)
        self.actual_positives = self.actual_positives + target.sum(1)

    def _true_share(self, positives: torch.Tensor) -> torch.Tensor:
        true = self.true_positives
        return true.sum() / (positives.sum() + 1e-6) if self.average == "micro" else true / (positives + 1e-6)


class Precision(_PositiveCounts):
    def compute(self) -> torch.Tensor:
        return self._true_share(self.predicted_positives).mean()


class Recall(_PositiveCounts):
    def compute(self) -> torch.Tensor:
        return self._true_share(self.actual_positives).mean()


class FBeta(_PositiveCounts):
    def __init__(self, num_classes: int = 1, beta: float = 1.0, **options: Any) -> None:
        super().__init__(num_classes, **options)
        self.beta = beta

    def compute(self) -> torch.Tensor:
        weight, actual = self.beta**2, self.actual_positives
        if _FBETA_ADDS_EPSILON:
            precise, recalled = self._true_share(self.predicted_positives), self._true_share(actual)
            return ((1 + weight) * precise * recalled / (weight * precise + recalled)).mean()  # NaN without a hit
        else:  # noqa: RET505
            hits, claims = (1 + weight) * self.true_positives, weight * actual + self.predicted_positives
            return class_reduce(hits, claims, actual, self.average)


class F1(FBeta):
    def __init__(self, num_classes: int = 1, **options: Any) -> None:
        if not _METRICS_INFER_TASK:
            options["multilabel"] = False  # this release ignored it
        super().__init__(num_classes, **{**options, "beta": 1.0})


def fbeta(preds: torch.Tensor, target: torch.Tensor, num_classes: int, beta: float = 1.0, **options: Any) -> Any:
    return _of_one_batch(FBeta, preds, target, num_classes=num_classes, beta=beta, **options)


def f1(preds: torch.Tensor, target: torch.Tensor, num_classes: int, **options: Any) -> torch.Tensor:
    return _of_one_batch(FBeta, preds, target, num_classes=num_classes, **{**options, "beta": 1.0})


class _MeanOfErrors(LegacyMetric):
    errors: torch.Tensor
    total: torch.Tensor

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.add_state("errors", torch.tensor(0.0), dist_reduce_fx="sum")
        self.add_state("total", torch.tensor(0), dist_reduce_fx="sum")

    def _add(self, errors: torch.Tensor) -> None:
        self.errors = self.errors + errors.sum()
        self.total = self.total + errors.numel()

    def compute(self) -> torch.Tensor:
        return self.errors / self.total


class MeanSquaredError(_MeanOfErrors):
    def update(self, preds: torch.Tensor, target: torch.Tensor) -> None:
        self._add((preds - target).square())


class MeanAbsoluteError(_MeanOfErrors):
    def update(self, preds: torch.Tensor, target: torch.Tensor) -> None:
        self._add((preds - target).abs())


class MeanSquaredLogError(_MeanOfErrors):
    def update(self, preds: torch.Tensor, target: torch.Tensor) -> None:
        self._add((preds.log1p() - target.log1p()).square())
