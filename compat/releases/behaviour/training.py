"""The course of a fit: its counters, the end of an epoch, and what stops it."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since


@behaviours
class Training:
    # Counters

    #: `current_epoch` starts at this number, and so do the epochs in logged rows and in checkpoints' names.
    first_epoch: int = changes(0, {"0.8.0": 1, "0.8.2": 0}, case="dict_log_steps")
    #: `current_epoch` moves on as an epoch ends, so after a fit it is the number of epochs trained.
    counts_finished_epochs: bool = since("1.6.0", case="v1_resume")
    #: `global_step` counts each batch as it is fetched, each batch once it is trained, each finished accumulation,
    #: or each step of each optimizer.
    step_counts: Literal["fetches", "batches", "accumulated_steps", "optimizer_steps"] = changes(
        "fetches",
        {"0.5.3": "batches", "0.7.0": "accumulated_steps", "1.6.0": "optimizer_steps"},
        case="v1_loader_draws",
    )
    #: `global_step` counts an epoch's last step only after the epoch's hooks.
    counts_last_step_late: bool = between("0.10.0", "1.4.0", case="dict_training_epoch_end")
    #: `global_step` goes up by one more in each epoch if the module has `training_epoch_end`.
    training_epoch_end_adds_step: bool = between("0.8.5", "0.10.0", case="dict_epoch_end_items")
    #: `global_step` counts a batch for which a hook returned -1.
    counts_abandoned_batch: bool = before("1.3.3", case="abandoned_logs_reach_epoch_end")
    #: `total_batch_idx` counts the batch after which `max_steps` or `should_stop` ends the epoch.
    counts_stopping_batch: bool = since("1.3.3", case="trainer_counters_after_stop")
    #: `total_batch_idx` counts a batch that -1 from a hook, or StopIteration, cut short.
    total_counts_unfinished_batch: bool = since("1.5.0", case="abandoned_batch_counts")
    #: The module's `global_step` and `current_epoch` are copies, made as a batch or an epoch starts.
    module_counters_are_copies: bool = before("0.10.0", case="v1_checkpoint_contents")
    #: Without `max_epochs`, `estimated_stepping_batches` is at most one epoch's steps.
    estimates_one_epoch: bool = between("1.6.0", "1.7.5", case="v1_estimated_steps")

    # The start and the end of an epoch

    #: A fit puts the whole module in train mode as training starts.
    starts_in_train_mode: bool = since("0.8.0", case="eval_modes")
    #: The last batch of a loader without a length is like any other, counts as the epoch's last, or also ends an
    #: accumulation.
    stream_end: Literal["unnoticed", "ends_epoch", "ends_accumulation"] = changes(
        "unnoticed", {"1.1.8": "ends_epoch", "1.5.0": "ends_accumulation"}, case="v1_loader_draws"
    )
    #: A loader without a length that `limit_train_batches` cuts short is followed by a validation.
    validates_at_limit_of_stream: bool = since("1.3.0", case="v1_loader_draws")
    #: Any validation that is due on the last batch closes the epoch, even if `val_check_interval` is less than one.
    last_batch_validation_closes: bool = since("1.2.2", case="v1_limits_and_schedulers")
    #: When a hook returns -1 to end the epoch, that batch is still followed by a validation and a row.
    validates_after_abandoned_epoch: bool = before("0.10.0", case="dict_minus_one_ends_epoch")
    #: An integer `val_check_interval` counts batches.
    validation_interval_may_be_count: bool = since("0.5.3", case="eval_schedule")
    #: A `val_check_interval` of more batches than an epoch has is refused.
    refuses_long_validation_interval: bool = since("0.5.3.3", case="data_too_few_batches", harmless=True)

    # `should_stop`

    #: A `should_stop` that the user's code has set is reset unheeded: always, if it was set within a batch, or never.
    resets_should_stop: Literal["always", "from_batch", "never"] = changes(
        "always", {"0.8.2": "from_batch", "0.10.0": "never"}, case="trainer_stop_within_epoch"
    )
    #: `should_stop` stays set, and has no effect until `min_epochs` and `min_steps` are met. Given neither, there is
    #: no minimum of one epoch.
    stop_waits_for_minimum: bool = since("1.8.0", case="stop_ahead_of_minimum")
    #: While `should_stop` waits for `min_epochs` or `min_steps`, a validation follows each batch.
    waiting_stop_validates: bool = before("1.9.2", case="v1_scheduler_epochs")
    #: `should_stop` is still set when the Trainer fits again.
    stop_outlives_fit: bool = since("0.10.0", case="v1_second_fit")

    # Ctrl-C and StopIteration

    #: Ctrl-C ends the fit, and the script goes on.
    survives_keyboard_interrupt: bool = since("0.7.0", case="callback_stopping_by_hand")
    #: Ctrl-C skips only the remaining "epochs", also `on_train_end` ("training"), or all the rest of the "call".
    interrupt_skips: Literal["epochs", "training", "call"] = changes(
        "epochs", {"1.3.0": "training", "1.5.0": "call"}, case="v1_callback_arguments"
    )
    #: StopIteration from the user's code ends the innermost loop, and is no error.
    stop_iteration_ends_loop: bool = since("1.4.0", case="stop_iteration_after_batch")
    #: StopIteration from a step also skips the batch's later splits, and not only that split's other optimizers.
    stop_iteration_skips_later_splits: bool = between("1.4.0", "1.5.0", case="stop_iteration_in_step")

    @property
    def step_is_counted_late(self) -> bool:
        """Whether `global_step` does not count a batch's step yet as that batch ends."""
        return self.step_counts != "optimizer_steps"
