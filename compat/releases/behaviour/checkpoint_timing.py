"""When `ModelCheckpoint` saves."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since

Moment = Literal["never", "on_pretrain_routine_start", "on_init_end", "setup", "each_time"]


@behaviours
class CheckpointTiming:
    """When checkpoints are saved."""

    #: For a module that does not validate, `ModelCheckpoint` gets a chance to save:
    #: - "when_due": whenever a validation would be due.
    #: - "never": at no point during the epochs.
    #: - "each_batch": after each training batch.
    #: - "epoch_end": at the end of each epoch.
    checkpoints_without_validation: Literal["when_due", "never", "each_batch", "epoch_end"] = changes(
        "when_due", {"0.5.3.3": "never", "0.7.0": "each_batch", "0.7.2": "epoch_end"}, case="dev_run_without_validation"
    )
    #: At the end of a fit, `ModelCheckpoint`:
    #: - "never": gets no extra chance to save.
    #: - "without_validation": gets one more chance to save if the module does not validate.
    #: - "always": gets one more chance to save.
    checkpoints_when_training_ends: Literal["never", "without_validation", "always"] = changes(
        "never", {"0.9.0": "without_validation", "0.10.0": "always", "1.4.0": "never"}, case="checkpoint_second_fit"
    )
    #: `ModelCheckpoint` gets its chance to save at the end of a fit even if no batch was trained.
    checkpoints_untrained_fit: bool = before("1.0.5", case="checkpoint_nothing_left_to_train")
    #: A `fast_dev_run` without validation:
    #: - "as_usual": saves checkpoints as any other fit does.
    #: - "before_step_is_counted": saves its checkpoint before `global_step` has counted the batch.
    #: - "nothing": saves no checkpoint.
    dev_run_saves: Literal["as_usual", "before_step_is_counted", "nothing"] = changes(
        "as_usual",
        {"0.7.2": "before_step_is_counted", "0.8.2": "nothing", "0.9.0": "as_usual"},
        case="dev_run_without_validation",
    )
    #: `ModelCheckpoint(period=n)` considers saving:
    #: - "checks": every nth time that it is called.
    #: - "epochs_since": once n epochs have passed since its last save.
    #: - "epoch_number": when the number of finished epochs is a multiple of n.
    checkpoint_period_counts: Literal["checks", "epochs_since", "epoch_number"] = changes(
        "checks", {"0.7.2": "epochs_since", "0.10.0": "epoch_number"}, case="checkpoint_filepath_options"
    )
    #: `ModelCheckpoint`:
    #: - "never": saves after validation, and has no `save_on_train_epoch_end`.
    #: - "on_pretrain_routine_start": decides in `on_pretrain_routine_start` whether to save after validation or at the
    #:   end of the training epoch.
    #: - "on_init_end": decides as the Trainer is built whether to save after validation or at the end of the training
    #:   epoch.
    #: - "setup": decides in `setup` whether to save after validation or at the end of the training epoch.
    #: - "each_time": decides anew for each save whether to save after validation or at the end of the training epoch.
    checkpoint_timing_is_chosen: Moment = changes(
        "never",
        {"1.4.0": "on_pretrain_routine_start", "1.5.0": "on_init_end", "1.6.0": "setup", "1.9.0": "each_time"},
        case="checkpoint_second_fit",
        headline=("1.9.0",),
    )
    #: `ModelCheckpoint.save_checkpoint` checks whether a save is due, so a script that calls it directly may save
    #: nothing.
    save_checkpoint_asks_whether_due: bool = before("1.3.0", case="v1_checkpoint_schedules")
    #: `ModelCheckpoint` raises an error for a negative `period` or `every_n_*`.
    negative_period_is_refused: bool = since("1.3.0", case="negative_period", harmless=True)

    #: At the end of an epoch or a fit, `ModelCheckpoint` uses `global_step - 1`, because `global_step` has already
    #: counted the last step by then.
    checkpoint_undoes_counted_step: bool = between("1.4.0", "1.6.0", case="v1_resume")
    #: `ModelCheckpoint` treats a `global_step` as saved only once it has written a file, instead of as soon as it has
    #: considered one.
    only_files_mark_step_as_saved: bool = since("1.6.0", case="v1_checkpoint_lines")
    #: Until a validation has run, `ModelCheckpoint` only warns if its monitored metric is missing.
    missing_monitor_waits_for_validation: bool = since("1.4.0", case="monitor_without_loader")
    #: If nothing at all is logged, `ModelCheckpoint` takes its monitored metric as 0, provided that the metric is a
    #: field of the file name.
    file_name_supplies_monitor: bool = between("0.10.0", "1.1.2", case="monitor_that_only_the_name_holds")

    #: `ModelCheckpoint(save_last=True)` without a `monitor` writes only `last.ckpt`, which counts as the best
    #: checkpoint.
    last_file_replaces_unranked: bool = before("1.3.0", case="v1_checkpoint_schedules")
    #: `last.ckpt` is written only in the epochs that `every_n_epochs` picks.
    last_file_keeps_schedule: bool = before("1.6.0", case="v1_checkpoint_schedules")
    #: `ModelCheckpoint(save_last=True)` writes `last.ckpt` once more as training ends.
    saves_last_when_training_ends: bool = between("1.4.0", "1.6.0", case="v1_checkpoint_schedules")
    #: A logger's `after_save_checkpoint` is:
    #: - "never": never called.
    #: - "each_check": called each time that `ModelCheckpoint` considers saving.
    #: - "each_file": called for each checkpoint that is written.
    checkpoint_tells_logger: Literal["never", "each_check", "each_file"] = changes(
        "never", {"1.4.0": "each_check", "1.6.0": "each_file"}, case="v1_checkpoint_schedules", harmless=True
    )
