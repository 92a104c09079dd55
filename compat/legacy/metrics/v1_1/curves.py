"""Curves over every threshold, and the areas under them. These keep every batch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor

from compat.errors import user_error
from compat.legacy.metrics.checks import require_choice
from compat.legacy.metrics.functional import curves
from compat.legacy.metrics.functional.curves import Curve, positives_by_threshold, precision_recall_of
from compat.legacy.metrics.v1_1.base import BuiltinMetric
from compat.legacy.metrics.v1_1.inputs import squeezed


def _roc(false: Tensor, true: Tensor, thresholds: Tensor) -> Curve:
    """A rate with nothing to count is 0 throughout."""
    rates = [torch.cat([each.new_zeros(1), each]) / each[-1].masked_fill(each[-1] == 0, 1) for each in (false, true)]
    return rates[0], rates[1], torch.cat([thresholds[:1] + 1, thresholds])


class _OverThresholds(BuiltinMetric):
    defaults: ClassVar = {"num_classes": None, "pos_label": None, "sample_weights": None}
    order = "num_classes pos_label"
    state_names = ("preds", "target")
    keeps_batches = True

    @classmethod
    def batch_states(cls, options: Any, preds: Tensor, target: Tensor) -> Sequence[Tensor]:
        """Scores of shape (rows,) or (rows, classes), and where the target is positive."""
        preds, target = squeezed(preds.detach()), squeezed(target)
        positive = 1 if options.pos_label is None else options.pos_label
        if preds.shape == target.shape:
            is_one_curve = preds.ndim == 1 or options.num_classes in (None, 1)
            is_one_curve |= cls.behaviour().curves_pool_labels and not hasattr(options, "max_fpr")  # but not in AUROC
            if is_one_curve or getattr(options, "average", None) == "micro":
                return preds.flatten(), target.flatten() == positive
            return preds.movedim(1, -1).flatten(0, -2), target.movedim(1, -1).flatten(0, -2) == 1
        if preds.ndim != target.ndim + 1 or options.num_classes not in (None, preds.shape[1]):
            raise user_error(
                ValueError(
                    f"Predictions of shape {tuple(preds.shape)} do not fit a target of shape {tuple(target.shape)} "
                    f"and num_classes={options.num_classes}. Check both shapes, and num_classes."
                )
            )
        if getattr(options, "average", None) == "micro":
            raise user_error(ValueError('average="micro" needs a target of the same shape as the predictions.'))
        classes = torch.arange(preds.shape[1], device=preds.device)
        return preds.movedim(1, -1).flatten(0, -2), target.reshape(-1, 1) == classes

    @classmethod
    def of_one_class(cls, options: Any, false: Tensor, true: Tensor, thresholds: Tensor) -> Any:
        raise NotImplementedError

    @classmethod
    def joined(cls, options: Any, results: list[Any], support: Tensor) -> Any:
        return tuple(map(list, zip(*results, strict=True)))

    @classmethod
    def from_states(cls, options: Any, *states: Tensor) -> Any:
        scores, positive = states
        pairs = [(scores, positive)] if scores.ndim == 1 else zip(scores.T, positive.T, strict=True)
        counts = (positives_by_threshold(column, truth, options.sample_weights, 1) for column, truth in pairs)
        results = [cls.of_one_class(options, *each) for each in counts]
        return results[0] if scores.ndim == 1 else cls.joined(options, results, positive.sum(0))


class ROC(_OverThresholds):
    @classmethod
    def of_one_class(cls, options: Any, false: Tensor, true: Tensor, thresholds: Tensor) -> Any:
        return _roc(false, true, thresholds)


class PrecisionRecallCurve(_OverThresholds):
    @classmethod
    def of_one_class(cls, options: Any, false: Tensor, true: Tensor, thresholds: Tensor) -> Any:
        return precision_recall_of(false, true, thresholds)


class AUROC(_OverThresholds):
    higher_is_better = True
    defaults: ClassVar = {**_OverThresholds.defaults, "average": "macro", "max_fpr": None}
    order = "num_classes pos_label average max_fpr"

    @classmethod
    def resolve_options(cls, options: Any) -> None:
        require_choice("average", options.average, ("macro", "weighted", "micro", "none", None))

    @classmethod
    def of_one_class(cls, options: Any, false: Tensor, true: Tensor, thresholds: Tensor) -> Any:
        x, y, _ = _roc(false, true, thresholds)
        limit = options.max_fpr
        if limit in (None, 1) or x[-1] == 0:
            return torch.trapezoid(y, x)
        inside = int((x <= limit).sum())
        edge = torch.lerp(y[inside - 1], y[inside], (limit - x[inside - 1]) / (x[inside] - x[inside - 1]))
        area = torch.trapezoid(torch.cat([y[:inside], edge[None]]), torch.cat([x[:inside], x.new_tensor([limit])]))
        by_chance = limit**2 / 2
        return (1 + (area - by_chance) / (limit - by_chance)) / 2  # McClish's correction

    @classmethod
    def joined(cls, options: Any, results: list[Any], support: Tensor) -> Any:
        areas = torch.stack(results)
        if options.average == "weighted":
            return (areas * support / support.sum()).sum()
        return areas.mean() if options.average == "macro" else areas


class AveragePrecision(_OverThresholds):
    higher_is_better = True
    defaults: ClassVar = {**_OverThresholds.defaults, "average": "default"}
    order = "num_classes pos_label average"

    @classmethod
    def resolve_options(cls, options: Any) -> None:
        if options.average == "default":
            options.average = "macro" if cls.behaviour().average_precision_is_averaged else None
        AUROC.resolve_options(options)

    @classmethod
    def of_one_class(cls, options: Any, false: Tensor, true: Tensor, thresholds: Tensor) -> Any:
        precision, recall, _ = precision_recall_of(false, true, thresholds)
        return -(recall.diff() * precision[:-1]).sum()

    @classmethod
    def joined(cls, options: Any, results: list[Any], support: Tensor) -> Any:
        if options.average == "weighted":
            return (torch.stack(results) * support / support.sum()).nansum()
        return torch.stack(results).nanmean() if options.average == "macro" else results


class AUC(BuiltinMetric):
    """The area under points whose `x` are given first."""

    defaults: ClassVar = {"reorder": False}
    state_names = ("x", "y")
    keeps_batches = True

    @classmethod
    def from_states(cls, options: Any, *states: Tensor) -> Any:
        return auc(states[0], states[1], options.reorder)


def auc(x: Tensor, y: Tensor, reorder: bool = False) -> Tensor:
    x, y = x.squeeze(), y.squeeze()
    if reorder:
        x, order = x.sort(stable=True)
        y = y[order]
    return curves.auc(x, y, reorder=False)
