"""How `pytorch_lightning.metrics` differed between releases. It changed within a minor release, too."""

from __future__ import annotations

from dataclasses import dataclass

from packaging.version import Version

from compat.releases.active import active_release
from compat.releases.behaviours import Release
from compat.releases.lookup import Span


@dataclass(frozen=True)
class MetricRules:
    # Which API there is.
    objects_keep_state: bool  # `update` and `compute`, not `TensorMetric`
    has_class_reduction: bool  # scores pool the samples by default, and `iou` has `ignore_index`
    images_take_preds: bool  # `psnr` and `ssim` have `preds`, not `pred`

    # Functions.
    counts_raw_values: bool  # the largest score, not label, sets the number of classes; 0.7 is not cut to label 0
    average_precision_lacks_brackets: bool
    absent_class_iou_is_nan: bool
    confusion_rows_were_misdivided: bool
    auroc_refuses_many_classes: bool
    iou_refuses_scores: bool
    empty_micro_average_is_zero: bool
    rmsle_takes_root: bool
    psnr_range_covers_pred: bool

    # Objects.
    error_objects_always_average: bool
    follows_owner: bool  # a stateless metric moves to the device and dtype of the module that holds it
    states_are_buffers: bool
    owners_miss_states: bool  # only the metric's own `state_dict()` holds its persistent states
    accumulates_gradients: bool
    fbeta_adds_epsilon: bool
    shape_error: type[Exception]

    # The candidates for 0.9.1, which were rewriting the stateless objects.
    objects_have_stages: bool  # positional inputs get the metric's dtype, and `compute` has the last word
    curves_are_named_so: bool  # `PrecisionRecallCurve`; and `ConfusionMatrix` takes `num_classes` first
    objects_aggregate: bool  # a result is averaged over its first dimension, and `aggregated` over the calls

    # From 1.1. What came from torchmetrics is in torchmetrics_habits.py.
    came_with_torchmetrics: bool
    builds_on_torchmetrics: bool
    forwards_to_torchmetrics: bool
    compute_resets: bool
    thresholds_any_float: bool
    areas_sort_their_points: bool


def metric_rules(release: Release | None = None) -> MetricRules:
    """The rules of `release`, or of the active one. Metrics ask on every call, so they are worked out once."""
    release = release or active_release()
    if release.version not in _known:
        _known[release.version] = _rules_of(release)
    return _known[release.version]


_known: dict[str, MetricRules] = {}


def _candidate_for_0_9_1(release: Release) -> int:
    """Its number, or 0 for any other release. A plain 0.9.1 was never published, and stands for the last."""
    if release not in Span("0.9.1", "0.10.0"):
        return 0
    return (Version(release.version).pre or ("rc", 4))[1]


def _rules_of(release: Release) -> MetricRules:
    rewritten, candidate = release in Span(since="0.10.0"), _candidate_for_0_9_1(release)
    pools_samples = rewritten or candidate >= 4
    return MetricRules(
        objects_keep_state=rewritten,
        has_class_reduction=pools_samples,
        images_take_preds=release in Span(since="1.0.4"),
        counts_raw_values=release in Span(before="0.9.0"),
        average_precision_lacks_brackets=release in Span(before="0.8.2"),
        absent_class_iou_is_nan=release in Span(before="0.8.5"),
        confusion_rows_were_misdivided=not pools_samples,
        auroc_refuses_many_classes=pools_samples,
        iou_refuses_scores=release in Span(since="1.0.4"),
        empty_micro_average_is_zero=release in Span(since="1.0.8"),
        rmsle_takes_root=release in Span(since="0.9.1"),
        psnr_range_covers_pred=not rewritten,
        error_objects_always_average=release in Span(before="0.8.5"),
        follows_owner=release in Span(since="0.9.0"),
        states_are_buffers=release in Span(before="1.0.6"),
        owners_miss_states=release in Span("1.0.6", "1.1.6"),
        accumulates_gradients=release in Span(before="1.0.5"),
        fbeta_adds_epsilon=release in Span(before="1.0.4"),
        shape_error=RuntimeError if release in Span(since="1.0.0") else AssertionError,
        objects_have_stages=candidate >= 1,
        curves_are_named_so=candidate >= 2,
        objects_aggregate=candidate >= 4,
        came_with_torchmetrics=release in Span(since="1.1.0"),
        builds_on_torchmetrics=release in Span(since="1.2.0"),
        forwards_to_torchmetrics=release in Span(since="1.3.0"),
        compute_resets=release in Span(before="1.2.0"),
        thresholds_any_float=release in Span(since="1.1.0"),
        areas_sort_their_points=release in Span(before="1.1.0"),
    )
