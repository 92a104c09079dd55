"""What `self.log` does with a value."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, outside, since, words

# How the result of one of several loaders is picked: by a part or the end of each name, by the loader that was
# running when a value was logged, or by that and with what the epoch's hooks logged.
LoaderResults = Literal["name_contains", "name_ends", "source", "source_and_epoch"]

_OPTIMIZER_HOOKS = frozenset({"backward", "optimizer_step", "optimizer_zero_grad", "on_before_zero_grad", ""})
_OPENING_HOOKS = frozenset(words("on_batch_start on_train_batch_start on_validation_batch_start on_test_batch_start"))
_AROUND_TRAINING_STEP = frozenset(
    words("on_batch_start on_train_batch_start on_batch_end on_train_batch_end on_before_zero_grad optimizer_zero_grad")
)


@behaviours
class SelfLog:
    logs_by_hook: bool = since("1.1.0")
    #: The hooks in which a value is for the step unless told otherwise. None is all within a training batch.
    hooks_that_log_steps: tuple[str, ...] | None = changes(
        ("training_step",),
        {"1.4.0": ("training_step", "training_step_end", "backward", "optimizer_zero_grad", ""), "1.5.4": None},
        case="v1_step_end",
    )
    #: "batches": a hook has one value of a name for each batch and optimizer, which callbacks see when a window ends.
    #: "live": each call counts, callbacks see it at once, and a value stays until its hook logs in a first batch.
    hook_log_counts: Literal["batches", "live"] = changes("batches", {"1.4.0": "live"}, case="v1_log_from_hooks")
    #: so that what is not logged again goes into later epochs' rows
    hook_log_outlives_epoch: bool = between("1.4.0", "1.7.2")
    #: Likewise for validation, where the mean for one of several loaders covers all epochs.
    hook_log_outlives_evaluation: bool = between("1.4.0", "1.4.9", case="v1_patch_epochs")
    #: by position
    log_takes_tbptt_options: bool = before("1.6.0", harmless=True)
    #: by batch size, as means are
    sums_are_weighted: bool = between("1.4.0", "1.5.0")
    #: so a minimum is never above it, nor a maximum below
    extremes_start_at_zero: bool = between("1.4.0", "1.5.8", case="v1_log_reductions")
    #: The hooks that open a batch still go by the size and the index of the batch before.
    opening_hooks_lag: bool = between("1.4.0", "1.5.0", case="v1_log_reductions")
    #: before, a change in place reached the step's row
    log_copies_float32: bool = since("1.5.0", case="v1_changes_in_flight")
    #: once given, for the rest of the batch
    batch_size_sticks: bool = between("1.4.0", "1.5.3")
    #: not a truncated split of it
    weighs_whole_batch: bool = since("1.5.3")
    #: even without `sync_dist`
    epoch_values_cover_all_ranks: bool = between("1.4.0", "1.7.0", case="v1_ddp")
    #: When a metric object is computed: as the batches end, as each loader ends, or when first asked for.
    evaluation_computes: Literal["after_batches", "after_each_loader", "when_read"] = changes(
        "after_batches", {"1.4.0": "when_read", "1.6.0": "after_each_loader"}
    )
    #: The x of an evaluation step's row: its index, on a curve for each epoch; or a count, for all or each loader.
    evaluation_rows_count: Literal["batch_index", "all_loaders", "each_loader"] = changes(
        "batch_index", {"1.4.0": "all_loaders", "1.6.4": "each_loader"}, harmless=True
    )
    #: as a run starts, and around the sanity check
    clears_metrics: bool = since("1.4.0")
    #: they are cleared only after the sanity check
    metrics_outlive_run: bool = between("1.4.0", "1.4.9")
    #: over the row's own `epoch`
    logged_epoch_wins: bool = since("1.4.0", harmless=True)
    #: What these hooks log is thrown away, unless a step of manual optimization calls them.
    unheard_hooks: frozenset[str] = changes(
        frozenset(),
        {
            "0.10.0": _AROUND_TRAINING_STEP | {"optimizer_step", ""},
            # The step ran inside `optimizer_step`, so what that logged after its closure counted.
            "1.0.4": _AROUND_TRAINING_STEP,
            "1.1.0": _OPTIMIZER_HOOKS | _OPENING_HOOKS,
            "1.3.0": _OPTIMIZER_HOOKS | _OPENING_HOOKS | {"on_after_backward"},
            "1.4.0": frozenset(),
        },
    )
    #: Of the optimizers that logged one name, the last by index gives the epoch's value, not the last to begin.
    epoch_value_is_last_optimizers: bool = between("1.1.0", "1.1.5")
    #: What the opening hooks logged for a batch that one of them abandoned counts as `training_epoch_end`'s.
    epoch_end_inherits_abandoned_logs: bool = between("1.3.0", "1.4.0")
    #: `test` returns what validations logged too.
    test_reports_validation: bool = between("1.1.0", "1.1.3", harmless=True)
    #: A value that is logged as `epoch` is kept from callbacks.
    callbacks_lose_epoch: bool = between("1.1.0", "1.2.6")
    #: With `sync_dist`, a value is copied to float32, even in a run of one process.
    sync_copies_value: bool = between("1.1.2", "1.4.0")
    #: Every logged value is cast to float32.
    logs_in_float32: bool = between("1.4.0", "1.5.3")
    #: A value that is logged for the step and for the epoch is synced for the step too.
    syncs_forked_steps: bool = since("1.5.0")
    #: What `backward` and the optimizer's hooks log counts as the training step's.
    optimizer_hooks_log_as_step: bool = between("1.4.0", "1.6.0")
    #: Once the steps of a training batch are over, its size takes the place of a `batch_size` that they gave.
    batch_size_ends_with_steps: bool = between("1.5.0", "1.5.3")
    #: Only the values that were logged while the current loader ran can be read.
    reads_current_loader: bool = since("1.6.0")
    loader_results: LoaderResults = changes(
        "name_contains", {"1.5.3": "name_ends", "1.5.5": "source", "1.6.0": "source_and_epoch"}
    )
    #: Of the hooks outside the batches, only the `*_epoch_end` methods can log.
    only_epoch_ends_log: bool = between("0.10.0", "1.1.0")
    #: What `self.log` is given is lost unless the training step returns a tensor or a dict with no logging keys.
    self_log_needs_plain_output: bool = between("0.10.0", "1.1.0")
    #: What an evaluation's epoch end logs goes in among the last batch's values.
    epoch_end_joins_last_batch: bool = between("0.10.0", "1.0.2")
    #: `test` reports what its epoch end logged even if no step logged anything.
    reports_lone_epoch_end: bool = outside("0.10.0", "1.0.3", harmless=True)
    #: Each name of a metric object that a training step logs gets a copy, and computing one resets them all.
    metric_copies_share_state: bool = between("1.0.0", "1.0.6")
