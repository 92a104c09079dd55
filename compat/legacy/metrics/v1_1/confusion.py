"""The confusion matrix, and the scores made from it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor

from compat.errors import user_error
from compat.legacy.metrics.checks import require_choice
from compat.legacy.metrics.functional.reduction import MEAN, reduce
from compat.legacy.metrics.v1_1.base import BuiltinMetric
from compat.legacy.metrics.v1_1.inputs import as_labels, require_labels_below

_NORMALIZED_OVER = {"true": (1,), "pred": (0,), "all": None}


class ConfusionMatrix(BuiltinMetric):
    defaults: ClassVar = {"num_classes": None, "normalize": None, "threshold": 0.5, "multilabel": False}
    state_names = ("confmat",)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not self.num_classes:
            raise user_error(TypeError(f"{type(self).__name__} needs num_classes."))

    @classmethod
    def resolve_options(cls, options: Any) -> None:
        require_choice("normalize", getattr(options, "normalize", None), (*_NORMALIZED_OVER, "none", None))

    @classmethod
    def batch_states(cls, options: Any, preds: Tensor, target: Tensor) -> Sequence[Tensor]:
        predicted, true = as_labels(preds, target, options.threshold)
        count = options.num_classes or (preds.shape[1] if preds.ndim > target.ndim else None)
        count = count or int(max(preds.max(), target.max())) + 1
        if getattr(options, "multilabel", False):
            cells = 4 * torch.arange(count, device=predicted.device) + 2 * true + predicted
            return [cells.flatten().bincount(minlength=4 * count).reshape(count, 2, 2)]
        for labels in (predicted, true):
            require_labels_below(count, labels)
        return [(true * count + predicted).flatten().bincount(minlength=count**2).reshape(count, count)]

    @classmethod
    def from_states(cls, options: Any, *states: Tensor) -> Any:
        (matrix,) = states
        if options.normalize not in _NORMALIZED_OVER:
            behaviour = cls.behaviour()
            is_float = (
                behaviour.confusion_states_are_floats
                if isinstance(options, BuiltinMetric)
                else behaviour.confusion_counts_are_floats
            )
            return matrix.float() if is_float else matrix
        totals = matrix.sum(_NORMALIZED_OVER[options.normalize], keepdim=True)
        return (matrix.float() / totals).nan_to_num(0)


class JaccardIndex(ConfusionMatrix):
    """Also `IoU`. `average` took the place of `reduction` in torchmetrics 0.9."""

    higher_is_better = True
    defaults: ClassVar = {
        **{"num_classes": None, "ignore_index": None, "absent_score": 0.0, "threshold": 0.5, "reduction": MEAN},
        **{"average": "macro", "multilabel": False},
    }
    order = "num_classes ignore_index absent_score threshold reduction"

    @classmethod
    def resolve_options(cls, options: Any) -> None:
        require_choice("average", options.average, ("macro", "micro", "weighted", "none", None))

    @classmethod
    def from_states(cls, options: Any, *states: Tensor) -> Any:
        (matrix,) = states
        if not options.multilabel:
            return cls.of_classes(options, matrix)
        if options.average not in ("none", None):
            raise user_error(ValueError('For several labels, JaccardIndex needs average="none". Average its result.'))
        return torch.stack([cls.of_classes(options, label)[1] for label in matrix])

    @classmethod
    def of_classes(cls, options: Any, matrix: Tensor) -> Tensor:
        counted = torch.arange(len(matrix), device=matrix.device) != (
            -1 if options.ignore_index is None else options.ignore_index
        )
        if cls.behaviour().iou_drops_ignored_rows:
            matrix = matrix * counted[:, None]
        shared = matrix.diagonal().float()
        union = matrix.sum(0) + matrix.sum(1) - shared
        scores = (shared / union).masked_fill(union == 0, options.absent_score)
        if options.average == "micro":
            return shared.sum() / union.sum()
        if options.average == "weighted":
            return (scores * matrix.sum(1) / matrix.sum()).sum()
        return reduce(scores[counted], (options.reduction or "none") if options.average == "macro" else "none")


class CohenKappa(ConfusionMatrix):
    higher_is_better = True
    defaults: ClassVar = {"num_classes": None, "weights": None, "threshold": 0.5}

    @classmethod
    def resolve_options(cls, options: Any) -> None:
        require_choice("weights", options.weights, ("linear", "quadratic", "none", None))

    @classmethod
    def from_states(cls, options: Any, *states: Tensor) -> Any:
        matrix = states[0].float()
        classes = torch.arange(len(matrix), device=matrix.device)
        apart = (classes[:, None] - classes).abs()
        cost = {"linear": apart, "quadratic": apart**2}.get(options.weights, apart > 0)
        by_chance = torch.outer(matrix.sum(1), matrix.sum(0)) / matrix.sum()
        return 1 - (cost * matrix).sum() / (cost * by_chance).sum()


class MatthewsCorrCoef(ConfusionMatrix):
    higher_is_better = True
    defaults: ClassVar = {"num_classes": None, "threshold": 0.5}

    @classmethod
    def from_states(cls, options: Any, *states: Tensor) -> Any:
        matrix = states[0].float()
        true, predicted, total = matrix.sum(1), matrix.sum(0), matrix.sum()
        spread = (total**2 - true.square().sum()) * (total**2 - predicted.square().sum())
        value = (matrix.trace() * total - (true * predicted).sum()) / spread.sqrt()
        return value.masked_fill(spread == 0, 0) if cls.behaviour().undefined_correlation_is_zero else value
