"""The course of a fit: its counters, the end of an epoch, and what stops it."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since


@behaviours
class Training:
    """Counters, the end of an epoch, and stopping."""

    # Counters

    #: In `current_epoch`, in logged metrics and in checkpoints' names, epochs count from:
    #: - 0: 0.
    #: - 1: 1.
    first_epoch: int = changes(0, {"0.8.0": 1, "0.8.2": 0}, case="dict_log_steps", headline=True)
    #: `current_epoch` moves on as an epoch ends, so after a fit it is the number of epochs trained.
    counts_finished_epochs: bool = since("1.6.0", case="v1_resume")
    #: `global_step` counts:
    #: - "fetches": each batch as it is fetched, so it is 1 in the first step.
    #: - "batches": each batch once it is trained, so it is 0 in the first step.
    #: - "accumulated_steps": each finished gradient accumulation, however many optimizers there are.
    #: - "optimizer_steps": each step of each optimizer.
    step_counts: Literal["fetches", "batches", "accumulated_steps", "optimizer_steps"] = changes(
        "fetches",
        {"0.5.3": "batches", "0.7.0": "accumulated_steps", "1.6.0": "optimizer_steps"},
        case="v1_loader_draws",
        headline=True,
    )
    #: `global_step` counts an epoch's last step only after the epoch's hooks.
    counts_last_step_late: bool = between("0.10.0", "1.4.0", case="dict_training_epoch_end")
    #: `global_step` goes up by one more in each epoch if the module has `training_epoch_end`.
    training_epoch_end_adds_step: bool = between("0.8.5", "0.10.0", case="dict_epoch_end_items", headline=True)
    #: `global_step` counts a batch that a hook skipped by returning -1.
    counts_abandoned_batch: bool = before("1.3.3", case="abandoned_logs_reach_epoch_end")
    #: `total_batch_idx` counts the batch after which `max_steps` or `should_stop` ends the epoch.
    counts_stopping_batch: bool = since("1.3.3", case="trainer_counters_after_stop")
    #: `total_batch_idx` counts a batch that was cut short by StopIteration or by a hook that returned -1.
    total_counts_unfinished_batch: bool = since("1.5.0", case="abandoned_batch_counts")
    #: The module's `global_step` and `current_epoch` are copies, made as a batch or an epoch starts.
    module_counters_are_copies: bool = before("0.10.0", case="v1_checkpoint_contents")
    #: With `max_steps` but no `max_epochs`, `estimated_stepping_batches` is at most the steps of one epoch.
    estimates_one_epoch: bool = between(
        "1.6.0",
        "1.7.5",
        case="v1_estimated_steps",
        headline={
            "1.7.5": (
                "With `max_steps` but no `max_epochs`, `estimated_stepping_batches` is `max_steps`, even if that "
                "is more than one epoch."
            ),
        },
    )

    # The start and the end of an epoch

    #: A fit puts the whole module in train mode as training starts.
    starts_in_train_mode: bool = since("0.8.0", case="eval_modes")
    #: The last batch of a training dataloader without a length:
    #: - "unnoticed": is treated like any other batch.
    #: - "ends_epoch": is recognised as the epoch's last batch, but does not end a gradient accumulation.
    #: - "ends_accumulation": is recognised as the epoch's last batch, and ends a gradient accumulation.
    stream_end: Literal["unnoticed", "ends_epoch", "ends_accumulation"] = changes(
        "unnoticed", {"1.1.8": "ends_epoch", "1.5.0": "ends_accumulation"}, case="v1_loader_draws"
    )
    #: A validation follows when `limit_train_batches` cuts short a training dataloader without a length.
    validates_at_limit_of_stream: bool = since("1.3.0", case="v1_loader_draws")
    #: A validation that is due on an epoch's last batch counts as the validation that ends the epoch, even if
    #: `val_check_interval` is less than one epoch.
    last_batch_validation_closes: bool = since("1.2.2", case="v1_limits_and_schedulers")
    #: When a hook returns -1 to end the epoch, that batch is still followed by a validation and by logging.
    validates_after_abandoned_epoch: bool = before("0.10.0", case="dict_minus_one_ends_epoch")
    #: An integer `val_check_interval` counts batches.
    validation_interval_may_be_count: bool = since("0.5.3", case="eval_schedule")
    #: A `val_check_interval` of more batches than an epoch has is refused.
    refuses_long_validation_interval: bool = since("0.5.3.3", case="data_too_few_batches", harmless=True)

    # `should_stop`

    #: If the user's code sets `trainer.should_stop`, the Trainer:
    #: - "always": resets it and goes on training.
    #: - "from_batch": stops only if it was set outside a batch.
    #: - "never": stops.
    resets_should_stop: Literal["always", "from_batch", "never"] = changes(
        "always", {"0.8.2": "from_batch", "0.10.0": "never"}, case="trainer_stop_within_epoch"
    )
    #: `trainer.should_stop` stays set, and takes effect once `min_epochs` and `min_steps` are reached. If neither is
    #: given, there is no minimum of one epoch.
    stop_waits_for_minimum: bool = since("1.8.0", case="stop_ahead_of_minimum", headline=True)
    #: While `trainer.should_stop` is set but waits for `min_epochs` or `min_steps`, a validation follows each batch.
    waiting_stop_validates: bool = before("1.9.2", case="v1_scheduler_epochs", headline=True)
    #: `should_stop` is still set when the Trainer fits again.
    stop_outlives_fit: bool = since("0.10.0", case="v1_second_fit")

    # Ctrl-C and StopIteration

    #: Ctrl-C ends the fit, and the script goes on.
    survives_keyboard_interrupt: bool = since("0.7.0", case="callback_stopping_by_hand")
    #: Ctrl-C during a fit skips:
    #: - "epochs": only the remaining epochs, so `on_train_end` is still called.
    #: - "training": the remaining epochs and `on_train_end`.
    #: - "call": everything that is left of the call of `fit`.
    interrupt_skips: Literal["epochs", "training", "call"] = changes(
        "epochs", {"1.3.0": "training", "1.5.0": "call"}, case="v1_callback_arguments"
    )
    #: StopIteration from the user's code ends the Trainer's innermost loop instead of being an error.
    stop_iteration_ends_loop: bool = since("1.4.0", case="stop_iteration_after_batch")
    #: With `truncated_bptt_steps`, StopIteration from a step skips the batch's later splits as well as the current
    #: split's other optimizers.
    stop_iteration_skips_later_splits: bool = between("1.4.0", "1.5.0", case="stop_iteration_in_step")

    @property
    def step_is_counted_late(self) -> bool:
        """Whether `global_step` does not count a batch's step yet as that batch ends."""
        return self.step_counts != "optimizer_steps"
