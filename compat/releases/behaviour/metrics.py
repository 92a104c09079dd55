"""`pytorch_lightning.metrics`."""

from __future__ import annotations

from compat.releases.timeline import before, behaviours, between, changes, since


@behaviours
class Metrics:
    #: Which API there is. `update` and `compute`, not `TensorMetric`
    metric_objects_keep_state: bool = since("0.10.0")
    #: scores pool the samples by default, and `iou` has `ignore_index`
    has_class_reduction: bool = since("0.9.1rc4")
    #: `psnr` and `ssim` have `preds`, not `pred`
    images_take_preds: bool = since("1.0.4")
    #: Functions. the largest score, not label, sets the number of classes; 0.7 is not cut to label 0
    counts_raw_values: bool = before("0.9.0")
    average_precision_lacks_brackets: bool = before("0.8.2")
    absent_class_iou_is_nan: bool = before("0.8.5")
    confusion_rows_were_misdivided: bool = before("0.9.1rc4")
    auroc_refuses_many_classes: bool = since("0.9.1rc4")
    iou_refuses_scores: bool = since("1.0.4")
    empty_micro_average_is_zero: bool = since("1.0.8")
    rmsle_takes_root: bool = since("0.9.1")
    psnr_range_covers_pred: bool = before("0.10.0")
    #: Objects.
    error_objects_always_average: bool = before("0.8.5")
    #: a stateless metric moves to the device and dtype of the module that holds it
    metrics_follow_owner: bool = since("0.9.0")
    metric_states_are_buffers: bool = before("1.0.6")
    #: only the metric's own `state_dict()` holds its persistent states
    owners_miss_metric_states: bool = between("1.0.6", "1.1.6")
    metrics_accumulate_gradients: bool = before("1.0.5")
    fbeta_adds_epsilon: bool = before("1.0.4")
    metric_shape_error: type[Exception] = changes(AssertionError, {"1.0.0": RuntimeError})
    #: The candidates for 0.9.1, which were rewriting the stateless objects. positional inputs get the metric's dtype,
    #: and `compute` has the last word
    metric_objects_have_stages: bool = between("0.9.1", "0.10.0")
    #: `PrecisionRecallCurve`; and `ConfusionMatrix` takes `num_classes` first
    metric_curves_are_named_curve: bool = between("0.9.1rc2", "0.10.0")
    #: a result is averaged over its first dimension, and `aggregated` over the calls
    metric_objects_aggregate: bool = between("0.9.1rc4", "0.10.0")
    #: From 1.1. What came from torchmetrics is in torchmetrics_behaviour.py.
    metrics_infer_task: bool = since("1.1.0")
    metrics_build_on_torchmetrics: bool = since("1.2.0")
    metrics_forward_to_torchmetrics: bool = since("1.3.0")
    metric_compute_resets: bool = before("1.2.0")
    thresholds_any_float: bool = since("1.1.0")
    areas_sort_their_points: bool = before("1.1.0")
