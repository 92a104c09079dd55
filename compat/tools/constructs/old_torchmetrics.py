"""torchmetrics as it was before 0.11."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Project, RawFinding
from compat.tools.analysis.syntax import spreads, text_of
from compat.tools.analysis.uses import missing_names
from compat.tools.registry import REMEDIES, finder, names_in

_PACKAGE = "torchmetrics"
NEED_TASK = frozenset(
    """Accuracy AUROC AveragePrecision CalibrationError CohenKappa ConfusionMatrix F1Score FBetaScore HammingDistance
    HingeLoss JaccardIndex MatthewsCorrCoef Precision PrecisionRecallCurve Recall ROC Specificity StatScores
    accuracy auroc average_precision calibration_error cohen_kappa confusion_matrix f1_score fbeta_score
    hamming_distance hinge_loss jaccard_index matthews_corrcoef precision precision_recall_curve recall roc specificity
    stat_scores""".split()  # noqa: SIM905
)
_NAMES = {
    "F1": "`F1Score`",
    "f1": "`f1_score`",
    "FBeta": "`FBetaScore`",
    "fbeta": "`fbeta_score`",
    "IoU": "`JaccardIndex`",
    "iou": "`jaccard_index`",
    "Hinge": "`HingeLoss`",
    "hinge": "`hinge_loss`",
    "MatthewsCorrcoef": "`MatthewsCorrCoef`",
    "PearsonCorrcoef": "`PearsonCorrCoef`",
    "SpearmanCorrcoef": "`SpearmanCorrCoef`",
    "PSNR": "`image.PeakSignalNoiseRatio`",
    "psnr": "`functional.image.peak_signal_noise_ratio`",
    "SSIM": "`image.StructuralSimilarityIndexMeasure`",
    "ssim": "`functional.image.structural_similarity_index_measure`",
    "FID": "`FrechetInceptionDistance`",
    "KID": "`KernelInceptionDistance`",
    "IS": "`InceptionScore`",
    "LPIPS": "`LearnedPerceptualImagePatchSimilarity`",
    "SNR": "`audio.SignalNoiseRatio`",
    "SI_SNR": "`audio.ScaleInvariantSignalNoiseRatio`",
    "SI_SDR": "`audio.ScaleInvariantSignalDistortionRatio`",
    "MAP": "`detection.MeanAveragePrecision`",
    "WER": "`text.WordErrorRate`",
    "wer": "`functional.text.word_error_rate`",
    "AverageMeter": "`MeanMetric`",
    "AUC auc": "`torchmetrics.utilities.compute.auc`",
    "BinnedAveragePrecision BinnedPrecisionRecallCurve": 'the metric without "Binned", given `thresholds`',
}
_KEYWORDS = {
    "compute_on_step": "no such argument; where it was `False`, call `metric.update(...)`",
    "mdmc_average mdmc_reduce": "`multidim_average`",
    "subset_accuracy": "the metric `ExactMatch`",
    "multiclass pos_label": 'the `task`, with labels of 0 and 1 for "binary"',
}
REMEDIES[codes.TORCHMETRICS] |= {
    **_NAMES,
    **_KEYWORDS,
    "task": '`task="multiclass", num_classes=n`, `task="binary"`, or `task="multilabel", num_labels=n`',
}
GONE, _GONE_KEYWORDS = names_in(_NAMES), names_in(_KEYWORDS)
_HOMES = (_PACKAGE, f"{_PACKAGE}.functional")


@finder
def find(project: Project) -> Iterator[RawFinding]:
    rule, sources = codes.TORCHMETRICS, [source for source in project.sources if _PACKAGE in source.text]
    for use in missing_names(project, _is_gone) if sources else ():
        name = use.dotted.rpartition(".")[2]
        yield RawFinding(rule, use.node, name, f"Today's torchmetrics has no `{name}`")
    for call in (call for source in sources for call in project.nodes(ast.Call, source)):
        dotted = project.dotted(call.func)
        name = dotted.rpartition(".")[2] if dotted.startswith(f"{_PACKAGE}.") else ""
        if name in NEED_TASK and _lacks_task(call, position=0 if name[0].isupper() else 2):
            yield RawFinding(rule, call, "task", f"Today's torchmetrics needs a `task` for `{name}`")
        for each in call.keywords:
            if each.arg and (each.arg == "compute_on_step" or (name and each.arg in _GONE_KEYWORDS)):
                yield RawFinding(rule, each, each.arg, rule.finding.format(f"`{each.arg}`"))


def _is_gone(dotted: str) -> bool:
    """Deeper down, such a name in lower case may be a module that is still there."""
    home, _, name = dotted.rpartition(".")
    return name in GONE and (home in _HOMES or (name[0].isupper() and home.startswith(f"{_PACKAGE}.")))


def _lacks_task(call: ast.Call, position: int) -> bool:
    if spreads(call) or any(each.arg == "task" for each in call.keywords):
        return False
    if len(call.args) <= position:
        return True
    given = call.args[position]
    return text_of(given) not in ("binary", "multiclass", "multilabel") and "task" not in ast.unparse(given).lower()
