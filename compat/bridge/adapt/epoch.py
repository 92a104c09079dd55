"""Our own epoch, for which the stock Trainer fetches the batches and starts the validations."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

from compat.bridge.adapt.base import AdaptedBase
from compat.bridge.adapt.stock_state import StockOptimization
from compat.diagnostics import definition_of, warn_difference
from compat.loop import limits, validation_timing
from compat.loop.context import RunContext
from compat.loop.epoch import Epoch
from compat.loop.metrics import rows
from compat.loop.optimization.optimizers import step_schedulers
from compat.loop.stages import StageWalk, perform
from compat.releases.behaviour.stages import BatchStage, EpochStage

_Stage = Literal[BatchStage, EpochStage, "end_batches"]
# The stock Trainer does these in its own time, or its callbacks do.
_THE_STOCK_TRAINERS: tuple[_Stage, ...] = (
    *("flush_logs", "checkpoint", "checkpoint_epoch", "offer_checkpoint", "offer_early_stopping", "count_patience"),
    "announce_validation_end",
)


def _difference_in_limits(run: RunContext) -> str:
    trainer, release = run.trainer, run.release
    takes_share = isinstance(trainer.limit_train_batches, float) and trainer.limit_train_batches < 1
    if release.batches_over_limit and takes_share:
        return "trained on one batch more than its share of the training data"
    is_limited = isinstance(trainer.limit_val_batches, float) and 0 < trainer.limit_val_batches < 1
    if release.evaluation_share_is_pooled and is_limited and len(trainer.num_val_batches) > 1:
        return "took its share of all validation loaders together"
    return ""


class StockEpoch(Epoch):
    optimization: StockOptimization

    def __init__(self, run: RunContext, adapter: AdaptedBase) -> None:
        super().__init__(run)
        self._adapter, self._stock, self._state = adapter, adapter.trainer, adapter._state
        self._batch_stages: StageWalk[_Stage] = StageWalk((), self._perform)
        self._epoch_stages = self._batch_stages
        self.is_open = False
        self.is_cut = False  # A hook returned -1, and the release went straight to the end of the epoch.
        self._cut_batches = 0  # Only the stock Trainer counts them.
        self._is_uncounted = False  # The last batch is counted only when it is known whether another follows.
        self._difference = _difference_in_limits(run)  # This is said once the batch is over.

    def open(self) -> None:
        run, state = self._run, self._state
        self._open(self._stock.current_epoch + run.release.first_epoch)
        origin = definition_of(run.module.training_step)
        self.optimization = self._batch.optimization = run.optimization = StockOptimization(run, origin, self._adapter)
        self._epoch_stages = StageWalk(("end_batches", *run.release.after_epoch), self._perform)
        self.is_open, self.is_cut = True, False
        state.hand_over({})

    def train_batch(self, batch: Any, batch_idx: int) -> None:
        run, state, release, stock = self._run, self._state, self._run.release, self._stock
        if self._is_uncounted and limits.stops_now(run) and not run.is_mixed:
            self._difference = "ended the epoch when a stop was asked for, even ahead of min_epochs or min_steps"
        self._count(is_last=False)
        self._say_difference()
        run.counters.batch_fetched()
        run.counters.total_batch_idx = stock.fit_loop.total_batch_idx - self._cut_batches
        self._is_complete = stock.is_last_batch or batch_idx + 1 >= stock.num_training_batches
        self._validated, was_stopping = False, stock.should_stop
        self._train_batch(batch, batch_idx)
        if not was_stopping and release.resets_should_stop != "never":
            limits.drop_stop(run)
        self.has_trained = True
        if self._abandoned:
            stock.fit_loop.epoch_loop.batch_progress.is_last_batch = True
        self.is_cut = self._abandoned and not release.validates_after_abandoned_epoch
        self._is_uncounted = not self.is_cut
        self._cut_batches += self.is_cut
        self._batch_stages = StageWalk(() if self.is_cut else release.after_batch, self._perform)
        self._batch_stages.until("validate", "validate_mid_epoch")
        has_stepped = self._batch.ends_accumulation
        self._show_count(state.global_step if self.is_cut else run.counters.step_after_batch(has_stepped))
        if not self._stock_validates():  # so that a checkpoint of this step holds the stepped schedulers
            self.finish_batch()
        state.hand_over(self._batch.row)

    def forward_only(self, batch: Any, batch_idx: int) -> None:
        self._batch.forward_only(batch, batch_idx)

    def before_validation(self) -> None:
        """Run the epoch's closing hooks now, if the release validated after them."""
        is_last = self._is_complete or self._stock.should_stop
        if self.is_open and is_last and self._stock_validates() and self._validates_at_end():
            self._count(is_last=True)
            self._epoch_stages.until("validate_at_end")
            self._state.hand_over({})

    def begin_validation(self) -> Callable[[], None] | None:
        """Returns what the validation does as it closes the epoch, if it does."""
        self._validated = self._validated_earlier = True
        is_closing = "validate_at_end" in self._epoch_stages.waiting and "end_batches" not in self._epoch_stages.waiting
        return self._step_epoch_schedulers if is_closing else None

    def finish_batch(self) -> None:
        self._batch_stages.finish()

    def close(self) -> None:
        run, state, release = self._run, self._state, self._run.release
        self._count(is_last=True)
        self._epoch_stages.finish()
        if not self._stock.should_stop:  # a stock callback's stop is the stock Trainer's to follow
            self._say_difference()
        state.hand_over({})
        is_over = release.max_steps_skips_epoch_schedulers and state.global_step >= limits.most_steps(run)
        if release.schedulers_follow_epoch and not (release.schedulers_step_first or is_over):
            step_schedulers(run, "epoch", dict(self._stock.callback_metrics))
        run.counters.current_epoch += release.counts_finished_epochs
        self._show_count(state.global_step)
        self.is_open = False

    def _say_difference(self) -> None:
        if self._difference:
            version = self._run.release.version
            warn_difference(
                f"Lightning {version} {self._difference}. Lightning 2's Trainer keeps its own rule, so the numbers "
                "may differ. For the old numbers, use the old Trainer under `lightning-compat run`."
            )

    def _count(self, *, is_last: bool) -> None:
        self.finish_batch()
        if self._is_uncounted and not (is_last and self._run.release.counts_last_step_late):
            self._run.counters.batch_done(self._batch.ends_accumulation)
        self._is_uncounted = False

    def _show_count(self, count: int) -> None:
        """The stock Trainer would count each optimizer and each split, and so reach max_steps too soon."""
        steps = self._stock.fit_loop.epoch_loop.manual_optimization.optim_step_progress.total
        steps.ready = steps.completed = count

    def _stock_validates(self) -> bool:
        loop: Any = self._stock.fit_loop
        return bool(loop.epoch_loop._should_check_val_fx(loop._data_fetcher))

    def _validates_at_end(self) -> bool:
        return "validate_at_end" in self._epoch_stages.waiting and validation_timing.is_due_at_end(self._run)

    def _perform(self, stage: _Stage) -> None:
        if stage not in _THE_STOCK_TRAINERS:
            perform(self, stage)

    # The stages that differ from those of our own loop

    def _reload(self, moment: str) -> bool:
        """The loader is the stock Trainer's to ask for."""
        return True

    def _log_row(self) -> None:
        if self._run.release.logs_by_hook:
            rows.log_batch(self._run, self._batch, is_forced=False)
        elif self._batch.row and self._stock._logger_connector.should_update_logs:
            self._state.log_metrics(self._batch.row, {})

    def _validate(self) -> None:
        self._compare(validation_timing.is_due(self._run, self._abandoned))

    def _validate_mid_epoch(self) -> None:
        if not self._validates_at_end():
            self._compare(validation_timing.is_due_mid_epoch(self._run))

    def _validate_at_end(self) -> None:
        if validation_timing.is_due_at_end(self._run) and not self._validated:
            self._compare(True)
            self._step_epoch_schedulers()

    def _compare(self, is_due: bool) -> None:
        run = self._run
        is_due = is_due and not validation_timing.trains_only(run)
        if (is_due and not run.hooks.is_ignored_as_inherited("validation_step")) != self._validated:
            self._difference = "validated at other moments of a fit like this"
