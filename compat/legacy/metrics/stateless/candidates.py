"""The objects that the candidates for 0.9.1 renamed, or gave other arguments."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from torch import Tensor

from compat.legacy.metrics.functional import counts, curves, pooled_scores
from compat.legacy.metrics.functional.reduction import MEAN
from compat.legacy.metrics.stateless.base import TensorMetric
from compat.legacy.metrics.stateless.classes import object_of
from compat.legacy.metrics.stateless.declaring import REQUIRED
from compat.releases import active_release


def served(title: str) -> type | None:
    rules = active_release()
    is_served = (rules.metric_curves_are_named_curve and title in _RENAMED) or (
        rules.metric_objects_aggregate and title in _POOLED
    )
    return globals()[title] if is_served else None


def _declare(title: str, name: str, function: Callable[..., Any], /, **options: Any) -> str:
    made = globals()[title] = object_of(TensorMetric, title, name, function, **options)
    made.__module__ = __name__  # where pickle looks for it
    return title


def _iou(y_pred: Tensor, y_true: Tensor, sample_weight: Tensor | None, **options: Any) -> Tensor:
    return pooled_scores.iou(y_pred, y_true, **options)


_BY_CLASS: dict[str, Any] = {"num_classes": None, "class_reduction": "micro"}
_RENAMED = (
    _declare("ConfusionMatrix", "confusion_matrix", counts.confusion_matrix, num_classes=None, normalize=False),
    _declare("PrecisionRecallCurve", "precision_recall_curve", curves.precision_recall_curve, pos_label=1),
    _declare(
        "MulticlassPrecisionRecallCurve",
        "multiclass_precision_recall_curve",
        curves.multiclass_precision_recall_curve,
        num_classes=None,
    ),
)
_POOLED = (
    _declare("Accuracy", "accuracy", pooled_scores.accuracy, **_BY_CLASS),
    _declare("Precision", "precision", pooled_scores.precision, **_BY_CLASS),
    _declare("Recall", "recall", pooled_scores.recall, **_BY_CLASS),
    _declare("F1", "f1", pooled_scores.f1_score, **_BY_CLASS),
    _declare("FBeta", "fbeta", pooled_scores.fbeta_score, beta=REQUIRED, **_BY_CLASS),
    _declare("IoU", "iou", _iou, ignore_index=None, absent_score=0.0, num_classes=None, reduction=MEAN),
)
