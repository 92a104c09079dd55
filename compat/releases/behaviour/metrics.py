"""`pytorch_lightning.metrics`. What it took from torchmetrics is in `libraries/torchmetrics.py`."""

from __future__ import annotations

from compat.releases.timeline import before, behaviours, between, changes, since


@behaviours
class Metrics:
    """`pytorch_lightning.metrics`."""

    #: The metric classes have `update` and `compute`, and do not derive from `TensorMetric`.
    metric_objects_keep_state: bool = since("0.10.0", case="trainer_metrics")
    #: `pytorch_lightning.metrics` has the metrics that later became torchmetrics, which infer the kind of task from
    #: their inputs.
    metrics_infer_task: bool = since("1.1.0", case="v1_bundled_metrics")
    #: `pytorch_lightning.metrics` has the metrics of the first torchmetrics, such as `AUROC` and `StatScores`.
    metrics_build_on_torchmetrics: bool = since("1.2.0", case="v1_bundled_metrics")
    #: `pytorch_lightning.metrics` uses torchmetrics, so the project's version of torchmetrics decides the numbers.
    metrics_forward_to_torchmetrics: bool = since("1.3.0", case="v1_bundled_f1")

    #: The functional classification metrics take `class_reduction`, and take the micro average by default. `iou` takes
    #: `ignore_index`.
    has_class_reduction: bool = since("0.9.1rc4", case="trainer_metrics")
    #: The functional classification metrics do not turn scores into labels first. The largest score sets the number of
    #: classes, and a score of 0.7 does not count as label 0.
    stat_scores_count_raw_values: bool = before("0.9.0", case="v1_bundled_metrics")
    #: Metrics apply their threshold to float64 and float16 probabilities as well as float32 ones.
    metrics_threshold_any_float: bool = since("1.1.0", case="metrics_edge_inputs")
    #: A micro average with nothing to count is 0 instead of NaN.
    empty_micro_average_is_zero: bool = since("1.0.8", case="metrics_edge_inputs")
    #: The `iou` of a class that neither the predictions nor the target have is NaN instead of 0.
    absent_class_iou_is_nan: bool = before("0.8.5", case="call_gives_what_its_release")
    #: `iou` refuses predictions that are scores or fractions.
    iou_refuses_scores: bool = since("1.0.4", case="metrics_edge_inputs")
    #: A normalized confusion matrix divides each column, and not each row, by the sum of a row.
    confusion_rows_were_misdivided: bool = before("0.9.1rc4", case="call_gives_what_its_release")
    #: `average_precision` multiplies each precision by one recall instead of the difference between two recalls.
    average_precision_lacks_brackets: bool = before("0.8.2", case="trainer_metrics")
    #: `auc` sorts its points by x unless told otherwise.
    auc_sorts_its_points: bool = before("1.1.0", case="metrics_edge_inputs")
    #: `auroc` refuses a target with labels above 1.
    auroc_refuses_many_classes: bool = since("0.9.1rc4", case="metrics_edge_inputs")
    #: `rmsle` takes the root of the mean squared error.
    rmsle_takes_root: bool = since("0.9.1", case="call_gives_what_its_release")
    #: Without `data_range`, `psnr` takes the wider range of the prediction and the target instead of the target's.
    psnr_range_covers_pred: bool = before("0.10.0", case="metrics_edge_inputs")
    #: The first parameter of `psnr` and `ssim` is called `preds` instead of `pred`.
    image_metrics_take_preds: bool = since("1.0.4", case="metrics_edge_inputs")
    #: A metric raises this error if the predictions and the target differ in shape.
    metric_shape_error: type[Exception] = changes(
        AssertionError, {"1.0.0": RuntimeError}, case="refused_with_its_cause", harmless=True
    )

    #: Metric objects for errors, such as `MSE`, ignore their `reduction` and take the mean.
    error_metrics_always_average: bool = before("0.8.5", case="call_gives_what_its_release")
    #: A `TensorMetric` moves to the device and the dtype of the module that holds it.
    metrics_follow_owner: bool = since("0.9.0", case="metric_follows_its_owner")
    #: A `TensorMetric` casts positional inputs to its dtype, and hands its result to `compute`.
    metric_objects_have_stages: bool = between("0.9.1", "0.10.0", case="metrics_edge_inputs")
    #: The class for the precision-recall curve is called `PrecisionRecallCurve`, and `ConfusionMatrix` takes
    #: `num_classes` first.
    metric_curves_are_named_curve: bool = between("0.9.1rc2", "0.10.0", case="v1_bundled_metrics")
    #: A `TensorMetric` averages its result over the first dimension, and `aggregated` is the mean over its calls.
    metric_objects_aggregate: bool = between("0.9.1rc4", "0.10.0", case="trainer_metrics")

    #: A metric's tensor states are buffers, which checkpoints hold unless told otherwise.
    metric_states_are_buffers: bool = before("1.0.6", case="dict_metric_objects_add_up")
    #: A metric object's persistent states are only in its own `state_dict()`, and not in that of the module that holds
    #: it.
    owners_miss_metric_states: bool = between("1.0.6", "1.1.6", case="persistent_states_from_1_1")
    #: Calling a metric adds to its states with gradients on, so they keep each batch's graph.
    metrics_accumulate_gradients: bool = before("1.0.5", case="metrics_edge_inputs")
    #: A metric's `compute` resets its states.
    metric_compute_resets: bool = before("1.2.0", case="v1_bundled_metrics")
    #: `Fbeta` adds an epsilon to its counts, and is NaN if a class has no true positive.
    fbeta_adds_epsilon: bool = before("1.0.4", case="call_gives_what_its_release")
