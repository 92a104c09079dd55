"""What `ModelCheckpoint` and `EarlyStopping` share, and the score by which checkpoints are ranked."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from compat.releases.timeline import REMOVED, Removed, before, behaviours, between, changes, layered, since, words


def looks_maximised(monitor: str) -> bool:
    """Whether `mode="auto"` takes more of this metric for better."""
    return "acc" in monitor or monitor.startswith("fmeasure")


@dataclass(frozen=True)
class Method:
    name: str
    parameters: tuple[str, ...]


def _methods(**texts: str) -> dict[str, Method]:
    """Each text gives a method's parameters, after the name that it had then and a colon if that was another."""
    parts = {key: text.rpartition(":") for key, text in texts.items()}
    return {key: Method(name or key, words(rest)) for key, (name, _, rest) in parts.items()}


_METHODS: dict[str, Mapping[str, Method | Removed]] = {
    "0.4.0": _methods(
        save_checkpoint="trainer pl_module",
        _save_checkpoint="_save_model: filepath trainer pl_module",
        _remove_checkpoint="_del_model: filepath",
        check_monitor_top_k="current",
        format_checkpoint_name="epoch step metrics ver",
        _format_checkpoint_name="filename epoch step metrics prefix",
        _get_metric_interpolated_filepath_name="monitor_candidates epoch step trainer del_filepath",
        _monitor_candidates="trainer",
        _save_monitor_checkpoint="_save_top_k_checkpoints: trainer pl_module monitor_candidates",
        _save_last_checkpoint="trainer pl_module monitor_candidates",
        _update_best_and_save="current epoch step trainer pl_module monitor_candidates",
        _run_early_stopping_check="trainer pl_module",
    ),
    "1.2.4": _methods(check_monitor_top_k="trainer current"),
    "1.3.0": _methods(
        save_checkpoint="trainer",
        _save_checkpoint="_save_model: trainer filepath",
        format_checkpoint_name="metrics ver",
        _format_checkpoint_name="filename metrics prefix auto_insert_metric_name",
        _get_metric_interpolated_filepath_name="monitor_candidates trainer del_filepath",
        _monitor_candidates="trainer epoch step",
        _save_monitor_checkpoint="_save_top_k_checkpoint: trainer monitor_candidates",
        _save_last_checkpoint="trainer monitor_candidates",
        _update_best_and_save="current trainer monitor_candidates",
        _run_early_stopping_check="trainer",
        _save_none_monitor_checkpoint="trainer monitor_candidates",
        _evaluate_stopping_criteria="_evalute_stopping_criteria: current trainer",
    ),
    "1.4.0": _methods(_remove_checkpoint="_del_model: trainer filepath", _evaluate_stopping_criteria="current"),
    "1.5.0": _methods(format_checkpoint_name="metrics filename ver")
    | {"_save_checkpoint": REMOVED, "_remove_checkpoint": REMOVED},
    "1.6.0": _methods(
        _monitor_candidates="trainer",
        _save_monitor_checkpoint="trainer monitor_candidates",
        _save_checkpoint="trainer filepath",
        _save_topk_checkpoint="trainer monitor_candidates",
    )
    | {"save_checkpoint": REMOVED},
    "1.8.0": _methods(_remove_checkpoint="trainer filepath"),
}


@behaviours
class Monitors:
    """The metrics that `ModelCheckpoint` and `EarlyStopping` monitor."""

    #: `ModelCheckpoint` and `EarlyStopping` have the design of 1.1 to 1.9 instead of that of 0.4 to 1.0.
    #: `LearningRateMonitor` logs in the `on_train_*` hooks, and `trainer.ckpt_path` is a loaded checkpoint instead of a
    #: folder.
    has_v1_monitors: bool = since("1.1.0", case="callback_early_stopping")
    #: `ModelCheckpoint` and `EarlyStopping` are:
    #: - "keras": called as in Keras, through `on_epoch_end(epoch, logs)`.
    #: - "direct": called directly by the loop, apart from the other callbacks, and their hooks are given the Trainer.
    #: - "listed": in `trainer.callbacks`, and are called like any other callback.
    monitor_calls: Literal["keras", "direct", "listed"] = changes(
        "keras", {"0.7.0": "direct", "0.8.2": "listed"}, case="callback_early_stopping"
    )
    #: From 1.1, subclasses of `ModelCheckpoint` and `EarlyStopping` can override these methods, which are listed under
    #: their names in 1.9.
    monitor_methods: Mapping[str, Method] = layered(_METHODS, case="v1_monitor_subclasses")
    #: - True: With `mode="auto"`, `ModelCheckpoint` and `EarlyStopping` maximise a metric whose name holds `acc` or
    #:   begins with `fmeasure`.
    #: - False: `ModelCheckpoint` and `EarlyStopping` minimise their metric unless they are given `mode="max"`.
    monitors_guess_mode: bool = before("1.3.0", case="v1_checkpoint_names", headline=True)
    #: `ModelCheckpoint` and `EarlyStopping` raise an error for an unknown `mode` instead of treating it as "auto".
    monitors_refuse_unknown_mode: bool = since("1.2.0", case="refused_with_their_cause", harmless=True)
    #: If only some epochs validate, `ModelCheckpoint` and `EarlyStopping` act by default after validation instead of at
    #: the end of each training epoch.
    monitor_timing_heeds_validation_period: bool = since("1.4.6", case="v1_epoch_end_order", headline=True)

    #: `ModelCheckpoint` and `EarlyStopping` look for their metric:
    #: - True: among the progress bar's entries.
    #: - False: in `callback_metrics`, which holds the top level of a returned dict, instead of the progress bar.
    monitors_read_the_bar: bool = before("0.5.2", case="era_default_monitors", headline=True)
    #: Once a step returns a `TrainResult` or an `EvalResult` with `checkpoint_on` or `early_stop_on`, `ModelCheckpoint`
    #: or `EarlyStopping` follows that value instead of its `monitor`.
    monitors_follow_results: bool = between("0.9.0", "0.10.0", case="callback_monitored_values")
    #: For its score and its file name, `ModelCheckpoint` also reads the logger's and the progress bar's metrics. The
    #: progress bar's values win.
    checkpoint_reads_logger_and_bar: bool = before("1.2.0", case="v1_checkpoint_scores")
    #: In the score and the file name of a checkpoint, a metric named `step` or `epoch` replaces the Trainer's counter.
    checkpoint_reads_logged_counters: bool = since("1.6.0", case="v1_checkpoint_scores")
    #: As `ModelCheckpoint` fills in a file name, it writes `epoch`, and a 0 for each unknown field, into
    #: `trainer.callback_metrics`.
    file_names_fill_callback_metrics: bool = between("0.7.0", "0.9.0", case="callback_monitored_values")

    #: The default `ModelCheckpoint`:
    #: - "val_loss": monitors `val_loss`.
    #: - "loss": monitors `loss`.
    #: - "by_validation": monitors `val_loss` if the module validates, and `loss` if it does not.
    #: - "unset": starts without a `monitor`. Up to 1.3 it then monitors `val_loss` if that is logged.
    default_checkpoint_monitor: Literal["val_loss", "loss", "by_validation", "unset"] = changes(
        "val_loss",
        {"0.7.0": "by_validation", "0.8.2": "loss", "0.10.0": "unset"},
        case="checkpoint_default_folder",
        headline=True,
    )
    #: A `ModelCheckpoint` without a `monitor`:
    #: - ("val_loss", "checkpoint_on"): monitors `val_loss` if that is logged, or else `checkpoint_on`.
    #: - ("val_loss",): monitors `val_loss` if that is logged, but not `checkpoint_on`.
    #: - (): keeps the latest checkpoint, even if `val_loss` is logged.
    implied_monitors: tuple[str, ...] = changes(
        ("val_loss", "checkpoint_on"), {"1.2.0": ("val_loss",), "1.4.0": ()}, case="v1_checkpoint_names", headline=True
    )
    #: The Trainer adds no default checkpoint callback if `callbacks` holds a `ModelCheckpoint`.
    default_checkpoint_yields: bool = since("1.0.5", case="callbacks_the_first_listed")
    #: A `ModelCheckpoint` whose metric is not logged raises an error, instead of warning and saving nothing.
    checkpoint_requires_monitor: bool = since("0.10.0", case="checkpoint_default_folder")
    #: - True: `ModelCheckpoint` keeps the best `save_top_k` checkpoints.
    #: - False: `ModelCheckpoint` compares a score only with the best so far, which includes the best of a run that it
    #:   resumes.
    checkpoints_are_ranked: bool = since("0.5.3.3", case="checkpoint_early_names_and_auto_resume")
    #: A checkpoint whose score is NaN is ranked as the worst, so a later one can take its place.
    nan_is_the_worst_score: bool = since("0.10.0", case="callback_monitored_values")
