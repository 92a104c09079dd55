"""`pytorch_lightning.metrics` from 1.1 to 1.4, where it differs from that of 1.0."""

from __future__ import annotations

from typing import Any

from torchmetrics import MetricCollection
from torchmetrics.functional import image_gradients
from torchmetrics.utilities.data import select_topk

from compat.legacy.metrics.v1_1 import confusion, curves, fbeta_v1_1, regression, stat_scores, torchmetrics_names
from compat.legacy.metrics.v1_1.base import Metric, function_of
from compat.releases import active_release

_F_SCORE = "threshold average multilabel"


class Accuracy(stat_scores.Accuracy):
    order = "threshold top_k subset_accuracy"


class Precision(stat_scores.Precision):
    order = torchmetrics_names.FIRST_PRECISION_ORDER


class Recall(stat_scores.Recall):
    order = Precision.order


class FBeta(stat_scores.FBetaScore):
    order = f"num_classes beta {_F_SCORE}"


class F1(stat_scores.F1Score):
    order = f"num_classes {_F_SCORE}"


class ConfusionMatrix(confusion.ConfusionMatrix):
    order = "num_classes normalize threshold"


class IoU(confusion.JaccardIndex):
    """A collection logs a metric under the name of its class."""


class AveragePrecision(curves.AveragePrecision):
    order = "num_classes pos_label"


def _shared_with_torchmetrics(names: str) -> dict[str, Any]:
    return {name: torchmetrics_names.bundled(name) for name in names.split()}


_FROM_1_1 = {
    **_shared_with_torchmetrics("ROC PrecisionRecallCurve roc precision_recall_curve confusion_matrix"),
    "ConfusionMatrix": ConfusionMatrix,
    "AveragePrecision": AveragePrecision,
    "average_precision": function_of(AveragePrecision, "average_precision", "num_classes pos_label sample_weights"),
    "FBeta": fbeta_v1_1.FBeta,
    "F1": fbeta_v1_1.F1,
    "fbeta": function_of(fbeta_v1_1.FBeta, "fbeta", f"num_classes beta {_F_SCORE}"),
    "f1": function_of(fbeta_v1_1.F1, "f1", f"num_classes {_F_SCORE}"),
    "select_topk": select_topk,
}
_FROM_1_2 = {
    **_shared_with_torchmetrics(
        "AUC AUROC HammingDistance StatScores PSNR SSIM auc auroc iou hamming_distance stat_scores"
    ),
    **_shared_with_torchmetrics("precision recall precision_recall psnr r2score"),
    **{each.__name__: each for each in (Metric, MetricCollection, Accuracy, Precision, Recall, IoU, image_gradients)},
    **{
        name: getattr(regression, name)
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
    release = active_release()
    return {
        **_FROM_1_1,
        **(_FROM_1_2 if release.metrics_build_on_torchmetrics else {}),
        **(_FROM_1_3 if release.metrics_forward_to_torchmetrics else {}),
    }
