"""torchmetrics as it was before 0.11."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import partial

from compat.diagnostics import codes
from compat.drift.metrics import former_names
from compat.releases.timeline import words
from compat.tools.analysis import Project, RawFinding
from compat.tools.analysis.facts.libraries import libraries_of
from compat.tools.analysis.syntax import CannotRewrite, arguments_of, literal, spreads, text_of
from compat.tools.analysis.uses import missing_names
from compat.tools.constructs import old_metrics
from compat.tools.editing.job import Job
from compat.tools.emit import metrics
from compat.tools.emit.respelling import Reference, Successor, moved, respell
from compat.tools.registry import REMEDIES, Phase, finder, fixer, names_in

_RULE = codes.TORCHMETRICS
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
# These are gone too, and have no row in the guide.
_OTHERS = frozenset(
    words(
        """Dice dice dice_score precision_recall embedding_similarity r2score BinnedRecallAtFixedPrecision CoverageError
        LabelRankingAveragePrecision LabelRankingLoss coverage_error label_ranking_average_precision label_ranking_loss
        PESQ PIT SDR STOI pesq pit sdr si_sdr si_snr snr stoi kldivergence mean_relative_error
        pairwise_manhatten_distance"""
    )
)
_MODULES = words("classification.iou classification.auc classification.dice regression.psnr regression.ssim average")
_GONE_MODULES = (*former_names.MOVED, *_MODULES, "functional.classification.iou", "detection.map")
_UTILITIES = {
    "apply_to_collection": "lightning_utilities.apply_to_collection",
    "_module_available": "lightning_utilities.module_available",
    "_package_available": "lightning_utilities.core.imports.package_available",
    "_compare_version": "lightning_utilities.compare_version",
}
_LOST_UTILITIES = words(" ".join(names for home, names in former_names.IN_ONE_MODULE.items() if "utilities" in home))
_AT_HOME = {
    "FID": "image.fid.FrechetInceptionDistance",
    "auc": "utilities.compute.auc",
    "r2score": "functional.r2_score",
    "MAP": "detection.MeanAveragePrecision",
}
_SCORE_PARTS = ("stat_scores_", "accuracy_", "confusion_matrix_update", "auroc_", "fbeta_compute", "iou_from")
_TASK_IN_YAML = re.compile(r"\btask:")
_COPY = "its successor in today's torchmetrics, or a copy of it from the old source"
# At the root, today's metrics of these domains are subclasses that warn, and that a collection logs under other names.
_DOMAINS = {
    "audio": r"(ScaleInvariant)?Signal\w+Ratio|PermutationInvariantTraining",
    "text": r"(Sacre)?BLEUScore|CHRFScore|(Char|Match|Word)ErrorRate|WordInfo\w+|Perplexity|SQuAD|\w+Edit[RD]\w+",
    "retrieval": r"Retrieval\w+",
    "image": r"UniversalImageQualityIndex|Spectral\w+|TotalVariation|ErrorRelativeGlobalDimensionlessSynthesis",
}


def _name_of(dotted: str) -> str:
    """That of a class, or of a function. Outside `functional`, a name in lower case is a module's."""
    home, _, name = dotted.rpartition(".")
    is_ours = f"{home}.".startswith(f"{_PACKAGE}.")
    is_utility = "utilities" in home and name in (*_UTILITIES, *_LOST_UTILITIES)
    return name if is_ours and (name[:1].isupper() or "functional" in home or is_utility) else ""


def _domain_of(dotted: str) -> str:
    home, _, name = dotted.rpartition(".")
    return next((each for each, names in _DOMAINS.items() if home == _PACKAGE and re.fullmatch(names, name)), "")


def _gone_module(dotted: str) -> str:
    return next((each for each in _GONE_MODULES if f"{dotted}.".startswith(f"{_PACKAGE}.{each}.")), "")


def _is_gone(dotted: str) -> bool:
    name, home = _name_of(dotted), dotted.rpartition(".")[0]
    if name in _UTILITIES or name in _LOST_UTILITIES or (name.startswith("_") and name[1:].startswith(_SCORE_PARTS)):
        return True
    is_module_now = name.islower() and home not in _HOMES and not home.endswith(f".{name}") and name not in GONE
    return bool(dotted.startswith(_PACKAGE) and _gone_module(dotted)) or (name in GONE | _OTHERS and not is_module_now)


def metric_calls(project: Project) -> list[tuple[ast.Call, str]]:
    """Those of torchmetrics, and those by which a subclass of its metrics calls the constructor of its base."""
    calls = [(call, _name_of(project.dotted(call.func))) for call in project.calls_from(f"{_PACKAGE}.")]
    for cls in (cls for source in project.sources for cls in project.index.classes_in(source)):
        if name := next((_name_of(base) for base in cls.bases if isinstance(base, str) and _name_of(base)), ""):
            calls += [(call, name) for call in metrics.base_constructions(cls)]
    return calls


@finder
def find(project: Project) -> Iterator[RawFinding]:
    rule = codes.TORCHMETRICS
    if not any(_PACKAGE in source.text for source in project.sources):
        return
    for use in missing_names(project, _is_gone):
        name = use.dotted.rpartition(".")[2]
        yield RawFinding(rule, use.node, name, f"Today's torchmetrics has no `{name}`", "" if name in GONE else _COPY)
    for call, name in metric_calls(project):
        if name in NEED_TASK and not spreads(call) and _lacks_task(call, name):
            yield RawFinding(rule, call, "task", f"Today's torchmetrics needs a `task` for `{name}`")
        for each in call.keywords:
            if each.arg and name and each.arg in _GONE_KEYWORDS:
                yield RawFinding(rule, each, each.arg, rule.finding.format(f"`{each.arg}`"))
    for item in metrics.in_configurations(project, _PACKAGE):
        name = _name_of(item.value or "")
        if _is_gone(item.value or ""):
            yield RawFinding(rule, item, name, f"Today's torchmetrics has no `{name}`")
        elif name in NEED_TASK and not _TASK_IN_YAML.search(item.source.text):
            yield RawFinding(rule, item, "task", f"Today's torchmetrics needs a `task` for `{name}`")


def _lacks_task(call: ast.Call, name: str) -> bool:
    position = 0 if name[0].isupper() else 2
    if any(each.arg == "task" for each in call.keywords):
        return False
    if len(call.args) <= position:
        return True
    given = call.args[position]
    return text_of(given) not in ("binary", "multiclass", "multilabel") and "task" not in ast.unparse(given).lower()


def _knows_tasks(project: Project) -> bool:
    """The project names a task somewhere, so it was written for a torchmetrics that has them."""
    return any(
        name.lower().startswith(("binary", "multiclass", "multilabel"))
        or (name in NEED_TASK and not _lacks_task(call, name))
        for call, name in metric_calls(project)
    )


@fixer(Phase.IMPORTS, after=[old_metrics.rewrite])
def rewrite(job: Job) -> None:
    project = job.project
    if not any(_PACKAGE in source.text for source in project.sources):
        return
    knows_tasks = _knows_tasks(project)

    def concerns(dotted: str) -> bool:
        name = _name_of(dotted)
        return _is_gone(dotted) or name in (*metrics.FILE_OF, *NEED_TASK, "Metric") or bool(_domain_of(dotted))

    for call in project.calls("getattr") if not knows_tasks else ():
        if call.args and project.dotted(call.args[0]) in _HOMES:
            message = (
                "This picks a metric of torchmetrics by name, and today's classification metrics need a `task`. "
                "Pick it from a dict that names each class, and migrate again"
            )
            job.todo(codes.TORCHMETRICS, call, message)
    for call, name in metric_calls(project) if libraries_of(project).torchmetrics.keeps_result_shapes else ():
        if name in ("KLDivergence", "MeanMetric") or text_of(arguments_of(call).get("multioutput")) == "raw_values":
            job.note(
                f"A single value from `{name}` had the shape (1,), and now has no dimensions. "
                "If code indexes or concatenates it, call `.reshape(1)` first.",
                call,
            )
    respell(job, _RULE, concerns, lambda reference: _successor(job, reference, knows_tasks), is_gone=_is_gone)
    for item in metrics.in_configurations(project, _PACKAGE):
        choose = partial(_successor, job, knows_tasks=knows_tasks or bool(_TASK_IN_YAML.search(item.source.text)))
        metrics.respell_configurations(job, _RULE, [item], choose)


def _successor(job: Job, reference: Reference, knows_tasks: bool) -> Successor | None:
    name, call, old = _name_of(reference.dotted), reference.call, libraries_of(job.project).torchmetrics
    later = metrics.LATER_NAMES.get(name, name)
    if not name or (name.islower() and isinstance(reference.parent, ast.Attribute)):
        return None
    if name == "Metric":
        return _base(job, reference)
    if domain := _domain_of(reference.dotted):
        return moved(f"{_PACKAGE}.{domain}.{name}")
    if name in _UTILITIES:
        return moved(_UTILITIES[name])
    if metrics.FILE_OF.get(later) == "metric_images":
        return _image_metric(job, reference, later)
    if later in metrics.FILE_OF or name in NEED_TASK:
        is_plain_call = call is not None and not spreads(call)
        if name in NEED_TASK and (not _lacks_task(call, name) if call and is_plain_call else knows_tasks):
            return None
        if later not in metrics.FILE_OF:
            raise CannotRewrite(f"Today's torchmetrics needs a `task` for `{name}`. Add {REMEDIES[_RULE]['task']}")
        return metrics.taskless(job, reference, old)
    if name == "dice_score" and not old.dice_score_is_macro_dice:
        return metrics.helper_metric(job, reference, "metric_counts", name, old)
    if new := former_names.RENAMED.get(name) or _AT_HOME.get(name):
        return _renamed(job, name, f"{_PACKAGE}.{new}")
    module = _gone_module(reference.dotted)
    if module in former_names.MOVED and name not in GONE | _OTHERS:
        return moved(f"{_PACKAGE}.{former_names.MOVED[module]}.{name}")
    return moved(f"{_PACKAGE}.detection.{name}") if name == "MeanAveragePrecision" else None


def _renamed(job: Job, old: str, new: str) -> Successor:
    if not (old[0].isupper() and metrics.logs_by_class(job.project)):
        return moved(new)
    module, _, name = new.rpartition(".")
    code = (
        f'from {module} import {name}\n\nclass {old}({name}):\n    """A MetricCollection logs it under this name."""\n'
    )
    return Successor(old, helper=code, keeps_its_name=True)


def _base(job: Job, reference: Reference) -> Successor | None:
    """A metric of the project's own gets the old base only if it may use what today's lacks."""
    project, old = job.project, libraries_of(job.project).torchmetrics
    if (heir := metrics.heir_of(project, reference)) is None:
        return None
    calls = list(metrics.base_constructions(heir))
    is_mentioned = any("compute_on_step" in source.text for source in project.sources)
    values = [each.value for call in calls for each in call.keywords if each.arg == "compute_on_step"]
    base = metrics.base_for(heir, old)
    is_needed = (
        base != "LegacyMetric"
        or any(call.args for call in calls)
        or (old.heeds_compute_on_step and any(literal(each) is not True for each in values))
        or (is_mentioned and (not calls or any(map(spreads, calls))))
        or bool(project.attributes("compute_on_step"))
    )
    return metrics.helper_metric(job, reference, "metric_base", base, old) if is_needed else None


def _image_metric(job: Job, reference: Reference, later: str) -> Successor | None:
    call, old = reference.call, libraries_of(job.project).torchmetrics
    is_class, name = later[0].isupper(), _name_of(reference.dotted)
    if later.lower().startswith("peak"):
        given = arguments_of(call, ("data_range",) if is_class else ("preds", "target", "data_range")) if call else {}
        is_same = "data_range" in given and literal(given["data_range"]) is not None
        is_same &= name == later or not metrics.logs_by_class(job.project)
        if is_same:
            return moved(f"{_PACKAGE}.{'' if is_class else 'functional.'}image.{later}")
    elif not old.ssim_skips_borders:
        return None
    return metrics.helper_metric(job, reference, "metric_images", later, old)
