"""The names of old torchmetrics that have since gone, come to need a `task`, or changed their value."""

from __future__ import annotations

from typing import Any

from compat.legacy.metrics.functional.similarity import bleu_score, embedding_similarity
from compat.legacy.metrics.v1_1 import (
    binned,
    confidence,
    confusion,
    curves,
    fbeta_v1_1,
    fid,
    regression,
    ssim,
    stat_scores,
    utilities,
)
from compat.legacy.metrics.v1_1.base import BuiltinMetric, function_of
from compat.releases.libraries.torchmetrics import TorchmetricsBehaviour

_AVERAGED = "average mdmc_average ignore_index num_classes threshold top_k multiclass"
_SSIM = "StructuralSimilarityIndexMeasure"
FIRST_PRECISION_ORDER = "num_classes threshold average multilabel mdmc_average ignore_index top_k multiclass"
_CURVE = "num_classes pos_label"
# A metric, its names as a class and as a function, and that function's positional parameters after the batch.
_ROWS: tuple[tuple[type[BuiltinMetric], str, str, str], ...] = (
    (
        stat_scores.Accuracy,
        "Accuracy",
        "accuracy",
        "average mdmc_average threshold top_k subset_accuracy num_classes multiclass ignore_index",
    ),
    (stat_scores.Precision, "Precision", "precision", _AVERAGED),
    (stat_scores.Recall, "Recall", "recall", _AVERAGED),
    (stat_scores.PrecisionAndRecall, "", "precision_recall", _AVERAGED),
    (stat_scores.Specificity, "Specificity", "specificity", _AVERAGED),
    (stat_scores.F1Score, "F1 F1Score", "f1 f1_score", f"beta {_AVERAGED}"),
    (stat_scores.FBetaScore, "FBeta FBetaScore", "fbeta fbeta_score", f"beta {_AVERAGED}"),
    (
        stat_scores.StatScores,
        "StatScores",
        "stat_scores",
        "reduce mdmc_reduce num_classes top_k threshold multiclass ignore_index",
    ),
    (
        stat_scores.Dice,
        "Dice",
        "dice",
        "zero_division average mdmc_average threshold top_k num_classes multiclass ignore_index",
    ),
    (stat_scores.HammingDistance, "HammingDistance", "hamming_distance", "threshold"),
    (confusion.ConfusionMatrix, "ConfusionMatrix", "confusion_matrix", "num_classes normalize threshold multilabel"),
    (
        confusion.JaccardIndex,
        "IoU JaccardIndex",
        "iou jaccard_index",
        "ignore_index absent_score threshold num_classes reduction",
    ),
    (confusion.CohenKappa, "CohenKappa", "cohen_kappa", "num_classes weights threshold"),
    (confusion.MatthewsCorrCoef, "MatthewsCorrcoef MatthewsCorrCoef", "matthews_corrcoef", "num_classes threshold"),
    (curves.ROC, "ROC", "roc", f"{_CURVE} sample_weights"),
    (curves.PrecisionRecallCurve, "PrecisionRecallCurve", "precision_recall_curve", f"{_CURVE} sample_weights"),
    (curves.AUROC, "AUROC", "auroc", f"{_CURVE} average max_fpr sample_weights"),
    (curves.AveragePrecision, "AveragePrecision", "average_precision", f"{_CURVE} average sample_weights"),
    (curves.AUC, "AUC", "", ""),
    (binned.BinnedPrecisionRecallCurve, "BinnedPrecisionRecallCurve", "", ""),
    (binned.BinnedAveragePrecision, "BinnedAveragePrecision", "", ""),
    (binned.BinnedRecallAtFixedPrecision, "BinnedRecallAtFixedPrecision", "", ""),
    (confidence.CalibrationError, "CalibrationError", "calibration_error", "n_bins norm"),
    (confidence.HingeLoss, "Hinge HingeLoss", "hinge hinge_loss", "squared multiclass_mode"),
    (confidence.CoverageError, "CoverageError", "coverage_error", ""),
    (confidence.LabelRankingAveragePrecision, "LabelRankingAveragePrecision", "label_ranking_average_precision", ""),
    (confidence.LabelRankingLoss, "LabelRankingLoss", "label_ranking_loss", ""),
    (regression.PSNR, "PSNR PeakSignalNoiseRatio", "psnr peak_signal_noise_ratio", "data_range base reduction dim"),
    (ssim.SSIM, f"SSIM {_SSIM}", "ssim structural_similarity_index_measure", f"{ssim.SSIM.order}"),
    (
        ssim.MultiScaleSSIM,
        f"MultiScale{_SSIM}",
        "multiscale_structural_similarity_index_measure",
        f"{ssim.MultiScaleSSIM.order}",
    ),
    (regression.R2Score, "", "r2score", "adjusted multioutput"),
)

_SCORES = {
    name: (score, order if name[0].islower() else score.order)
    for score, classes, functions, order in _ROWS
    for name in f"{classes} {functions}".split()
}
_OTHERS: dict[str, Any] = {
    **{"auc": curves.auc, "bleu_score": bleu_score, "embedding_similarity": embedding_similarity},
    **dict.fromkeys(("FID", "FrechetInceptionDistance"), fid.FrechetInceptionDistance),
}

_IN_THE_FIRST_VERSION: dict[str, tuple[type[BuiltinMetric], str | None]] = {
    **dict.fromkeys(("Accuracy", "accuracy"), (stat_scores.Accuracy, "threshold top_k subset_accuracy")),
    "Precision": (stat_scores.Precision, FIRST_PRECISION_ORDER),
    "Recall": (stat_scores.Recall, FIRST_PRECISION_ORDER),
    "ConfusionMatrix": (confusion.ConfusionMatrix, "num_classes normalize threshold"),
    **dict.fromkeys(("F1", "f1"), (fbeta_v1_1.F1, fbeta_v1_1.F1.order)),
    **dict.fromkeys(("FBeta", "fbeta"), (fbeta_v1_1.FBeta, "num_classes beta threshold average multilabel")),
}
_SSIM_OPTIONS = "reduction data_range k1 k2"
_SIGMA_FIRST = f"gaussian_kernel sigma kernel_size {_SSIM_OPTIONS}"
_SSIM_ORDERS_FROM_0_8 = {
    _SSIM: f"{_SIGMA_FIRST} return_full_image return_contrast_sensitivity",
    "structural_similarity_index_measure": f"{_SIGMA_FIRST} return_full_image return_contrast_sensitivity",
    f"MultiScale{_SSIM}": f"gaussian_kernel kernel_size sigma {_SSIM_OPTIONS} betas normalize",
    "multiscale_structural_similarity_index_measure": f"{_SIGMA_FIRST} betas normalize",
}


def bundled(name: str) -> Any:
    """What `pytorch_lightning.metrics` had under that name."""
    if name not in _SCORES:
        return _OTHERS[name]
    score, order = _SCORES[name]
    return function_of(score, name, order or "") if name[0].islower() else score


def standalone(name: str, behaviour: TorchmetricsBehaviour) -> Any:
    """What torchmetrics had under that name. A class is made anew on each call."""
    if name not in _SCORES:
        found = _OTHERS.get(name) or getattr(utilities, name)
        return type(found)(name, (found,), {"is_bundled": False}) if isinstance(found, type) else found
    score, order = _SCORES[name]
    score, order = _IN_THE_FIRST_VERSION.get(name, (score, order)) if behaviour.has_first_signatures else (score, order)
    attributes: dict[str, Any] = {"is_bundled": False}
    if name in _SSIM_ORDERS_FROM_0_8 and not behaviour.ssim_takes_window_first:
        order, attributes["is_first_form"] = _SSIM_ORDERS_FROM_0_8[name], False
    if name in ("JaccardIndex", "jaccard_index") and behaviour.jaccard_takes_average:
        order = "num_classes average ignore_index absent_score threshold"
    elif name == "jaccard_index" and behaviour.jaccard_takes_classes_first:
        order = score.order
    elif name == "average_precision" and not behaviour.average_precision_is_averaged:
        order = f"{_CURVE} sample_weights"
    made: Any = type(name, (score,), {**attributes, "order": order})
    return function_of(made, name, order or "") if name[0].islower() else made
