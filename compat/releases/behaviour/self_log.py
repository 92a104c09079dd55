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
    # Where it may be called

    #: Each hook's values are kept and reduced apart from those of the other hooks.
    logs_by_hook: bool = since("1.1.0", case="eval_sanity_rows_and_norms")
    #: Callbacks have a `log` method of their own.
    callbacks_can_log: bool = since("1.2.0", case="callback_batch_end_sees", harmless=True)
    #: `self.log` has `tbptt_reduce_fx`, `tbptt_pad_token` and `sync_dist_op` among its positional parameters.
    log_takes_tbptt_options: bool = before("1.6.0", case="v1_log_options", harmless=True)
    #: In these hooks a value is for the step unless told otherwise. None is all hooks within a training batch, and ""
    #: is code outside any hook.
    hooks_that_log_steps: tuple[str, ...] | None = changes(
        ("training_step",),
        {"1.4.0": ("training_step", "training_step_end", "backward", "optimizer_zero_grad", ""), "1.5.4": None},
        case="v1_step_end",
    )
    #: What these hooks log is thrown away, unless a step of manual optimization calls them.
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
    #: What is logged in training is lost unless the step returns a tensor, or a dict without `log` and `progress_bar`.
    self_log_needs_plain_output: bool = between("0.10.0", "1.1.0", case="self_log_beside_log_dict")
    #: What `backward` and the optimizer's hooks log counts as the training step's.
    optimizer_hooks_log_as_step: bool = between("1.4.0", "1.6.0", case="log_dropped_and_late")
    #: What a batch's opening hooks logged before one of them returned -1 counts as `training_epoch_end`'s.
    epoch_end_inherits_abandoned_logs: bool = between("1.3.0", "1.4.0", case="abandoned_logs_reach_epoch_end")

    # How long a value is kept

    #: With "batches", a hook has one value of a name for each batch and optimizer, which callbacks see after the batch.
    #: With "live", each call counts and callbacks see it at once.
    self_log_counts: Literal["batches", "live"] = changes("batches", {"1.4.0": "live"}, case="v1_log_from_hooks")
    #: A value that a later epoch does not log again still goes into that epoch's row.
    self_log_outlives_epoch: bool = between("1.4.0", "1.7.2", case="v1_log_from_hooks")
    #: A validation's values outlive it, so the mean for one of several loaders covers all epochs.
    self_log_outlives_evaluation: bool = between("1.4.0", "1.4.9", case="dict_after_reset")
    #: The Trainer's metrics are cleared only after the sanity check, and not as a run starts.
    metrics_outlive_run: bool = between("1.4.0", "1.4.9", case="means_of_second_test")

    # Copies and types

    #: A logged float32 tensor is copied, so a later change in place does not reach the step's row.
    log_copies_float32: bool = since("1.5.0", case="v1_changes_in_flight")
    #: Every logged value is cast to float32.
    logs_in_float32: bool = between("1.4.0", "1.5.3", case="v1_log_options")
    #: With `sync_dist`, a value is copied to float32, even in a run of one process.
    sync_copies_value: bool = between("1.1.2", "1.4.0", case="v1_log_options")

    # Reducing over an epoch

    #: A sum weighs each value by its batch's size, as a mean does.
    sums_are_weighted: bool = between("1.4.0", "1.5.0", case="v1_log_from_hooks")
    #: A minimum or a maximum takes in a 0 that was never logged.
    extremes_start_at_zero: bool = between("1.4.0", "1.5.8", case="v1_log_reductions")
    #: What the hooks that open a training batch log goes by the size and the index of the batch before.
    opening_hooks_lag: bool = between("1.4.0", "1.5.0", case="v1_log_reductions")
    #: A `batch_size` that is given once holds for what is logged in the rest of the batch.
    batch_size_sticks: bool = between("1.4.0", "1.5.3", case="batch_size_ends_with_steps")
    #: The hooks that close a training batch go by its own size, and not by a `batch_size` that its steps gave.
    batch_size_ends_with_steps: bool = between("1.5.0", "1.5.3", case="batch_size_ends_with_steps")
    #: Under truncation, a value is weighed by the whole batch, and not by its split.
    weighs_whole_batch: bool = since("1.5.3", case="v1_log_reductions")
    #: Of the optimizers that a hook logged for in one batch, only the last has its values in the row.
    row_has_last_optimizer: bool = between("1.1.0", "1.1.2", case="row_of_last_optimizer")
    #: Of the optimizers that logged one name, the last by index gives the epoch's value, and not the last to begin.
    epoch_value_has_last_optimizer: bool = between("1.1.0", "1.1.5", case="last_optimizer_by_index")
    #: A value that is logged as `epoch` is kept from callbacks.
    callbacks_lose_epoch: bool = between("1.1.0", "1.2.6", case="v1_log_options")
    #: An epoch's value is reduced over all ranks even without `sync_dist`.
    epoch_values_cover_all_ranks: bool = between("1.4.0", "1.7.0", case="covered_every_rank_from_1")
    #: With `sync_dist`, a value that is logged both on step and on epoch is synced for the step too.
    syncs_forked_steps: bool = since("1.5.0", case="v1_ddp_synced_steps")

    # Evaluation

    #: The logger gets the values of an evaluation's last batch, and only callbacks get their means.
    logs_last_evaluation_batch: bool = between("0.10.0", "1.0.2", case="eval_self_log_curve")
    #: What an evaluation's epoch end logs takes the place of the last batch's value of that name.
    epoch_end_joins_last_batch: bool = between("0.10.0", "1.0.2", case="log_dropped_and_late")
    #: Only the values that were logged while the current loader ran can be read.
    reads_current_loader: bool = since("1.6.0", case="v1_log_from_hooks")
    #: The result for one of several loaders has the names that contain its index, or that end with it; the values that
    #: were logged while it ran ("source"); or those and what the epoch's hooks logged.
    loader_results: LoaderResults = changes(
        "name_contains",
        {"1.5.3": "name_ends", "1.5.5": "source", "1.6.0": "source_and_epoch"},
        case="v1_log_from_hooks",
    )
    #: `test` returns what its epoch end logged even if no step logged anything.
    reports_lone_epoch_end: bool = outside("0.10.0", "1.0.3", case="log_dropped_and_late", harmless=True)
    #: `test` also returns what earlier validations logged.
    test_reports_validation: bool = between("1.1.0", "1.1.3", case="test_reports_validation", harmless=True)

    # Metric objects

    #: Each name under which a training step logs a metric object gets a copy, and computing one resets them all.
    metric_copies_share_state: bool = between("1.0.0", "1.0.6", case="metric_computed_first")
    #: A metric object that a training step logs on epoch is computed on a copy, so it is never reset.
    computes_copies_of_metric_objects: bool = between("1.0.6", "1.1.0", case="dict_metric_objects_add_up")
    #: An evaluation's metric objects are computed as its batches end, as each loader ends, or when first read.
    evaluation_computes: Literal["after_batches", "after_each_loader", "when_read"] = changes(
        "after_batches", {"1.4.0": "when_read", "1.6.0": "after_each_loader"}, case="shared_name_of_loaders"
    )
