"""The objects that the release candidates of 0.9.1 renamed, or gave other arguments."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from torch import Tensor

from compat.legacy.metrics.checks import report_ignored
from compat.legacy.metrics.functional import classification_v0_10, counts, curves
from compat.legacy.metrics.functional.reduction import MEAN
from compat.legacy.metrics.v0_8.base import TensorMetric
from compat.legacy.metrics.v0_8.classes import object_of
from compat.releases import active_release


def served(class_name: str) -> type | None:
    release = active_release()
    is_served = (release.metric_curves_are_named_curve and class_name in _RENAMED) or (
        release.metric_objects_aggregate and class_name in _POOLED
    )
    return globals()[class_name] if is_served else None


def _declare(class_name: str, name: str, function: Callable[..., Any], /, **options: Any) -> str:
    made = globals()[class_name] = object_of(TensorMetric, class_name, name, function, **options)
    made.__module__ = __name__  # where pickle looks for it
    return class_name


def _iou(y_pred: Tensor, y_true: Tensor, sample_weight: Tensor | None, **options: Any) -> Tensor:
    if sample_weight is not None:
        report_ignored("IoU", "sample_weight")
    return classification_v0_10.iou(y_pred, y_true, **options)


_RENAMED = (
    _declare("ConfusionMatrix", "confusion_matrix", counts.confusion_matrix, num_classes=None, normalize=False),
    _declare("PrecisionRecallCurve", "precision_recall_curve", curves.precision_recall_curve),
    _declare(
        "MulticlassPrecisionRecallCurve", "multiclass_precision_recall_curve", curves.multiclass_precision_recall_curve
    ),
)
_POOLED = (
    _declare("Accuracy", "accuracy", classification_v0_10.accuracy),
    _declare("Precision", "precision", classification_v0_10.precision),
    _declare("Recall", "recall", classification_v0_10.recall),
    _declare("F1", "f1", classification_v0_10.f1_score),
    _declare("FBeta", "fbeta", classification_v0_10.fbeta_score),
    _declare("IoU", "iou", _iou, ignore_index=None, absent_score=0.0, num_classes=None, reduction=MEAN),
)
