"""`pytorch_lightning.metrics` from 1.1 to 1.4, where it differs from that of 1.0."""

from __future__ import annotations

from typing import Any

from torchmetrics import MetricCollection
from torchmetrics.functional import image_gradients
from torchmetrics.utilities.data import select_topk

from compat.legacy.metrics.inferring import confusion, counted, early, measured, ranked, standalone
from compat.legacy.metrics.inferring.base import Metric, function_of
from compat.releases import active_release

_F_SCORE = "threshold average multilabel"


class Accuracy(counted.Accuracy):
    order = "threshold top_k subset_accuracy"


class Precision(counted.Precision):
    order = standalone.EARLY_PRECISION


class Recall(counted.Recall):
    order = Precision.order


class FBeta(counted.FBetaScore):
    order = f"num_classes beta {_F_SCORE}"


class F1(counted.F1Score):
    order = f"num_classes {_F_SCORE}"


class ConfusionMatrix(confusion.ConfusionMatrix):
    order = "num_classes normalize threshold"


class IoU(confusion.JaccardIndex):
    """A collection logs a metric under the name of its class."""


class AveragePrecision(ranked.AveragePrecision):
    order = "num_classes pos_label"


def _taken(names: str) -> dict[str, Any]:
    return {name: standalone.bundled(name) for name in names.split()}


_FROM_1_1 = {
    **_taken("ROC PrecisionRecallCurve roc precision_recall_curve confusion_matrix"),
    "ConfusionMatrix": ConfusionMatrix,
    "AveragePrecision": AveragePrecision,
    "average_precision": function_of(AveragePrecision, "average_precision", "num_classes pos_label sample_weights"),
    "FBeta": early.FBeta,
    "F1": early.F1,
    "fbeta": function_of(early.FBeta, "fbeta", f"num_classes beta {_F_SCORE}"),
    "f1": function_of(early.F1, "f1", f"num_classes {_F_SCORE}"),
    "select_topk": select_topk,
}
_FROM_1_2 = {
    **_taken("AUC AUROC HammingDistance StatScores PSNR SSIM auc auroc iou hamming_distance stat_scores"),
    **_taken("precision recall precision_recall psnr r2score"),
    **{each.__name__: each for each in (Metric, MetricCollection, Accuracy, Precision, Recall, IoU, image_gradients)},
    **{
        name: getattr(measured, name)
        for name in ("MeanSquaredError", "MeanAbsoluteError", "MeanSquaredLogError", "ExplainedVariance", "R2Score")
    },
    "accuracy": function_of(Accuracy, "accuracy", Accuracy.order),
}
_FROM_1_3 = {
    "FBeta": FBeta,
    "F1": F1,
    "fbeta": function_of(FBeta, "fbeta", FBeta.order),
    "f1": function_of(F1, "f1", F1.order),
}


def names() -> dict[str, Any]:
    rules = active_release()
    return {
        **_FROM_1_1,
        **(_FROM_1_2 if rules.metrics_build_on_torchmetrics else {}),
        **(_FROM_1_3 if rules.metrics_forward_to_torchmetrics else {}),
    }
