"""Precision and recall at fixed thresholds, which need no batch to be kept."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from compat.legacy.metrics.functional.reduction import METRIC_EPS
from compat.legacy.metrics.v1_1.base import BuiltinMetric

_USUAL_COUNT = 100
_NO_THRESHOLD = 1e6  # given where none reaches the precision that was asked for


class BinnedPrecisionRecallCurve(BuiltinMetric):
    defaults: ClassVar = {"num_classes": 1, "thresholds": None, "num_thresholds": None}
    order = "num_classes thresholds"
    state_names = ("TPs", "FPs", "FNs")

    @classmethod
    def resolve_options(cls, options: Any) -> None:
        count = _USUAL_COUNT if cls.behaviour().ignores_unknown_arguments else options.num_thresholds or _USUAL_COUNT
        given = count if options.thresholds is None else options.thresholds
        options.thresholds = torch.linspace(0, 1, given) if isinstance(given, int) else torch.as_tensor(given)
        options.num_thresholds = len(options.thresholds)

    @classmethod
    def batch_states(cls, options: Any, preds: Tensor, target: Tensor) -> Sequence[Tensor]:
        if preds.ndim > target.ndim:
            target = one_hot(target.long(), options.num_classes)
        predicted = preds.reshape(len(preds), -1, 1) >= options.thresholds.to(preds.device)
        true = target.reshape(len(target), -1, 1) == 1
        return (predicted & true).sum(0), (predicted & ~true).sum(0), (~predicted & true).sum(0)

    @classmethod
    def from_states(cls, options: Any, *states: Tensor) -> Any:
        tp, fp, fn = (state.float() for state in states)
        ones = tp.new_ones(len(tp), 1)
        precisions = torch.cat([(tp + METRIC_EPS) / (tp + fp + METRIC_EPS), ones], 1)
        recalls = torch.cat([tp / (tp + fn + METRIC_EPS), ones * 0], 1)
        thresholds = options.thresholds.to(tp.device)
        results = [cls.of_one_class(options, *pair, thresholds) for pair in zip(precisions, recalls, strict=True)]
        return results[0] if options.num_classes == 1 else cls.joined(results)

    @classmethod
    def of_one_class(cls, options: Any, precision: Tensor, recall: Tensor, thresholds: Tensor) -> Any:
        return precision, recall, thresholds

    @classmethod
    def joined(cls, results: list[Any]) -> Any:
        return tuple(map(list, zip(*results, strict=True)))


class BinnedAveragePrecision(BinnedPrecisionRecallCurve):
    @classmethod
    def of_one_class(cls, options: Any, precision: Tensor, recall: Tensor, thresholds: Tensor) -> Any:
        return -(recall.diff() * precision[:-1]).sum()

    @classmethod
    def joined(cls, results: list[Any]) -> Any:
        return results


class BinnedRecallAtFixedPrecision(BinnedPrecisionRecallCurve):
    defaults: ClassVar = {**BinnedPrecisionRecallCurve.defaults, "min_precision": 0.0}
    order = "num_classes min_precision thresholds"

    @classmethod
    def of_one_class(cls, options: Any, precision: Tensor, recall: Tensor, thresholds: Tensor) -> Any:
        points = torch.stack([recall[:-1], precision[:-1], thresholds], 1)[precision[:-1] >= options.min_precision]
        best, _, threshold = max(points.tolist(), default=[0, 0, 0])
        return recall.new_tensor(best), thresholds.new_tensor(threshold if best else _NO_THRESHOLD)

    @classmethod
    def joined(cls, results: list[Any]) -> Any:
        return tuple(map(torch.stack, zip(*results, strict=True)))
