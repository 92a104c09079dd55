"""What `self.log` does with a value."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, outside, since, words

LoaderResults = Literal["name_contains", "name_ends", "source", "source_and_epoch"]

_OPTIMIZER_HOOKS = frozenset({"backward", "optimizer_step", "optimizer_zero_grad", "on_before_zero_grad", ""})
_OPENING_HOOKS = frozenset(words("on_batch_start on_train_batch_start on_validation_batch_start on_test_batch_start"))
_AROUND_TRAINING_STEP = frozenset(
    words("on_batch_start on_train_batch_start on_batch_end on_train_batch_end on_before_zero_grad optimizer_zero_grad")
)


@behaviours
class SelfLog:
    """Logging with `self.log`."""

    # Where it may be called

    #: The values that each hook gives to `self.log` are kept and reduced separately from those of other hooks.
    logs_by_hook: bool = since("1.1.0", case="eval_sanity_rows_and_norms")
    #: Callbacks have a `log` method of their own.
    callbacks_can_log: bool = since("1.2.0", case="callback_batch_end_sees", harmless=True)
    #: `self.log` has `tbptt_reduce_fx`, `tbptt_pad_token` and `sync_dist_op` among its positional parameters.
    log_takes_tbptt_options: bool = before("1.6.0", case="v1_log_options", harmless=True)
    #: In training, `self.log` defaults to `on_step=True`:
    #: - ("training_step",): only in `training_step`.
    #: - ("training_step", "training_step_end", "backward", "optimizer_zero_grad", ""): in `training_step`,
    #:   `training_step_end`, `backward` and `optimizer_zero_grad`, and outside any hook.
    #: - None: in every hook that runs within a batch.
    hooks_that_log_steps: tuple[str, ...] | None = changes(
        ("training_step",),
        {"1.4.0": ("training_step", "training_step_end", "backward", "optimizer_zero_grad", ""), "1.5.4": None},
        case="v1_step_end",
        headline=("1.5.4",),
    )
    #: What these hooks give to `self.log` is thrown away, unless a step of manual optimization calls them. The name ""
    #: stands for code outside any hook.
    hooks_that_lose_logs: frozenset[str] = changes(
        frozenset(),
        {
            "0.10.0": _AROUND_TRAINING_STEP | {"optimizer_step", ""},
            # The step ran inside `optimizer_step`, so what that logged after its closure counted.
            "1.0.4": _AROUND_TRAINING_STEP,
            "1.1.0": _OPTIMIZER_HOOKS | _OPENING_HOOKS,
            "1.3.0": _OPTIMIZER_HOOKS | _OPENING_HOOKS | {"on_after_backward"},
            "1.4.0": frozenset(),
        },
        case="log_dropped_and_late",
    )
    #: What `self.log` is given in training is lost unless the step returns a tensor, or a dict without `log` and
    #: `progress_bar`.
    self_log_needs_plain_output: bool = between("0.10.0", "1.1.0", case="self_log_beside_log_dict")
    #: What `backward` and the optimizer's hooks give to `self.log` counts as logged by `training_step`.
    optimizer_hooks_log_as_step: bool = between("1.4.0", "1.6.0", case="log_dropped_and_late")
    #: If a hook that starts a batch returns -1, what those hooks have logged for the batch counts as logged by
    #: `training_epoch_end`.
    epoch_end_inherits_abandoned_logs: bool = between("1.3.0", "1.4.0", case="abandoned_logs_reach_epoch_end")

    # How long a value is kept

    #: If a hook calls `self.log` several times with one name,
    #: - "batches": one value is kept for each batch and optimizer, and callbacks see it after the batch.
    #: - "live": every call counts, and callbacks see each value at once.
    self_log_counts: Literal["batches", "live"] = changes("batches", {"1.4.0": "live"}, case="v1_log_from_hooks")
    #: A metric that an earlier epoch logged is sent to the logger again in later epochs that do not log it.
    self_log_outlives_epoch: bool = between("1.4.0", "1.7.2", case="v1_log_from_hooks", headline=True)
    #: With several validation dataloaders, the mean of a logged metric covers:
    #: - True: all validations so far, because it is not reset between them.
    #: - False: one validation.
    self_log_outlives_evaluation: bool = between("1.4.0", "1.4.9", case="dict_after_reset", headline=True)
    #: `callback_metrics` and the Trainer's other metrics are cleared only after the sanity check, so a new run starts
    #: with the previous run's values.
    metrics_outlive_run: bool = between("1.4.0", "1.4.9", case="means_of_second_test")

    # Copies and types

    #: `self.log` copies a float32 tensor, so a later in-place change to that tensor does not alter the logged value.
    log_copies_float32: bool = since("1.5.0", case="v1_changes_in_flight")
    #: Every logged value is cast to float32.
    logs_in_float32: bool = between("1.4.0", "1.5.3", case="v1_log_options")
    #: With `sync_dist`, a value is copied to float32, even in a run of one process.
    sync_copies_value: bool = between("1.1.2", "1.4.0", case="v1_log_options")

    # Reducing over an epoch

    #: With `reduce_fx="sum"`, `self.log` weights each value by its batch's size, as it does for a mean.
    sums_are_weighted: bool = between("1.4.0", "1.5.0", case="v1_log_from_hooks")
    #: With `reduce_fx` set to a minimum or a maximum, `self.log` includes a 0 that was never logged.
    extremes_start_at_zero: bool = between("1.4.0", "1.5.8", case="v1_log_reductions", headline=True)
    #: What is logged in the hooks that start a training batch is given the size and the index of the previous batch.
    opening_hooks_lag: bool = between("1.4.0", "1.5.0", case="v1_log_reductions")
    #: A `batch_size` that is given to one call of `self.log` also applies to everything that is logged in the rest of
    #: the batch.
    batch_size_sticks: bool = between("1.4.0", "1.5.3", case="batch_size_ends_with_steps", headline=True)
    #: What is logged in the hooks that end a training batch is weighted by the batch's own size, even if a step gave
    #: `self.log` a `batch_size`.
    batch_size_ends_with_steps: bool = between("1.5.0", "1.5.3", case="batch_size_ends_with_steps")
    #: With `truncated_bptt_steps`, a logged value is weighted by the size of the whole batch instead of its split.
    weighs_whole_batch: bool = since("1.5.3", case="v1_log_reductions")
    #: If a hook logs for several optimizers in one batch, only the last optimizer's values reach the logger.
    row_has_last_optimizer: bool = between("1.1.0", "1.1.2", case="row_of_last_optimizer")
    #: If the steps of several optimizers log the same name, the epoch's value is that of the optimizer with the highest
    #: index, instead of the optimizer that was last to start logging it.
    epoch_value_has_last_optimizer: bool = between("1.1.0", "1.1.5", case="last_optimizer_by_index")
    #: A metric that is logged under the name `epoch` does not reach callbacks.
    callbacks_lose_epoch: bool = between("1.1.0", "1.2.6", case="v1_log_options")
    #: The epoch's value of a logged metric is reduced over all ranks even without `sync_dist`.
    epoch_values_cover_all_ranks: bool = between("1.4.0", "1.7.0", case="covered_every_rank_from_1", headline=True)
    #: With `sync_dist`, a value that is logged both on step and on epoch is synced for the step too.
    syncs_forked_steps: bool = since("1.5.0", case="v1_ddp_synced_steps")

    # Evaluation

    #: For `self.log` in a validation or test step, the logger gets the last batch's value, and only callbacks get the
    #: mean.
    logs_last_evaluation_batch: bool = between(
        "0.10.0",
        "1.0.2",
        case="eval_self_log_curve",
        headline={
            "0.10.0": "For `self.log` in a validation or test step, the logger gets the last batch's value.",
            "1.0.2": "For `self.log` in a validation or test step, the logger gets the mean over the batches.",
        },
    )
    #: What `validation_epoch_end` or `test_epoch_end` logs replaces the last batch's value of the same name.
    epoch_end_joins_last_batch: bool = between("0.10.0", "1.0.2", case="log_dropped_and_late")
    #: In an evaluation, the Trainer reads only the values that were logged for the current dataloader.
    reads_current_loader: bool = since("1.6.0", case="v1_log_from_hooks")
    #: With several evaluation dataloaders, the result for one dataloader holds:
    #: - "name_contains": the metrics whose names contain that dataloader's index.
    #: - "name_ends": the metrics whose names end with that dataloader's index.
    #: - "source": the metrics that were logged while that dataloader ran.
    #: - "source_and_epoch": the metrics that were logged while that dataloader ran, and those that the epoch's hooks
    #:   logged.
    loader_results: LoaderResults = changes(
        "name_contains",
        {"1.5.3": "name_ends", "1.5.5": "source", "1.6.0": "source_and_epoch"},
        case="v1_log_from_hooks",
    )
    #: `test` returns what `test_epoch_end` logged even if no step logged anything.
    reports_lone_epoch_end: bool = outside("0.10.0", "1.0.3", case="log_dropped_and_late", harmless=True)
    #: `test` also returns what earlier validations logged.
    test_reports_validation: bool = between("1.1.0", "1.1.3", case="test_reports_validation", harmless=True)

    # Metric objects

    #: If `training_step` logs a metric object under several names, each name gets a copy, and computing one copy resets
    #: them all.
    metric_copies_share_state: bool = between("1.0.0", "1.0.6", case="metric_computed_first")
    #: A metric object that a training step logs on epoch is computed on a copy, so it is never reset.
    computes_copies_of_metric_objects: bool = between(
        "1.0.6", "1.1.0", case="dict_metric_objects_add_up", headline=True
    )
    #: Metric objects that are logged in an evaluation are computed:
    #: - "after_batches": after the evaluation's last batch.
    #: - "after_each_loader": after the last batch of each dataloader.
    #: - "when_read": when their values are first read.
    evaluation_computes: Literal["after_batches", "after_each_loader", "when_read"] = changes(
        "after_batches", {"1.4.0": "when_read", "1.6.0": "after_each_loader"}, case="shared_name_of_loaders"
    )
