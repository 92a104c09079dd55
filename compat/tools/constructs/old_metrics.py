"""`pytorch_lightning.metrics`. `removed_imports` finds it, and here it is rewritten."""

from __future__ import annotations

import ast
import re
from functools import partial

from compat.diagnostics import codes
from compat.releases import names as old_names
from compat.releases.timeline import words
from compat.tools.analysis import OLD_PACKAGE, Class, lightning_path
from compat.tools.analysis.facts.libraries import libraries_of
from compat.tools.analysis.facts.metrics import log_calls
from compat.tools.analysis.syntax import CannotRewrite, arguments_of, is_on_self, last_name, literal, receiver_of, same
from compat.tools.editing.helpers import stock
from compat.tools.editing.job import Job
from compat.tools.emit import metrics
from compat.tools.emit.respelling import Reference, Successor, moved, respell
from compat.tools.registry import Phase, fixer

_CURVES = words("roc precision_recall_curve average_precision confusion_matrix")
_FROM_1_1 = (*_CURVES, *words("ROC PrecisionRecallCurve AveragePrecision ConfusionMatrix"))
_FROM_1_2 = words("Accuracy Precision Recall IoU AUROC accuracy precision recall precision_recall iou auroc")
_IMAGES = words("PSNR SSIM psnr ssim")
_UNCHANGED_OBJECTS = words(
    "Metric MetricCollection MeanSquaredError MeanAbsoluteError MeanSquaredLogError ExplainedVariance R2Score"
)
_UNCHANGED = {
    **{
        name: f"torchmetrics.functional.{name}"
        for name in words("mean_squared_error mean_absolute_error mean_squared_log_error explained_variance")
    },
    **{
        name: f"torchmetrics.utilities.data.{name}"
        for name in words("dim_zero_cat dim_zero_mean dim_zero_sum select_topk to_onehot")
    },
    "image_gradients": "torchmetrics.functional.image.image_gradients",
    "r2score": "torchmetrics.functional.r2_score",
}


def _is_old_metric(dotted: str) -> bool:
    return f"{lightning_path(dotted)}.".startswith("metrics.")


@fixer()
def keep_logged_objects(job: Job) -> None:
    """Lightning 2 resets an object that it logs, after the sanity check and after each epoch of training."""
    release, rule = job.release, codes.OLD_METRICS
    for cls in job.project.modules if release.sanity_stays_in_metric_objects else ():
        for call in _logged_objects(job, cls, "validation_step"):
            statement = job.project.parent(call)
            difference = "The first validation no longer counts the batches of the sanity check in this metric."
            if isinstance(statement, ast.Expr) and job.keeps_quirk(difference, call):
                with job.attempt(rule, call):
                    guard = "if not self.trainer.sanity_checking:  # as before, its batches stay in the metric"
                    job.edit.instead(statement, f"{guard}\n    " + job.edit.code(call).replace("\n", "\n    "))
        for call in _logged_objects(job, cls, "training_step") if release.computes_copies_of_metric_objects else ():
            difference = "This metric is now of each epoch alone. It used to add up all the epochs so far."
            if literal(arguments_of(call).get("on_epoch")) is True and job.keeps_quirk(difference, call):
                job.todo(
                    rule,
                    call,
                    "Lightning 1.0.6 to 1.0.8 never reset a metric object that training logs on epoch, so its value "
                    "was of all the epochs so far. Lightning 2 gives that of each epoch. To accept that, migrate with "
                    "--idiomatic, or log the value that the metric returns for the batch",
                )


def _logged_objects(job: Job, cls: Class, step: str) -> list[ast.Call]:
    def is_object(value: ast.expr | None) -> bool:
        """The only thing that can both be logged and be given a batch."""
        given = (receiver_of(call) if last_name(call) == "update" else call.func for call in cls.nodes(ast.Call))
        return is_on_self(value) and any(same(each, value) for each in given)

    calls = (call for each in cls.reached_from(step) if each in cls.methods.values() for call in log_calls(each))
    return [call for call in calls if is_object(arguments_of(call, ("name", "value")).get("value"))]


@fixer(Phase.IMPORTS)
def rewrite(job: Job) -> None:
    rule, choose = codes.OLD_METRICS, partial(_successor, job)
    respell(job, rule, _is_old_metric, choose)
    metrics.respell_configurations(job, rule, metrics.in_configurations(job.project, f"{OLD_PACKAGE}.metrics"), choose)


def _successor(job: Job, reference: Reference) -> Successor | None:
    path, _, name = (lightning_path(reference.dotted) or "").rpartition(".")
    if isinstance(reference.parent, ast.Attribute) and not name[0].isupper():
        return None  # a module
    release, behaviour = job.release, libraries_of(job.project).bundled_metrics
    resets, is_early = release.metric_compute_resets, path == "metrics.functional.classification"
    if path == "metrics.sklearns" or release.metric_objects_have_stages:
        raise CannotRewrite(f"Lightning 2 has no `{name}`. Call the function of scikit-learn or of torchmetrics")
    if (span := old_names.span_of(path, name)) is not None and not old_names.has_name(release, path, name):
        raise CannotRewrite(
            f"Lightning {release.version} had no `{name}` here, only Lightning {span} had. Name the release that this "
            "code was written for with --release, and migrate again"
        )
    if name in _UNCHANGED:
        return moved(_UNCHANGED[name])
    if release.metrics_build_on_torchmetrics and name in _UNCHANGED_OBJECTS:
        return moved(f"torchmetrics.{name}")
    taskless = [*_FROM_1_1 * release.metrics_infer_task, *_FROM_1_2 * release.metrics_build_on_torchmetrics]
    taskless += words("F1 FBeta f1 fbeta") * release.metrics_forward_to_torchmetrics
    if name in taskless and not is_early:
        return metrics.taskless(job, reference, behaviour, resets=resets)
    if name == "accuracy" and (literal := metrics.plain_accuracy(job, reference)):
        return literal
    if name == "accuracy" and reference.call and metrics.has_plain_accuracies(job.project, most_arguments=2):
        return metrics.helper_metric(job, reference, "metric_counts", "share_of_right_labels", behaviour)
    if name in _IMAGES and (name.islower() or release.metric_objects_keep_state):
        return metrics.helper_metric(
            job, reference, "metric_images", metrics.LATER_NAMES[name], behaviour, resets=resets
        )
    if name == "Metric" and release.metric_objects_keep_state:
        base = metrics.base_for(metrics.heir_of(job.project, reference), behaviour)
        return metrics.helper_metric(job, reference, "metric_base", base, behaviour, resets=resets)
    if name.lower() in ("auroc", "multiclass_auroc"):
        _require_true_area(job, reference)
        return metrics.helper_metric(job, reference, "metric_areas", name, behaviour)
    later = "FBeta" if name == "Fbeta" else name
    files = ["metric_positives", "metric_pooled"] if release.has_class_reduction else ["metric_per_batch"]
    for file in *files, "metric_counts":
        if re.search(rf"^(def|class) {later}\b", stock(file), re.MULTILINE):
            return metrics.helper_metric(job, reference, file, later, behaviour, resets=resets)
    raise CannotRewrite(
        f"Lightning 2 has no `{name}`, and torchmetrics may give another value. Call the metric of torchmetrics, "
        "and compare the two on one batch"
    )


def _require_true_area(job: Job, reference: Reference) -> None:
    difference = "`auroc` is now the true area. The old one shuffled tied points, which moved its second decimal."
    if job.release.auc_sorts_its_points and (not reference.parent or job.keeps_quirk(difference, reference.node)):
        raise CannotRewrite(
            "Up to Lightning 1.0, `auroc` was not quite the true area, since it shuffled the tied points of the curve. "
            "To get the true area, migrate with --idiomatic"
        )
