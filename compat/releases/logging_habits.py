"""How releases differ in which logged values reach the logger, the callbacks and the results of an evaluation."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Literal

from compat.releases.behaviours import Release
from compat.releases.lookup import Span

# How the result of one of several loaders is picked: by a part or the end of each name, by the loader that was
# running when a value was logged, or by that and with what the epoch's hooks logged.
LoaderResults = Literal["name_contains", "name_ends", "source", "source_and_epoch"]


@dataclass(frozen=True, kw_only=True)
class LoggingHabits:
    # What these hooks log is thrown away, unless a step of manual optimization calls them.
    unheard_hooks: frozenset[str]
    # Of the optimizers that a hook logged for in one batch, only the last has its values in the row.
    row_has_last_optimizer: bool
    # Of the optimizers that logged one name, the last by index gives the epoch's value, not the last to begin.
    epoch_value_is_last_optimizers: bool
    # What the opening hooks logged for a batch that one of them abandoned counts as `training_epoch_end`'s.
    epoch_end_inherits_abandoned_logs: bool
    # An EvalResult's `checkpoint_on` or `early_stop_on` does not reach callbacks if it is 0.
    drops_zero_monitors: bool
    # `test` returns what validations logged too.
    test_reports_validation: bool
    # Of the dicts that an evaluation of one loader returns, only the last is read.
    lone_loader_has_one_result: bool
    # A value that is logged as `epoch` is kept from callbacks.
    callbacks_lose_epoch: bool
    # With `sync_dist`, a value is copied to float32, even in a run of one process.
    sync_copies_value: bool
    # Every logged value is cast to float32.
    logs_in_float32: bool
    # A value that is logged for the step and for the epoch is synced for the step too.
    syncs_forked_steps: bool
    # What `backward` and the optimizer's hooks log counts as the training step's.
    optimizer_hooks_log_as_step: bool
    # Once the steps of a training batch are over, its size takes the place of a `batch_size` that they gave.
    batch_size_ends_with_steps: bool
    # Only the values that were logged while the current loader ran can be read.
    reads_current_loader: bool
    loader_results: LoaderResults
    # `logged_metrics` has the `epoch` that the Trainer adds to a row.
    remembers_added_epoch: bool
    # It holds the last row alone.
    remembers_last_row_only: bool
    # With no batches, `test` and `validate` return two empty lists.
    skipped_evaluation_returns_pair: bool
    # Of the hooks outside the batches, only the `*_epoch_end` methods can log.
    only_epoch_ends_log: bool
    # What `self.log` is given is lost unless the training step returns a tensor or a dict with no logging keys.
    self_log_needs_plain_output: bool
    # What an evaluation's epoch end logs goes in among the last batch's values.
    epoch_end_joins_last_batch: bool
    # `test` reports what its epoch end logged even if no step logged anything.
    reports_lone_epoch_end: bool
    # Training and evaluation rows get an `epoch`.
    rows_have_epoch: bool
    # The row of an evaluation's `self.log` values has no `epoch`, and a logged `step` does not move it.
    evaluation_row_has_fixed_step: bool
    # The `progress_bar` that `training_epoch_end` returns is shown.
    shows_training_epoch_bar: bool
    # `training_epoch_end` gets an empty dict for a batch that was None, or that a hook abandoned.
    untrained_batch_leaves_item: bool
    # Under manual optimization, the outputs of an epoch still have a list for each optimizer.
    manual_outputs_keep_slots: bool
    # Each name of a metric object that a training step logs gets a copy, and computing one resets them all.
    metric_copies_share_state: bool
    # The bar's loss stays divided by the number of accumulated batches.
    running_loss_stays_divided: bool
    # The logger was handed each row without its values.
    rows_lost_their_values: bool


_OPTIMIZER_HOOKS = ("backward", "optimizer_step", "optimizer_zero_grad", "on_before_zero_grad", "")
_OPENING_HOOKS = ("on_batch_start", "on_train_batch_start", "on_validation_batch_start", "on_test_batch_start")
_AROUND_TRAINING_STEP = (
    *("on_batch_start", "on_train_batch_start", "on_batch_end", "on_train_batch_end"),
    *("on_before_zero_grad", "optimizer_zero_grad"),
)


def _unheard_hooks(release: Release) -> frozenset[str]:
    if release in Span("0.10.0", "1.1.0"):
        # From 1.0.4 the step ran inside `optimizer_step`, so what that logged after its closure counted.
        return frozenset((*_AROUND_TRAINING_STEP, *("optimizer_step", "") * (release in Span(before="1.0.4"))))
    if release not in Span("1.1.0", "1.4.0"):
        return frozenset()
    return frozenset((*_OPTIMIZER_HOOKS, *_OPENING_HOOKS, *["on_after_backward"] * (release in Span("1.3.0"))))


def _loader_results(release: Release) -> LoaderResults:
    if release in Span("1.5.5"):
        return "source_and_epoch" if release in Span("1.6.0") else "source"
    return "name_ends" if release in Span("1.5.3") else "name_contains"


@cache
def logging_habits(release: Release) -> LoggingHabits:
    return LoggingHabits(
        unheard_hooks=_unheard_hooks(release),
        row_has_last_optimizer=release in Span("1.1.0", "1.1.2"),
        epoch_value_is_last_optimizers=release in Span("1.1.0", "1.1.5"),
        epoch_end_inherits_abandoned_logs=release in Span("1.3.0", "1.4.0"),
        drops_zero_monitors=release in Span("0.10.0", "1.0.0"),
        test_reports_validation=release in Span("1.1.0", "1.1.3"),
        lone_loader_has_one_result=release in Span("1.1.0", "1.2.6"),
        callbacks_lose_epoch=release in Span("1.1.0", "1.2.6"),
        sync_copies_value=release in Span("1.1.2", "1.4.0"),
        logs_in_float32=release in Span("1.4.0", "1.5.3"),
        syncs_forked_steps=release in Span("1.5.0"),
        optimizer_hooks_log_as_step=release in Span("1.4.0", "1.6.0"),
        batch_size_ends_with_steps=release in Span("1.5.0", "1.5.3"),
        reads_current_loader=release in Span("1.6.0"),
        loader_results=_loader_results(release),
        remembers_added_epoch=release in Span(before="1.5.0"),
        remembers_last_row_only=release in Span("0.9.0", "0.10.0"),
        skipped_evaluation_returns_pair=release in Span("1.3.0", "1.4.0"),
        only_epoch_ends_log=release in Span("0.10.0", "1.1.0"),
        self_log_needs_plain_output=release in Span("0.10.0", "1.1.0"),
        epoch_end_joins_last_batch=release in Span("0.10.0", "1.0.2"),
        reports_lone_epoch_end=release not in Span("0.10.0", "1.0.3"),
        rows_have_epoch=release not in Span("0.7.0", "0.7.4"),
        evaluation_row_has_fixed_step=release in Span("0.10.0", "1.0.4"),
        shows_training_epoch_bar=release not in Span("0.7.2", "0.7.6"),
        untrained_batch_leaves_item=release in Span("0.7.2", "0.8.2"),
        manual_outputs_keep_slots=release in Span("1.0.0", "1.3.0"),
        metric_copies_share_state=release in Span("1.0.0", "1.0.6"),
        running_loss_stays_divided=release in Span("0.7.2", "0.9.0"),
        rows_lost_their_values=release in Span("0.5.1", "0.5.1.3"),
    )
