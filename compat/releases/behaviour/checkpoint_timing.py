"""When `ModelCheckpoint` saves."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since

Moment = Literal["never", "on_pretrain_routine_start", "on_init_end", "setup", "each_time"]


@behaviours
class CheckpointTiming:
    #: A module that does not validate is offered for saving when validation would be due, never, after each batch,
    #: or as each epoch ends.
    checkpoints_without_validation: Literal["when_due", "never", "each_batch", "epoch_end"] = changes(
        "when_due", {"0.5.3.3": "never", "0.7.0": "each_batch", "0.7.2": "epoch_end"}, case="dev_run_without_validation"
    )
    #: The end of a fit offers one more checkpoint: never, only for a module that does not validate, or always.
    checkpoints_when_training_ends: Literal["never", "without_validation", "always"] = changes(
        "never", {"0.9.0": "without_validation", "0.10.0": "always", "1.4.0": "never"}, case="checkpoint_second_fit"
    )
    #: The end of a fit offers its checkpoint even if no batch was trained.
    checkpoints_untrained_fit: bool = before("1.0.5", case="checkpoint_nothing_left_to_train")
    #: A `fast_dev_run` without validation saves as any fit does, before its step is counted, or not at all.
    dev_run_saves: Literal["as_usual", "before_step_is_counted", "nothing"] = changes(
        "as_usual",
        {"0.7.2": "before_step_is_counted", "0.8.2": "nothing", "0.9.0": "as_usual"},
        case="dev_run_without_validation",
    )
    #: `period` counts the callback's checks or the epochs since its last save, or divides the number of epochs done.
    checkpoint_period_counts: Literal["checks", "epochs_since", "epoch_number"] = changes(
        "checks", {"0.7.2": "epochs_since", "0.10.0": "epoch_number"}, case="checkpoint_filepath_options"
    )
    #: In this hook `ModelCheckpoint` chooses between saving after validation and at the epoch's end. With "never" it
    #: saves after validation, and with "each_time" it chooses anew for each save.
    checkpoint_timing_is_chosen: Moment = changes(
        "never",
        {"1.4.0": "on_pretrain_routine_start", "1.5.0": "on_init_end", "1.6.0": "setup", "1.9.0": "each_time"},
        case="checkpoint_second_fit",
    )
    #: `save_checkpoint` itself checks whether a save is due, so a script's own call of it may save nothing.
    save_checkpoint_asks_whether_due: bool = before("1.3.0", case="v1_checkpoint_schedules")
    #: A `period` or an `every_n_*` below 0 is an error.
    negative_period_is_refused: bool = since("1.3.0", case="negative_period", harmless=True)

    #: `ModelCheckpoint` takes 1 off `global_step` in the hooks that end an epoch or the fit, which have counted it.
    checkpoint_undoes_counted_step: bool = between("1.4.0", "1.6.0", case="v1_resume")
    #: A step counts as saved only once a file is written, and not as soon as one is considered.
    only_files_mark_step_as_saved: bool = since("1.6.0", case="v1_checkpoint_lines")
    #: A checkpoint's metric that is missing gives only a warning until a validation has run.
    missing_monitor_waits_for_validation: bool = since("1.4.0", case="monitor_without_loader")
    #: If nothing at all is logged, a monitored metric that is a field of the file's name counts as 0.
    file_name_supplies_monitor: bool = between("0.10.0", "1.1.2", case="monitor_that_only_the_name_holds")

    #: Without a monitor, `save_last` writes the last file alone, and that counts as the best.
    last_file_replaces_unranked: bool = before("1.3.0", case="v1_checkpoint_schedules")
    #: The last file is written only in the epochs that `every_n_epochs` picks, and not in every one.
    last_file_keeps_schedule: bool = before("1.6.0", case="v1_checkpoint_schedules")
    #: `save_last` writes its file once more as training ends.
    saves_last_when_training_ends: bool = between("1.4.0", "1.6.0", case="v1_checkpoint_schedules")
    #: The loggers' `after_save_checkpoint` is called never, each time a save is considered, or for each file.
    checkpoint_tells_logger: Literal["never", "each_check", "each_file"] = changes(
        "never", {"1.4.0": "each_check", "1.6.0": "each_file"}, case="v1_checkpoint_schedules", harmless=True
    )
