"""What takes the place of an old metric: today's with a `task` where that is known, and else a helper."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from compat.diagnostics import Rule
from compat.releases.libraries.torchmetrics import TorchmetricsBehaviour
from compat.releases.timeline import words
from compat.tools.analysis import Class, Project, body_of
from compat.tools.analysis.facts.libraries import libraries_of
from compat.tools.analysis.facts.metric_inputs import gets_classes
from compat.tools.analysis.syntax import (
    CannotRewrite,
    arguments_of,
    called_in,
    is_on_self,
    is_plain,
    last_name,
    spreads,
    text_of,
    within,
)
from compat.tools.analysis.yaml_files import Item
from compat.tools.editing.helpers import helper_from
from compat.tools.editing.job import Job
from compat.tools.emit.respelling import Chooser, Reference, Successor, moved, named
from compat.tools.emit.tailoring import tailored

_FILES = {
    "metric_scores": """Accuracy Precision Recall Specificity F1Score FBetaScore Dice accuracy precision recall
        precision_recall specificity f1_score fbeta_score dice""",
    "metric_confusion": """ConfusionMatrix JaccardIndex CohenKappa MatthewsCorrCoef confusion_matrix jaccard_index
        cohen_kappa matthews_corrcoef""",
    "metric_curves": """ROC PrecisionRecallCurve AUROC AveragePrecision roc precision_recall_curve auroc
        average_precision""",
    "metric_images": """PeakSignalNoiseRatio StructuralSimilarityIndexMeasure peak_signal_noise_ratio
        structural_similarity_index_measure""",
}
FILE_OF = {name: file for file, names in _FILES.items() for name in words(names)}
LATER_NAMES = {
    **{"F1": "F1Score", "FBeta": "FBetaScore", "IoU": "JaccardIndex", "MatthewsCorrcoef": "MatthewsCorrCoef"},
    **{"f1": "f1_score", "fbeta": "fbeta_score", "iou": "jaccard_index"},
    **{"PSNR": "PeakSignalNoiseRatio", "SSIM": "StructuralSimilarityIndexMeasure"},
    **{"psnr": "peak_signal_noise_ratio", "ssim": "structural_similarity_index_measure"},
}
_OF_EVERY_METRIC = ("dist_sync_on_step", "process_group", "dist_sync_fn", "compute_on_cpu", "sync_on_compute")
_AS_TODAY = ("Accuracy", "Precision", "Recall", "F1Score", "FBetaScore")
_NOT_CARRIED_OVER = re.compile(r"subset_accuracy|\bsamples\b|samplewise|max_fpr|is_multiclass|class_reduction|\bdim:")
_ADD_DIMENSIONS = {"unsqueeze", "view", "reshape", "stack", "Tensor", "FloatTensor", "tensor", "zeros"}
_OF_TODAYS_BASE = "add_state reset update compute forward device dtype training to register_buffer persistent"


def taskless(job: Job, reference: Reference, behaviour: TorchmetricsBehaviour, *, resets: bool = False) -> Successor:
    """For a metric of torchmetrics before 0.11. With `resets`, `compute()` starts afresh."""
    name = reference.dotted.rpartition(".")[2]
    later = LATER_NAMES.get(name, name)
    if behaviour.has_first_signatures and name in ("F1", "FBeta", "f1", "fbeta"):
        return helper_metric(job, reference, "metric_positives", name, behaviour, resets=resets)
    if not resets and (literal := with_task(job, reference, behaviour)):
        return literal
    is_plain_accuracy = name.lower() == "accuracy" and reference.call and has_plain_accuracies(job.project)
    file = "metric_accuracy" if is_plain_accuracy else FILE_OF[later]
    return helper_metric(job, reference, file, later, behaviour, resets=resets)


def helper_metric(
    job: Job, reference: Reference, file: str, name: str, behaviour: TorchmetricsBehaviour, *, resets: bool = False
) -> Successor:
    """`name` of a file in `helpers`, under the name that the project knows it by."""
    old = reference.dotted.rpartition(".")[2]
    code = tailored(file, libraries_of(job.project).torch, job.release, behaviour, metric_compute_resets=resets)
    if file != "metric_base":
        code, name = re.sub(rf"\b{name}\b", old, code), old
    definitions = ast.parse("\n".join(helper_from(code, name, {}).definitions.values()))
    heir = heir_of(job.project, reference)
    for call in _constructions(job.project, reference, heir):
        _require_fit(call, old, name, definitions)
    if heir and file != "metric_base":
        _require_attributes(heir, old, definitions)
    return Successor(name, helper=code, keeps_its_name=name[0].isupper() and not heir and logs_by_class(job.project))


def with_task(job: Job, reference: Reference, behaviour: TorchmetricsBehaviour) -> Successor | None:
    """Today's own metric, where the text or a run shows several classes and today's value is then the old one."""
    call, name = reference.call, reference.dotted.rpartition(".")[2]
    if call is None or spreads(call) or len(call.args) != (0 if name[0].isupper() else 2):
        return None
    kind, given = name.title().replace("_", "").replace("Fbeta", "FBeta"), {k.arg: k.value for k in call.keywords}
    kind = name if name[0].isupper() else kind
    averages = ("micro", "macro") if behaviour.skips_absent_classes else ("micro",)
    is_plain_enough = given.keys() <= {"num_classes", "average", "beta", *_OF_EVERY_METRIC}
    if (
        kind not in _AS_TODAY
        or not is_plain_enough
        or ("average" in given and text_of(given["average"]) not in averages)
    ):
        return None
    if "num_classes" not in given and (kind != "Accuracy" or "average" in given or logs_by_class(job.project)):
        return None
    if not (gets_classes(job.project, call) or _was_seen_with_classes(job, call)):
        return None
    if "num_classes" in given:
        home = "torchmetrics" if name[0].isupper() else "torchmetrics.functional"
        return Successor(name, home, added=['task="multiclass"'])
    return _multiclass_accuracy(name)


def plain_accuracy(job: Job, reference: Reference) -> Successor | None:
    """For the function of Lightning up to 1.1, which is the share of right labels."""
    call = reference.call
    is_simple = (
        call and len(call.args) == 2 and all(k.arg == "num_classes" and is_plain(k.value) for k in call.keywords)
    )
    if not (call and is_simple and gets_classes(job.project, call)):
        return None
    return _multiclass_accuracy("accuracy")


def _multiclass_accuracy(name: str) -> Successor:
    new = "classification.MulticlassAccuracy" if name[0].isupper() else "functional.classification.multiclass_accuracy"
    successor = moved(f"torchmetrics.{new}")
    return Successor(successor.name, successor.module, added=['average="micro"'])


def _was_seen_with_classes(job: Job, call: ast.Call) -> bool:
    """Labels alone may be zeros and ones of another task under other flags, so those count from three classes on."""
    task = job.seen.task(call) if job.seen else None
    is_multiclass = task is not None and task.kind == "multiclass" and not task.has_more_dimensions
    return task is not None and is_multiclass and (task.has_scores or task.highest_label > 1)


def in_configurations(project: Project, package: str) -> Iterator[Item]:
    """The values in YAML that name something below `package`. Most of those files are not parsed."""
    pattern = re.compile(rf"[^#]*:\s*[\"']?({re.escape(package)}\.[\w.]+)")
    for source in (each for each in project.sources if each.is_yaml and package in each.text):
        for number, line in enumerate(source.lines, 1):
            if found := pattern.match(line):
                yield Item(source, "", found[1], number, found.start(1), (number, found.start(1)))


def respell_configurations(job: Job, rule: Rule, items: Iterable[Item], choose: Chooser) -> None:
    """What cannot be rewritten stays, for `check` to find. Its options are not seen, only the words of its file."""
    for item in items:
        if not (job.is_ignored(rule, item) or _NOT_CARRIED_OVER.search(item.source.text)):
            with suppress(CannotRewrite):
                if (new := choose(named(item.value or ""))) and (new.helper or new.module):
                    path = (
                        job.edit.helper_path(new.name, new.helper, item) if new.helper else f"{new.module}.{new.name}"
                    )
                    job.edit.replace_value(item, path)


def logs_by_class(project: Project) -> bool:
    """A MetricCollection that is not given a dict names each value after its metric's class."""
    collections = project.calls("MetricCollection")
    return any(not (call.args and isinstance(project.value_of(call.args[0]), ast.Dict)) for call in collections)


def heir_of(project: Project, reference: Reference) -> Class | None:
    return project.index.class_around(body_of(reference.parent)) if isinstance(reference.parent, ast.ClassDef) else None


def base_for(heir: Class | None, behaviour: TorchmetricsBehaviour) -> str:
    """The helper that a metric of the project's own derives from, if it needs one."""
    may_keep_shape = heir is not None and behaviour.keeps_result_shapes and _may_give_dimensions(heir)
    return "UnsqueezedMetric" if may_keep_shape else "LegacyMetric"


def _may_give_dimensions(metric: Class) -> bool:
    """One of its states is more than a single number, or `compute` adds a dimension."""
    calls = [call for call in metric.nodes(ast.Call) if last_name(call) == "add_state"]
    defaults = [arguments_of(call, ("name", "default")).get("default") for call in calls]
    firsts = [each.args[0] if isinstance(each, ast.Call) and each.args else None for each in defaults]
    are_numbers = all(
        last_name(default) in ("tensor", "as_tensor") and not isinstance(first, ast.List | ast.Tuple | ast.BinOp)
        for default, first in zip(defaults, firsts, strict=True)
    )
    return not are_numbers or any(called_in(each) & _ADD_DIMENSIONS for each in metric.reached_from("compute"))


def base_constructions(cls: Class) -> Iterator[ast.Call]:
    """Where it calls `super().__init__`."""
    for call in within(cls.methods["__init__"], ast.Call) if "__init__" in cls.methods else ():
        if last_name(call) == "__init__" and last_name(getattr(call.func, "value", None)) == "super":
            yield call


def _constructions(project: Project, reference: Reference, heir: Class | None) -> list[ast.Call]:
    if heir is None:
        return [reference.call] if reference.call else []
    return [*base_constructions(heir)] if "__init__" in heir.methods else project.calls_where(lambda each: each is heir)


def has_plain_accuracies(project: Project, most_arguments: int = 3) -> bool:
    """No accuracy has an option that needs the counts of each class."""
    calls = project.calls_where(lambda each: isinstance(each, str) and re.search(r"metrics\b.*\.[Aa]ccuracy$", each))
    heirs = (cls for source in project.sources for cls in project.index.classes_in(source))
    has_heir = any(isinstance(base, str) and base.endswith(".Accuracy") for cls in heirs for base in cls.bases)
    allowed = ("threshold", "compute_on_step", "preds", "target", *_OF_EVERY_METRIC)
    is_short = all(len(call.args) <= most_arguments for call in calls)
    return is_short and not has_heir and all(each.arg in allowed for call in calls for each in call.keywords)


def _require_fit(call: ast.Call, old: str, name: str, definitions: ast.Module) -> None:
    signature = _signature(name, definitions)
    taken = [each.arg for each in (*signature.args, *signature.kwonlyargs)]
    if signature.kwarg:
        taken += [*_OF_EVERY_METRIC, *(each.arg for each in within(definitions, ast.arg))]
        taken += [text for each in within(definitions, ast.Constant) if (text := text_of(each))]
    places = len(signature.args) - (name[0].isupper())
    if not signature.vararg and len(call.args) > places:
        raise CannotRewrite(
            f"`{old}` took its options in another order than today's. Pass them by name, and migrate again", call
        )
    for keyword in call.keywords:
        is_by_sample = text_of(keyword.value) in ("samples", "samplewise")
        if keyword.arg and (keyword.arg not in taken or is_by_sample):
            raise CannotRewrite(
                f"`{old}` cannot be carried over with this `{keyword.arg}`. Leave that out, or call today's "
                "torchmetrics with a `task` and compare the two on one batch. If the code is for another Lightning, "
                "name that with --release",
                call,
            )


def _signature(name: str, definitions: ast.Module) -> ast.arguments:
    found = next((each for each in definitions.body if getattr(each, "name", "") == name), None)
    if isinstance(found, ast.FunctionDef):
        return found.args
    if not isinstance(found, ast.ClassDef):
        return ast.arguments([], [ast.arg("self")], None, [], [], None, [])
    own = (each.args for each in found.body if isinstance(each, ast.FunctionDef) and each.name == "__init__")
    return next(own, None) or _signature(last_name(found.bases[0]), definitions)


def _require_attributes(heir: Class, old: str, definitions: ast.Module) -> None:
    """A subclass may read the states of its base."""
    known = {*words(_OF_TODAYS_BASE), *re.findall(r"\w+", ast.unparse(definitions))}
    known |= {text_of(call.args[0]) or "" for call in heir.nodes(ast.Call) if call.args}  # by `add_state`
    for node in filter(is_on_self, heir.nodes(ast.Attribute)):
        if node.attr not in known and not heir.shadows(node.attr):
            raise CannotRewrite(
                f"This subclass uses `{node.attr}` of the old `{old}`. Derive it from torchmetrics.Metric, and keep "
                "that state yourself",
                node,
            )
