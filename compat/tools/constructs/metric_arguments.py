"""The metrics that today's torchmetrics still has, but with other arguments, defaults or values."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.releases.libraries.torchmetrics import TorchmetricsBehaviour
from compat.tools.analysis import OLD_PACKAGE, scope_of
from compat.tools.analysis.facts.libraries import libraries_of
from compat.tools.analysis.syntax import CannotRewrite, arguments_of, is_on_self, is_set, last_name, literal, text_of
from compat.tools.constructs import old_torchmetrics
from compat.tools.editing.job import Job
from compat.tools.emit.library_rules import heirs_of
from compat.tools.registry import Phase, fixer

_INCEPTION = ("FrechetInceptionDistance", "KernelInceptionDistance", "InceptionScore")
_WITHOUT_OPTIONS = ("MeanSquaredError", "MeanAbsoluteError", "MeanSquaredLogError", "PearsonCorrCoef", "R2Score")
_BEFORE_MODE = {"PermutationInvariantTraining": 1, "permutation_invariant_training": 3}
_IGNORED_WITH_A_TASK = ("pos_label", "mdmc_average", "mdmc_reduce", "multiclass", "subset_accuracy")
_READ_ONLY = ("device", "dtype", "update_count", "metric_state", "higher_is_better", "is_differentiable")
_TEXTS = {"predictions": "preds", "references": "target", "targets": "target"}
_ACCEPT = "To accept that, end this line with `# compat: ignore[LC503]`"


@fixer()
def review_own_metrics(job: Job) -> None:
    classes = (*heirs_of(job.project, "torchmetrics", ".Metric"), *heirs_of(job.project, OLD_PACKAGE, ".Metric"))
    for cls in classes if job.release.metric_objects_keep_state else ():
        for node in (each for each in cls.nodes(ast.Attribute) if is_on_self(each) and is_set(each)):
            if node.attr in _READ_ONLY:
                message = f"Today's torchmetrics.Metric has a read-only `{node.attr}`. Give this attribute another name"
                job.todo(codes.TORCHMETRICS, node, message)


@fixer(Phase.IMPORTS, after=[old_torchmetrics.rewrite])
def rewrite(job: Job) -> None:
    for call, name in old_torchmetrics.metric_calls(job.project):
        old = libraries_of(job.project).torchmetrics
        with job.attempt(codes.TORCHMETRICS, call):
            _require_same_values(call, name, old)
            _change_arguments(job, call, name, old)
            _note_rare_differences(job, call, name, old)


def _require_same_values(call: ast.Call, name: str, old: TorchmetricsBehaviour) -> None:
    has_moved = name in _WITHOUT_OPTIONS and call.args and (old.heeds_compute_on_step or name == "R2Score")
    if has_moved or (old.has_old_signatures and len(call.args) > _BEFORE_MODE.get(name, len(call.args))):
        raise CannotRewrite(f"`{name}` has changed the order of its options. Pass them by name")
    if "bleu" in name.lower() and old.strings_are_tokens:
        raise CannotRewrite(
            "Today's BLEU takes whole sentences, the translations first, where the old one took lists of tokens. Join "
            "the tokens with spaces, check the order, and then end this line with `# compat: ignore[LC503]`"
        )
    if name.lower().startswith(("multiscalestructural", "multiscale_structural")) and old.ssim_skips_borders:
        raise CannotRewrite(f"Today's multi-scale SSIM also scores the borders, so its value differs. {_ACCEPT}")


def _change_arguments(job: Job, call: ast.Call, name: str, old: TorchmetricsBehaviour) -> None:
    given, changes, added = arguments_of(call), {}, []
    renamed = {"k": "top_k"} if name.lower().startswith("retrieval") else _TEXTS if name.endswith("error_rate") else {}
    idle = {"R2Score": "num_outputs", "UniversalImageQualityIndex": "data_range"}.get(name)
    has_task = "task" in given or name.startswith(("Binary", "Multiclass", "Multilabel"))
    ignored = (*_IGNORED_WITH_A_TASK, *["num_classes"] * name.startswith("Binary")) if has_task else ()
    for keyword, value in given.items():
        if keyword in renamed:
            changes[value] = [f"{renamed[keyword]}={job.edit.code(value)}"]
        elif keyword in (idle, "compute_on_step", *ignored):
            changes[value] = []
    if old.heeds_compute_on_step and literal(given.get("compute_on_step"), name not in _INCEPTION) is False:
        _only_update(job, call)
    if name == "FrechetInceptionDistance" and old.inception_resizes_like_tensorflow and "antialias" not in given:
        added.append("antialias=False")
    if name == "MetricCollection" and not old.collections_share_states and "compute_groups" not in given:
        added.append("compute_groups=False")  # today's would merge the metrics that agree on the first batch
    job.edit.arguments(call, changes, added)


def _only_update(job: Job, construction: ast.Call) -> None:
    """A call of such an object added its batch and computed nothing."""
    statement = job.project.statement_of(construction)
    target = statement.targets[0] if isinstance(statement, ast.Assign) else None
    for call in job.project.calls(last_name(target)) if target else ():
        is_same = is_on_self(call.func) if is_on_self(target) else scope_of(call) is scope_of(construction)
        is_same &= job.project.class_of(call) is job.project.class_of(construction)
        if is_same and isinstance(job.project.parent(call), ast.Expr):
            job.edit.wrap(call.func, "", ".update")


def _note_rare_differences(job: Job, call: ast.Call, name: str, old: TorchmetricsBehaviour) -> None:
    given, words = arguments_of(call), name.lower().replace("_", "")
    is_multiclass = words.startswith("multiclass") or text_of(given.get("task")) == "multiclass"
    average = literal(given.get("average"), "macro" if words.startswith(("multiclass", "jaccard")) else "micro")
    counts = any(each in words for each in ("accuracy", "precision", "recall", "f1", "fbeta", "jaccard"))
    if is_multiclass and counts and "curve" not in words and average == "macro" and old.tasks_count_absent_classes:
        case = "If a class is neither in the targets nor predicted, today's macro average leaves it out. It scored 0."
    elif name == "MeanAveragePrecision" and old.has_own_box_matching:
        case = "Today's MeanAveragePrecision matches boxes through pycocotools, which may settle close cases otherwise."
    elif name == _INCEPTION[0] and old.fid_divides_by_real_count:
        case = "If there are more or fewer generated images than real ones, today's FID divides by their own number."
    elif name in _INCEPTION[1:] and old.inception_resizes_like_tensorflow:
        case = f"If {name} has to shrink its images to 299 pixels, today's antialiases them."
    else:
        return
    job.note(f"{case} `migrate --prove` tells whether that happens here.", call)
