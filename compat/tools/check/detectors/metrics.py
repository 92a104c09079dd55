"""torchmetrics as it was before 0.11."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.check.findings import Sighting
from compat.tools.check.project import Project
from compat.tools.check.syntax import text_of
from compat.tools.check.uses import missing
from compat.tools.sources import Source

_PACKAGE = "torchmetrics"
NEED_TASK = frozenset(
    """Accuracy AUROC AveragePrecision CalibrationError CohenKappa ConfusionMatrix F1Score FBetaScore HammingDistance
    HingeLoss JaccardIndex MatthewsCorrCoef Precision PrecisionRecallCurve Recall ROC Specificity StatScores
    accuracy auroc average_precision calibration_error cohen_kappa confusion_matrix f1_score fbeta_score
    hamming_distance hinge_loss jaccard_index matthews_corrcoef precision precision_recall_curve recall roc specificity
    stat_scores""".split()  # noqa: SIM905
)
GONE = frozenset(
    """F1 FBeta IoU Hinge MatthewsCorrcoef PearsonCorrcoef SpearmanCorrcoef PSNR SSIM FID KID IS LPIPS MAP WER SNR
    SI_SDR SI_SNR AUC BinnedAveragePrecision BinnedPrecisionRecallCurve AverageMeter
    f1 fbeta iou hinge psnr ssim wer auc""".split()  # noqa: SIM905
)
GONE_KEYWORDS = ("compute_on_step", "mdmc_average", "mdmc_reduce", "subset_accuracy", "pos_label", "multiclass")
_HOMES = (_PACKAGE, f"{_PACKAGE}.functional")


def detect(source: Source, project: Project) -> Iterator[Sighting]:
    rule = codes.TORCHMETRICS
    for scope in project.index.scopes(source) if _PACKAGE in source.text else ():
        for use in missing(project.uses(scope), scope, _is_gone):
            name = use.dotted.rpartition(".")[2]
            yield Sighting(rule, use.node, name, f"Today's torchmetrics has no `{name}`")
        for call, called in project.calls(scope):
            dotted = called if isinstance(called, str) and called.startswith(f"{_PACKAGE}.") else ""
            name = dotted.rpartition(".")[2]
            if name in NEED_TASK and _lacks_task(call, position=0 if name[0].isupper() else 2):
                yield Sighting(rule, call, "task", f"Today's torchmetrics needs a `task` for `{name}`")
            for each in call.keywords:
                if each.arg == "compute_on_step" or (dotted and each.arg in GONE_KEYWORDS):
                    yield Sighting(rule, each, each.arg, rule.finding.format(f"`{each.arg}`"))


def _is_gone(dotted: str) -> bool:
    """Deeper down, such a name in lower case may be a module that is still there."""
    home, _, name = dotted.rpartition(".")
    return name in GONE and (home in _HOMES or (name[0].isupper() and home.startswith(f"{_PACKAGE}.")))


def _lacks_task(call: ast.Call, position: int) -> bool:
    if any(each.arg in (None, "task") for each in call.keywords) or any(type(x) is ast.Starred for x in call.args):
        return False
    if len(call.args) <= position:
        return True
    given = call.args[position]
    return text_of(given) not in ("binary", "multiclass", "multilabel") and "task" not in ast.unparse(given).lower()
