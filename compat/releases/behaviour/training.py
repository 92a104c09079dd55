"""The epochs and batches of a fit: their counters, their limits and the order of their stages."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, outside, since


@behaviours
class Training:
    #: of `current_epoch`, and so of logged rows and of checkpoints' names
    first_epoch: int = changes(0, {"0.8.0": 1, "0.8.2": 0}, case="dict_log_steps")
    #: What `global_step` counts. "fetches" is raised ahead of each batch, so it starts at 1.
    step_counts: Literal["fetches", "batches", "windows", "optimizer_steps"] = changes(
        "fetches", {"0.5.3": "batches", "0.7.0": "windows", "1.6.0": "optimizer_steps"}
    )
    #: `current_epoch` moves on as an epoch ends, so that after a fit it is the number trained.
    counts_finished_epochs: bool = since("1.6.0", case="v1_resume")
    #: in `total_batch_idx`, where `max_steps` or a stop ends the epoch
    counts_stopping_batch: bool = since("1.3.3")
    #: `total_batch_idx` counts one that -1 or StopIteration cut short.
    total_counts_unfinished_batch: bool = since("1.5.0")
    #: as a step, where a hook returned -1
    counts_abandoned_batch: bool = before("1.3.3")
    #: for `max_steps` and `max_epochs`
    minus_one_is_no_limit: bool = since("1.5.0")
    #: `max_epochs` and `min_epochs` have a default only without those
    epoch_limits_yield_to_steps: bool = since("1.2.0")
    empty_epoch_skips_fit: bool = since("1.1.0")
    #: where a resumed fit has reached it already
    max_steps_skips_fit: bool = since("1.2.0")
    #: The limits are read again for each epoch, and a fit that has reached them calls no hook of training.
    checks_limits_first: bool = since("1.4.0")
    #: `should_stop` stays set, and has no effect until `min_epochs` and `min_steps` are met.
    stop_waits_for_minimum: bool = since("1.8.0")
    #: after each batch
    waiting_stop_validates: bool = before("1.9.2")
    #: When a `should_stop` that the user's code has set is reset unheeded: always, or if it was set within a batch.
    drops_stop: Literal["always", "from_batch", "never"] = changes("always", {"0.8.2": "from_batch", "0.10.0": "never"})
    #: A fit that is past `max_steps` as an epoch ends goes on.
    max_steps_must_be_hit: bool = before("0.8.2")
    #: Before, StopIteration from the user's code was an error like any other.
    stop_iteration_ends_loop: bool = since("1.4.0")
    #: From a step; later it skips only that split's other optimizers.
    stop_iteration_skips_later_splits: bool = between("1.4.0", "1.5.0")
    #: `should_stop` is still set when the Trainer fits again
    stop_outlives_fit: bool = since("0.10.0", case="v1_second_fit")
    #: The last batch of a loader without a length counts as the epoch's last, and later also gets a step.
    stream_end: Literal["unnoticed", "ends_epoch", "closes_window"] = changes(
        "unnoticed", {"1.1.8": "ends_epoch", "1.5.0": "closes_window"}
    )
    validates_at_limit_of_stream: bool = since("1.3.0")
    #: The step of an epoch's last batch is counted after the epoch's hooks.
    counts_last_step_late: bool = between("0.10.0", "1.4.0", case="dict_training_epoch_end")
    training_epoch_end_adds_step: bool = between("0.8.5", "0.10.0")
    #: The module's `global_step` and `current_epoch` are copies, made as a batch or an epoch starts.
    module_counters_are_copies: bool = before("0.10.0")
    #: When batches are fetched decides which random numbers a loader draws.
    fetches_ahead: bool = since("0.7.2", case="trainer_seed_everything")
    fetches_ahead_only_in_streams: bool = since("1.6.0")
    checks_limit_after_batch: bool = changes(False, {"0.5.3": True, "0.5.3.3": False, "0.10.0": True})
    batches_over_limit: int = changes(1, {"0.5.3.3": 0})
    #: Such a count is taken for the epoch's length.
    training_limit_may_exceed_loader: bool = between("0.8.0", "0.8.5")
    limit_of_zero_skips_training: bool = since("1.0.5")
    fast_dev_run_shortens_training: bool = since("0.5.2")
    #: It is no more than limits of one batch: the loop fetches on as usual, and overfitting overrides it.
    fast_dev_run_only_sets_limits: bool = since("0.9.0", case="data_overfit_shuffled")
    #: It overrides `check_val_every_n_epoch`.
    fast_dev_run_validates_each_epoch: bool = outside("0.4.7", "0.5.2")
    fast_dev_run_sanity_batches: int | None = changes(None, {"0.5.2": 1, "0.7.2": 0})
    #: of batches
    fast_dev_run_is_a_count: bool = since("1.1.0")
    #: it limits steps too, and neither logs, saves nor stops early
    fast_dev_run_is_dry: bool = since("1.1.3", case="v1_first_patches")
    validates_after_abandoned_epoch: bool = before("0.10.0", case="dict_minus_one_ends_epoch")
    #: without that, each epoch has the same order
    sets_distributed_sampler_epoch: bool = since("0.4.9")
    always_sets_sampler_epoch: bool = since("0.10.0")
    #: of batch samplers too, and in evaluation
    sets_every_sampler_epoch: bool = since("1.6.0")
    starts_in_train_mode: bool = since("0.8.0", case="eval_modes")
    survives_keyboard_interrupt: bool = since("0.7.0", case="callback_stopping_by_hand")
    #: What Ctrl-C leaves out: only the epochs, `on_train_end` too, or all the rest of a fit or a test.
    interrupt_skips: Literal["epochs", "training", "call"] = changes(
        "epochs", {"1.3.0": "training", "1.5.0": "call"}, case="v1_callback_arguments"
    )
    #: ahead of `on_batch_end`
    train_batch_end_comes_first: bool = since("1.2.0")
    #: The closing validation is the one on the last batch. Before, only an interval of a whole epoch had one.
    last_batch_validation_closes: bool = since("1.2.2")
    #: What `training_epoch_end` and the batch hooks get. "as_styled" follows `epoch_end_items`. The others are dicts:
    #: in lists by optimizer, or in an array without its lone axes, whose loss is divided for accumulation.
    training_outputs: Literal["as_styled", "listed", "optimizer_first", "batch_first_unless_split", "batch_first"] = (
        changes(
            "as_styled",
            {
                "1.3.0": "listed",
                "1.5.0": "optimizer_first",
                "1.6.0": "batch_first_unless_split",
                "1.8.0": "batch_first",
            },
        )
    )
    #: None, for a manual step that returned none
    outputs_always_hold_loss: bool = between("1.3.0", "1.4.0")
    #: else only those with something to reduce over the epoch
    hooks_get_every_output: bool = since("1.1.0")
    #: `training_epoch_end` gets the last batch's output for each batch
    outputs_repeat_the_last: bool = between("1.4.0", "1.4.1")
    #: A metric object logged `on_epoch` is computed on a copy, so it is never reset.
    computes_copies_of_metric_objects: bool = between("1.0.6", "1.1.0", case="dict_metric_objects_add_up")
