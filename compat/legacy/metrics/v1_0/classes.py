"""The metrics that came with the release. `*args` and `**kwargs` are the arguments of `Metric`.

The states keep their old names, since checkpoints and subclasses use them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor

from compat.legacy.metrics.checks import report_ignored, require_choice, require_same_shape
from compat.legacy.metrics.functional import classification_v1_0, images, regression
from compat.legacy.metrics.functional.reduction import MEAN, METRIC_EPS, fbeta_terms
from compat.legacy.metrics.v1_0.base import Metric
from compat.releases import active_release


class Accuracy(Metric):
    correct: Tensor
    total: Tensor

    def __init__(self, threshold: float = 0.5, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.threshold = threshold
        for name in ("correct", "total"):
            self.add_state(name, torch.tensor(0), "sum")

    def _input_format(self, preds: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        return classification_v1_0.decisions(preds, target, self.threshold), target

    def update(self, preds: Tensor, target: Tensor) -> None:
        preds, target = self._input_format(preds, target)
        require_same_shape(preds, target, AssertionError)
        self.correct += (preds == target).sum()
        self.total += target.numel()

    def compute(self) -> Tensor:
        return self.correct.float() / self.total


class _Positives(Metric):
    """Counts positives for each class."""

    true_positives: Tensor
    predicted_positives: Tensor
    actual_positives: Tensor
    _COUNTS = ("true_positives", "predicted_positives", "actual_positives")
    _kept: ClassVar[tuple[str, ...]] = _COUNTS
    _averages: ClassVar[tuple[str | None, ...]] = ("micro", "macro")
    _unknown_average: ClassVar[type[Exception]] = AssertionError

    def __init__(
        self,
        num_classes: int = 1,
        threshold: float = 0.5,
        average: str | None = "micro",
        multilabel: bool = False,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        require_choice("average", average, self._averages, self._unknown_average)
        self.num_classes, self.threshold, self.average, self.multilabel = num_classes, threshold, average, multilabel
        for name in self._kept:
            self.add_state(name, torch.zeros(num_classes), "sum")

    def update(self, preds: Tensor, target: Tensor) -> None:
        counts = classification_v1_0.positives(preds, target, self.num_classes, self.threshold, self.multilabel)
        for name, count in zip(self._COUNTS, counts, strict=True):
            if name in self._kept:
                getattr(self, name).add_(count)

    def _true_share_of(self, positives: Tensor) -> Tensor:
        if self.average == "micro":
            return self.true_positives.sum().float() / (positives.sum() + METRIC_EPS)
        return self.true_positives.float() / (positives + METRIC_EPS)


class Precision(_Positives):
    _kept = ("true_positives", "predicted_positives")

    def compute(self) -> Tensor:
        return self._true_share_of(self.predicted_positives).mean()


class Recall(_Positives):
    _kept = ("true_positives", "actual_positives")

    def compute(self) -> Tensor:
        return self._true_share_of(self.actual_positives).mean()


class Fbeta(_Positives):
    """The class up to 1.0.7."""

    def __init__(self, num_classes: int = 1, beta: float = 1.0, *args: Any, **kwargs: Any) -> None:
        super().__init__(num_classes, *args, **kwargs)
        self.beta = beta

    def compute(self) -> Tensor:
        predicted, actual = self.predicted_positives, self.actual_positives
        if active_release().fbeta_adds_epsilon:  # NaN if a class has no true positive
            return torch.div(
                *fbeta_terms(self._true_share_of(predicted), self._true_share_of(actual), self.beta)
            ).mean()
        return classification_v1_0.fbeta_of_positives(self.true_positives, predicted, actual, self.beta, self.average)


class FBeta(Fbeta):
    _averages = ("micro", "macro", "weighted", None)
    _unknown_average = ValueError


class F1(FBeta):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.beta != 1:
            report_ignored("F1", "beta")
        self.beta = 1.0
        self._dropped_multilabel, self.multilabel = self.multilabel, False

    def update(self, preds: Tensor, target: Tensor) -> None:
        if self._dropped_multilabel and preds.dtype == torch.long:  # it makes no difference to probabilities
            report_ignored("F1", "multilabel")
        super().update(preds, target)


class _MeanError(Metric):
    """The mean of what `_error` sums. The sum's state has that function's name."""

    total: Tensor
    _error: Callable[[Tensor, Tensor], Tensor]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.add_state(self._error.__name__, torch.tensor(0.0), "sum")
        self.add_state("total", torch.tensor(0), "sum")

    def update(self, preds: Tensor, target: Tensor) -> None:
        getattr(self, self._error.__name__).add_(self._error(preds, target))
        self.total += target.numel()

    def compute(self) -> Tensor:
        return getattr(self, self._error.__name__) / self.total


class MeanSquaredError(_MeanError):
    _error = staticmethod(regression.sum_squared_error)


class MeanAbsoluteError(_MeanError):
    _error = staticmethod(regression.sum_abs_error)


class MeanSquaredLogError(_MeanError):
    _error = staticmethod(regression.sum_squared_log_error)


class PSNR(Metric):
    """Without `data_range`, the range is that of the targets and zero."""

    sum_squared_error: Tensor
    total: Tensor
    min_target: Tensor
    max_target: Tensor
    data_range: Tensor | None

    def __init__(
        self, data_range: float | None = None, base: float = 10.0, reduction: str = MEAN, *args: Any, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        if reduction != MEAN:
            report_ignored("PSNR", "reduction")
        self.base, self.reduction = base, reduction
        self.add_state("sum_squared_error", torch.tensor(0.0), "sum")
        self.add_state("total", torch.tensor(0), "sum")
        peak = None if data_range is None else torch.tensor(float(data_range))
        self.register_buffer("data_range", peak, persistent=active_release().metric_states_are_buffers)
        if peak is None:
            self.add_state("min_target", torch.tensor(0.0), torch.min)
            self.add_state("max_target", torch.tensor(0.0), torch.max)

    def update(self, preds: Tensor, target: Tensor) -> None:
        if self.data_range is None:
            self.min_target = min(target.min(), self.min_target)
            self.max_target = max(target.max(), self.max_target)
        self.sum_squared_error += (preds - target).square().sum()
        self.total += target.numel()

    def compute(self) -> Tensor:
        peak = self.max_target - self.min_target if self.data_range is None else self.data_range
        return images.decibels(peak, self.sum_squared_error / self.total, self.base)


class _KeepsBatches(Metric):
    """Holds every batch in memory until `compute()`."""

    y: list[Tensor]
    y_pred: list[Tensor]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.add_state("y", [])
        self.add_state("y_pred", [])

    def update(self, preds: Tensor, target: Tensor) -> None:
        require_same_shape(preds, target)
        self.y_pred.append(preds)
        self.y.append(target)


class ExplainedVariance(_KeepsBatches):
    def __init__(self, multioutput: str = "uniform_average", *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        require_choice("multioutput", multioutput, regression.MULTIOUTPUTS)
        self.multioutput = multioutput

    def compute(self) -> Tensor:
        return regression.explained_variance(torch.cat(self.y_pred), torch.cat(self.y), self.multioutput)


class SSIM(_KeepsBatches):
    def __init__(
        self,
        kernel_size: Sequence[int] = (11, 11),
        sigma: Sequence[float] = (1.5, 1.5),
        reduction: str = MEAN,
        data_range: float | None = None,
        k1: float = 0.01,
        k2: float = 0.03,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        self.kernel_size, self.sigma, self.reduction = kernel_size, sigma, reduction
        self.data_range, self.k1, self.k2 = data_range, k1, k2

    def update(self, preds: Tensor, target: Tensor) -> None:
        images.require_images(preds, target)
        super().update(preds, target)

    def compute(self) -> Tensor:
        options = self.kernel_size, self.sigma, self.reduction, self.data_range, self.k1, self.k2
        return images.ssim(torch.cat(self.y_pred), torch.cat(self.y), *options)
