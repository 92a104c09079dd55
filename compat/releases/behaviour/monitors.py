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
    #: `ModelCheckpoint` and `EarlyStopping` are the classes of 1.1 to 1.9, and not those of 0.4 to 1.0.
    #: `LearningRateMonitor` logs in the `on_train_*` hooks, and `trainer.ckpt_path` is a loaded file, not a folder.
    has_v1_monitors: bool = since("1.1.0", case="callback_early_stopping")
    #: The loop calls the two monitors' `on_epoch_end(epoch, logs)` ("keras"), calls their hooks by name with the
    #: Trainer ("direct"), or has them among `trainer.callbacks` like any other ("listed").
    monitor_calls: Literal["keras", "direct", "listed"] = changes(
        "keras", {"0.7.0": "direct", "0.8.2": "listed"}, case="callback_early_stopping"
    )
    #: Subclasses of the 1.x monitors can override these methods, which are listed under the names that 1.9 has.
    monitor_methods: Mapping[str, Method] = layered(_METHODS, case="v1_monitor_subclasses")
    #: With `mode="auto"`, a monitor maximises a name that holds `acc` or begins with `fmeasure`.
    monitors_guess_mode: bool = before("1.3.0", case="v1_checkpoint_names")
    #: An unknown `mode` is an error, and not the same as "auto".
    monitors_refuse_unknown_mode: bool = since("1.2.0", case="refused_with_their_cause", harmless=True)
    #: A monitor that would check at the epoch's end checks after validation if only some epochs validate.
    monitor_timing_heeds_validation_period: bool = since("1.4.6", case="v1_epoch_end_order")

    #: The monitors look their metric up in the progress bar's entries, and not in `callback_metrics`.
    monitors_read_the_bar: bool = before("0.5.2", case="era_default_monitors")
    #: A monitor's metric gives way to `checkpoint_on` or `early_stop_on` as soon as a step sets one.
    monitors_follow_results: bool = between("0.9.0", "0.10.0", case="callback_monitored_values")
    #: A checkpoint's score and name also draw on the logger's and the bar's metrics, of which the bar's win.
    checkpoint_reads_logger_and_bar: bool = before("1.2.0", case="v1_checkpoint_scores")
    #: A logged `step` or `epoch` takes the place of the Trainer's counter in a checkpoint's score and name.
    checkpoint_reads_logged_counters: bool = since("1.6.0", case="v1_checkpoint_scores")
    #: Naming a file writes `epoch`, and a 0 for each unknown field, into `trainer.callback_metrics`.
    file_names_fill_callback_metrics: bool = between("0.7.0", "0.9.0", case="callback_monitored_values")

    #: The default checkpoint watches this metric. "by_validation" is `val_loss` if the module validates, else `loss`.
    default_checkpoint_monitor: Literal["val_loss", "loss", "by_validation", "unset"] = changes(
        "val_loss", {"0.7.0": "by_validation", "0.8.2": "loss", "0.10.0": "unset"}, case="checkpoint_default_folder"
    )
    #: A checkpoint callback without a `monitor` watches the first of these that is logged.
    implied_monitors: tuple[str, ...] = changes(
        ("val_loss", "checkpoint_on"), {"1.2.0": ("val_loss",), "1.4.0": ()}, case="v1_checkpoint_names"
    )
    #: The Trainer adds no default checkpoint callback if `callbacks` holds a `ModelCheckpoint`.
    default_checkpoint_yields: bool = since("1.0.5", case="callbacks_the_first_listed")
    #: A `ModelCheckpoint` whose metric is not logged raises an error, and does not just warn and save nothing.
    checkpoint_requires_monitor: bool = since("0.10.0", case="checkpoint_default_folder")
    #: The best `save_top_k` files are kept. Otherwise a score has to beat the best so far, even a resumed run's.
    checkpoints_are_ranked: bool = since("0.5.3.3", case="checkpoint_early_names_and_auto_resume")
    #: A checkpoint whose score is NaN is ranked as the worst, so a later one can take its place.
    nan_is_the_worst_score: bool = since("0.10.0", case="callback_monitored_values")
