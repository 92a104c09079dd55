"""The names of torchmetrics 0.2 to 0.10 that have since gone, or come to need a `task`."""

from __future__ import annotations

from typing import Any

from compat.legacy.metrics.inferring import confusion, counted, measured, ranked
from compat.legacy.metrics.inferring.base import Score, function_of

_AVERAGED = "average mdmc_average ignore_index num_classes threshold top_k multiclass"
_CURVE = "num_classes pos_label"
# A metric, its names as a class and as a function, and that function's positional parameters after the batch.
_ROWS: tuple[tuple[type[Score], str, str, str], ...] = (
    (
        counted.Accuracy,
        "Accuracy",
        "accuracy",
        "average mdmc_average threshold top_k subset_accuracy num_classes multiclass ignore_index",
    ),
    (counted.Precision, "Precision", "precision", _AVERAGED),
    (counted.Recall, "Recall", "recall", _AVERAGED),
    (counted.PrecisionAndRecall, "", "precision_recall", _AVERAGED),
    (counted.Specificity, "Specificity", "specificity", _AVERAGED),
    (counted.F1Score, "F1 F1Score", "f1 f1_score", f"beta {_AVERAGED}"),
    (counted.FBetaScore, "FBeta FBetaScore", "fbeta fbeta_score", f"beta {_AVERAGED}"),
    (
        counted.StatScores,
        "StatScores",
        "stat_scores",
        "reduce mdmc_reduce num_classes top_k threshold multiclass ignore_index",
    ),
    (counted.HammingDistance, "HammingDistance", "hamming_distance", "threshold"),
    (confusion.ConfusionMatrix, "ConfusionMatrix", "confusion_matrix", "num_classes normalize threshold multilabel"),
    (
        confusion.JaccardIndex,
        "IoU JaccardIndex",
        "iou jaccard_index",
        "ignore_index absent_score threshold num_classes reduction",
    ),
    (confusion.CohenKappa, "CohenKappa", "cohen_kappa", "num_classes weights threshold"),
    (confusion.MatthewsCorrCoef, "MatthewsCorrcoef MatthewsCorrCoef", "matthews_corrcoef", "num_classes threshold"),
    (ranked.ROC, "ROC", "roc", f"{_CURVE} sample_weights"),
    (ranked.PrecisionRecallCurve, "PrecisionRecallCurve", "precision_recall_curve", f"{_CURVE} sample_weights"),
    (ranked.AUROC, "AUROC", "auroc", f"{_CURVE} average max_fpr sample_weights"),
    (ranked.AveragePrecision, "AveragePrecision", "average_precision", f"{_CURVE} average sample_weights"),
    (ranked.AUC, "AUC", "", ""),
    (measured.PSNR, "PSNR", "psnr", "data_range base reduction dim"),
    (measured.SSIM, "SSIM", "ssim", "kernel_size sigma reduction data_range k1 k2"),
    (measured.R2Score, "", "r2score", "adjusted multioutput"),
)

NAMES: dict[str, Any] = {
    **{name: score for score, classes, _, _ in _ROWS for name in classes.split()},
    **{name: function_of(score, name, order) for score, _, functions, order in _ROWS for name in functions.split()},
    "auc": ranked.auc,
}
