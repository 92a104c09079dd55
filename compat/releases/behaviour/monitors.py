"""When `ModelCheckpoint` and `EarlyStopping` act, and on which score."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from compat.releases.timeline import REMOVED, before, behaviours, between, changes, layered, since

Moment = Literal["never", "on_pretrain_routine_start", "on_init_end", "setup", "each_time"]


@dataclass(frozen=True)
class Method:
    name: str
    parameters: tuple[str, ...]


def _method(text: str) -> Method:
    name, *parameters = text.split()
    return Method(name, tuple(parameters))


@behaviours
class Monitors:
    #: "keras": the loop calls `on_epoch_end(epoch, logs)`. "direct": it calls the two by name, with the trainer.
    #: "listed": they are ordinary entries of `trainer.callbacks`.
    monitor_calls: Literal["keras", "direct", "listed"] = changes("keras", {"0.7.0": "direct", "0.8.2": "listed"})
    monitors_read_the_bar: bool = before("0.5.2")
    checkpoints_without_validation: Literal["when_due", "never", "each_batch", "epoch_end"] = changes(
        "when_due", {"0.5.3.3": "never", "0.7.0": "each_batch", "0.7.2": "epoch_end"}
    )
    checkpoints_when_training_ends: Literal["never", "without_validation", "always"] = changes(
        "never", {"0.9.0": "without_validation", "0.10.0": "always", "1.4.0": "never"}
    )
    checkpoints_untrained_fit: bool = before("1.0.5", case="checkpoint_nothing_left_to_train")
    default_checkpoint_monitor: Literal["val_loss", "loss", "by_validation", "unset"] = changes(
        "val_loss", {"0.7.0": "by_validation", "0.8.2": "loss", "0.10.0": "unset"}
    )
    #: to a ModelCheckpoint in `callbacks`
    default_checkpoint_yields: bool = since("1.0.5")
    checkpoint_names: Literal["numbered", "template", "joined"] = changes(
        "numbered", {"0.7.0": "template", "0.10.0": "joined"}, case="checkpoint_filepath_options", harmless=True
    )
    checkpoint_first_epoch: int = changes(1, {"0.5.3.3": 0}, harmless=True)
    #: A top k is kept, and a taken name gets a version. Before, a score had to beat the best, even of a resumed run.
    checkpoints_are_ranked: bool = since("0.5.3.3")
    checkpoint_paths_are_absolute: bool = since("0.8.0", harmless=True)
    #: Naming a file writes `epoch`, and a 0 for each unknown field, into `trainer.callback_metrics`.
    naming_fills_callback_metrics: bool = between("0.7.0", "0.9.0")
    checkpoint_period_counts: Literal["checks", "epochs_since", "epoch_number"] = changes(
        "checks", {"0.7.2": "epochs_since", "0.10.0": "epoch_number"}
    )
    #: A monitor is dropped for `checkpoint_on` or `early_stop_on` as soon as a step sets one.
    monitors_follow_results: bool = between("0.9.0", "0.10.0")
    checkpoint_requires_monitor: bool = since("0.10.0")
    nan_is_the_worst_score: bool = since("0.10.0")
    resumes_unasked: bool = before("0.7.0", case="checkpoint_early_names_and_auto_resume")
    #: Early stopping's first verdict comes this many epochs after `min_epochs` have been trained.
    early_stop_delay: int = changes(2, {"0.5.3.3": 0}, case="callback_early_stopping_unasked")
    #: where the loop asks by name
    early_stop_hook: Literal["on_epoch_end", "on_validation_end"] = changes(
        "on_epoch_end", {"0.8.0": "on_validation_end"}
    )
    early_stop_needs_validation: bool = between("0.7.0", "0.7.2")
    early_stop_checks_sanity: bool = between("0.7.0", "0.9.0")
    early_stop_maximises: Literal["names_with_acc", "acc"] = changes(
        "names_with_acc", {"0.7.6": "acc"}, case="callback_early_stopping"
    )
    early_stop_on_training: Literal["never", "early_stop_on", "any_monitor"] = changes(
        "never", {"0.9.0": "early_stop_on", "0.10.0": "any_monitor"}
    )
    default_early_stop_monitor: str = changes("val_loss", {"0.9.1": "early_stop_on"})
    #: the two classes of 1.1 to 1.9, not those of 0.4 to 1.0
    has_v1_monitors: bool = since("1.1.0")
    #: "auto" maximises a name that holds `acc` or begins `fmeasure`
    monitors_guess_mode: bool = before("1.3.0")
    monitors_refuse_unknown_mode: bool = since("1.2.0", harmless=True)
    #: The hook that decides between checking after validation and at the epoch's end. "each_time" decides anew.
    checkpoint_timing_is_chosen: Moment = changes(
        "never", {"1.4.0": "on_pretrain_routine_start", "1.5.0": "on_init_end", "1.6.0": "setup", "1.9.0": "each_time"}
    )
    early_stop_timing_is_chosen: Literal["never", "on_init_end", "setup"] = changes(
        "never", {"1.4.0": "on_init_end", "1.6.0": "setup"}
    )
    early_stop_defaults_to_epoch_end: bool = between("1.4.0", "1.4.6")
    #: Whether it checks at each epoch's end until a validation has had its monitor.
    early_stop_falls_back_on_training: Literal["never", "if_logged", "always"] = changes(
        "if_logged", {"1.1.3": "always", "1.1.8": "never"}
    )
    monitor_timing_heeds_validation_period: bool = since("1.4.6")
    #: thresholds, and a score that is not finite
    early_stop_has_criteria: bool = since("1.3.0")
    stopping_needs_every_rank: bool = before("1.9.0")
    #: so a check that goes well cancels a stop that something else asked for
    verdict_replaces_stop: bool = between("1.2.0", "1.2.2")
    checkpoint_folder_is_chosen: Literal["on_pretrain_routine_start", "setup"] = changes(
        "on_pretrain_routine_start", {"1.6.0": "setup"}, harmless=True
    )
    #: at once, so scripts put files of their own there
    makes_default_folder: bool = before("1.6.0", harmless=True)
    #: With `weights_save_path`, the folder is still named for the logger's run.
    weights_path_holds_runs: bool = before("1.7.0", harmless=True)
    #: before, the names of several were joined
    folder_follows_first_logger: bool = since("1.8.0", harmless=True)
    #: the first that is logged is watched, if no monitor was given
    implied_monitors: tuple[str, ...] = changes(("val_loss", "checkpoint_on"), {"1.2.0": ("val_loss",), "1.4.0": ()})
    names_read_logger_and_bar: bool = before("1.2.0", harmless=True)
    #: `self.log("step", ...)` takes the place of `global_step`
    logged_counters_enter_names: bool = since("1.6.0", harmless=True)
    first_file_version: int = changes(0, {"1.2.0": 1}, harmless=True)
    last_file_is_versioned: bool = since("1.7.0", harmless=True)
    #: without a monitor, `save_last` writes that file alone
    last_file_replaces_unranked: bool = before("1.3.0")
    #: in `save_checkpoint`; later its callers did
    saving_asks_whether_due: bool = before("1.3.0")
    #: later it is written in every epoch, whatever `every_n_epochs` is
    last_file_keeps_schedule: bool = before("1.6.0")
    saves_last_when_training_ends: bool = between("1.4.0", "1.6.0")
    #: `global_step` lacks the step that has just been made, except in the hooks that end an epoch or the fit.
    step_is_counted_late: bool = before("1.6.0")
    epoch_end_sees_next_step: bool = between("1.4.0", "1.6.0")
    #: A step counts as saved once a file is written. Before, as soon as one was considered.
    only_files_mark_a_step: bool = since("1.6.0")
    #: until one has run, it is a warning
    missing_monitor_waits_for_validation: bool = since("1.4.0")
    checkpoint_tells_logger: Literal["never", "each_check", "each_file"] = changes(
        "never", {"1.4.0": "each_check", "1.6.0": "each_file"}, harmless=True
    )
    state_holds_ranking: bool = since("1.5.7")
    #: an unranked or last one; before, the file that it replaces
    state_names_own_file: bool = since("1.5.10", case="v1_resumed_patches")
    #: to be restored
    ranking_needs_same_folder: bool = since("1.6.0")
    state_key_holds_timing: bool = before("1.9.0")
    #: What subclasses override, under its name in 1.9. One that is not here did not exist.
    monitor_methods: Mapping[str, Method] = layered(
        {
            "0.4.0": {
                "save_checkpoint": _method("save_checkpoint trainer pl_module"),
                "_save_checkpoint": _method("_save_model filepath trainer pl_module"),
                "_remove_checkpoint": _method("_del_model filepath"),
                "check_monitor_top_k": _method("check_monitor_top_k current"),
                "format_checkpoint_name": _method("format_checkpoint_name epoch step metrics ver"),
                "_format_checkpoint_name": _method("_format_checkpoint_name filename epoch step metrics prefix"),
                "_get_metric_interpolated_filepath_name": _method(
                    "_get_metric_interpolated_filepath_name monitor_candidates epoch step trainer del_filepath"
                ),
                "_monitor_candidates": _method("_monitor_candidates trainer"),
                "_save_monitor_checkpoint": _method("_save_top_k_checkpoints trainer pl_module monitor_candidates"),
                "_save_last_checkpoint": _method("_save_last_checkpoint trainer pl_module monitor_candidates"),
                "_update_best_and_save": _method(
                    "_update_best_and_save current epoch step trainer pl_module monitor_candidates"
                ),
                "_run_early_stopping_check": _method("_run_early_stopping_check trainer pl_module"),
            },
            "1.2.4": {"check_monitor_top_k": _method("check_monitor_top_k trainer current")},
            "1.3.0": {
                "save_checkpoint": _method("save_checkpoint trainer"),
                "_save_checkpoint": _method("_save_model trainer filepath"),
                "format_checkpoint_name": _method("format_checkpoint_name metrics ver"),
                "_format_checkpoint_name": _method(
                    "_format_checkpoint_name filename metrics prefix auto_insert_metric_name"
                ),
                "_get_metric_interpolated_filepath_name": _method(
                    "_get_metric_interpolated_filepath_name monitor_candidates trainer del_filepath"
                ),
                "_monitor_candidates": _method("_monitor_candidates trainer epoch step"),
                "_save_monitor_checkpoint": _method("_save_top_k_checkpoint trainer monitor_candidates"),
                "_save_last_checkpoint": _method("_save_last_checkpoint trainer monitor_candidates"),
                "_update_best_and_save": _method("_update_best_and_save current trainer monitor_candidates"),
                "_run_early_stopping_check": _method("_run_early_stopping_check trainer"),
                "_save_none_monitor_checkpoint": _method("_save_none_monitor_checkpoint trainer monitor_candidates"),
                "_evaluate_stopping_criteria": _method("_evalute_stopping_criteria current trainer"),
            },
            "1.4.0": {
                "_remove_checkpoint": _method("_del_model trainer filepath"),
                "_evaluate_stopping_criteria": _method("_evaluate_stopping_criteria current"),
            },
            "1.5.0": {
                "_save_checkpoint": REMOVED,
                "_remove_checkpoint": REMOVED,
                "format_checkpoint_name": _method("format_checkpoint_name metrics filename ver"),
            },
            "1.6.0": {
                "save_checkpoint": REMOVED,
                "_monitor_candidates": _method("_monitor_candidates trainer"),
                "_save_monitor_checkpoint": _method("_save_monitor_checkpoint trainer monitor_candidates"),
                "_save_checkpoint": _method("_save_checkpoint trainer filepath"),
                "_save_topk_checkpoint": _method("_save_topk_checkpoint trainer monitor_candidates"),
            },
            "1.8.0": {"_remove_checkpoint": _method("_remove_checkpoint trainer filepath")},
        }
    )
