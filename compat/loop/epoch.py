"""One epoch of training: its batches, and the stages that follow each batch and the last."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

from compat.core.helpers import active_optimizers
from compat.diagnostics import add_to_summary, warn_difference, warn_user
from compat.loop import limits, observers, restart, stop_iteration, validation_timing
from compat.loop.batch import TrainingBatch
from compat.loop.context import RunContext
from compat.loop.data import loading
from compat.loop.data.combined import length_of
from compat.loop.evaluation import Evaluation
from compat.loop.hooks.names import Hook
from compat.loop.metrics import rows
from compat.loop.optimization.optimizers import step_schedulers
from compat.loop.stages import StageWalk, perform
from compat.releases.behaviour.data import ReloadMoment


class Epoch:
    _batch: TrainingBatch
    _loader: Any
    _number: int
    _opened: Iterator[Any] | None = None  # `_loader`, where a resumed epoch has begun to read it

    def __init__(self, run: RunContext) -> None:
        self._run = run
        may_validate = run.has_validation_step or run.release.checkpoints_without_validation == "when_due"
        stages = [stage for stage in run.release.after_batch if may_validate or not stage.startswith("validate")]
        self._after_batch = [getattr(self, f"_{stage}") for stage in stages]
        self._is_one_batch = limits.is_dev_run(run) and run.release.fast_dev_run_shortens_training
        self.has_trained = False
        self._abandoned = False  # a hook returned -1 for the current batch
        self._validation_was_due = False
        self._validated = False  # after the current batch
        self._validated_earlier = False  # in this epoch
        self._is_complete = False  # the current batch is the epoch's last
        self._place = 0  # of the current batch, in the cycle of the optimizers' frequencies

    def train(self, number: int) -> None:
        run = self._run
        self._open(number)
        try:
            self._train_batches()
        except StopIteration as error:
            stop_iteration.survive(error, run.release, "the epoch")
            run.counters.total_batch_idx += run.release.total_counts_unfinished_batch
        self._end_batches()
        StageWalk(run.release.after_epoch, partial(perform, self)).finish()
        run.counters.resumed_batches = None

    def _open(self, number: int) -> None:
        run, self._number = self._run, number
        self._start(number)
        self._batch = TrainingBatch(run)
        if run.release.schedulers_step_in_batch:
            self._batch.before_closing_hooks = self._step_schedulers_in_batch
        self._validated = self._validated_earlier = self._is_complete = self._abandoned = False

    def _end_batches(self) -> None:
        self._run.self_log.scope, self._run.counters.is_in_batch = "epoch", False
        self._run.self_log.end_batches()

    def _announce(self, hook: Hook) -> None:
        if hook == "on_train_epoch_end":
            self._run.counters.epochs_done = self._number + 1
            self._run.announce(hook, self._batch.outputs.for_listeners)
        else:
            self._run.announce(hook)

    def _start(self, epoch: int) -> None:
        run, trainer, release = self._run, self._run.trainer, self._run.release
        run.hooks.refresh()
        if release.schedulers_step_first:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Detected call of")  # the order is the release's, not the user's
                step_schedulers(run, "epoch", {})
        self._reload("before_epoch_is_set")
        run.counters.epoch_started(epoch)
        trainer._running_stage = "train"
        if release.module_counters_are_copies:
            run.module.current_epoch = epoch
        self._reload("before_hooks")
        is_distributed = trainer.use_ddp or trainer.use_horovod
        if release.always_sets_sampler_epoch or (is_distributed and release.sets_distributed_sampler_epoch):
            loading.set_epoch(run, trainer.train_dataloader)
        trainer._callback_setup.set_accumulation()
        run.self_log.expect_batches()
        self._loader = trainer.train_dataloader
        if release.accumulation_overrides_callbacks:
            self._announce_around_accumulation()
        else:
            run.announce("on_epoch_start")
        run.announce("on_train_epoch_start")
        if not self._reload("after_hooks") and release.loader_requests == "up_front":
            trainer.train_dataloader = loading.request(run, "train")
        if not release.epoch_takes_loader_first:
            self._loader = trainer.train_dataloader
        elif self._loader is not trainer.train_dataloader:
            add_to_summary(
                "quirk",
                "A training loader that was reloaded at the start of an epoch was used only from the next epoch on.",
            )
        run.follow_optimization_mode()
        loading.warn_of_spent_loaders(run, self._loader)
        run.hooks.refresh()

    def _announce_around_accumulation(self) -> None:
        run, trainer = self._run, self._run.trainer
        run.hooks.of_callbacks("on_epoch_start")()
        asked_for = trainer.accumulate_grad_batches
        trainer._callback_setup.set_accumulation()
        if asked_for != trainer.accumulate_grad_batches:
            warn_user(
                f"A callback changed accumulate_grad_batches, but Lightning {run.release.version} undoes that change, "
                "and so does this run. To follow a schedule, pass Trainer(accumulate_grad_batches={epoch: count})."
            )
        if own := run.hooks.module_override("on_epoch_start"):
            own()
        run.publish(run.take_epoch_logs())

    def _reload(self, moment: ReloadMoment) -> bool:
        is_due = self._run.release.reloads_training == moment and loading.is_stale(self._run, "train")
        if is_due:
            loading.load_training(self._run)
        return is_due

    def _batches(self) -> Iterator[tuple[Any, bool]]:
        run, trainer = self._run, self._run.trainer
        in_turn = run.release.fetches_ahead_only_in_streams and trainer.num_training_batches < math.inf
        loader, self._opened = self._loader if self._opened is None else self._opened, None
        batches = loading.flagged_batches(loader, run.release.fetches_ahead and not in_turn)
        return batches if run.profiler is None else trainer.profiler.profile_iterable(batches, "get_train_batch")

    def _train_batches(self) -> None:
        run, trainer, release, counters = self._run, self._run.trainer, self._run.release, self._run.counters
        over: float = 0 if self._is_one_batch else release.batches_over_limit
        if counters.resumed_batches is not None or counters.owes_validation:
            if not self._go_on_after(counters.resumed_batches or 0):
                self._opened = None
                return
            over = restart.batches_over_limit(run, self._loader, counters.resumed_batches or 0)
        length = length_of(self._loader) if release.fetches_ahead_only_in_streams else math.inf
        notices_end, counts_fetches = release.stream_end != "unnoticed", release.step_counts == "fetches"
        for batch_idx, (batch, is_last) in enumerate(self._batches(), counters.resumed_batches or 0):
            if counts_fetches:
                counters.batch_fetched()
                counters.copy_to(run.module)
            most, done = trainer.num_training_batches + over, batch_idx + 1
            if batch_idx >= most and not release.checks_limit_after_batch:
                break
            trainer.is_last_batch = is_last or done >= length
            self._is_complete = done >= most or (is_last and notices_end)
            self._train_batch(batch, batch_idx)
            if trainer.should_stop and release.resets_should_stop != "never":
                limits.drop_stop(run)
            if self._abandoned and not release.validates_after_abandoned_epoch:
                counters.total_batch_idx += release.total_counts_unfinished_batch
                break
            counters.batches_done += 1
            for stage in self._after_batch:
                stage()
            self.has_trained = True
            if self._count_batch():
                break

    def _train_batch(self, batch: Any, batch_idx: int) -> None:
        run, counters = self._run, self._run.counters
        counters.batch_idx, self._place, counters.is_in_batch = batch_idx, counters.total_batch_idx, True
        if run.release.module_counters_are_copies:
            counters.copy_to(run.module)
        if run.trainer.callbacks != run.hooks.bound_callbacks:
            run.hooks.refresh()
        self._abandoned = not self._batch.run(batch, batch_idx)
        if observers.on_batch:
            observers.report_batch(self._batch.row)

    def _go_on_after(self, done: int) -> bool:
        """Take up an epoch of which `done` batches were trained. False if none is left."""
        run, trainer, counters = self._run, self._run.trainer, self._run.counters
        counters.batch_idx, self._opened = done - 1, restart.opened(run, self._loader)
        owes_validation = counters.owes_validation and restart.has_validation_batches(run)
        counters.owes_validation = False
        self._is_complete = done == trainer.num_training_batches or trainer.is_last_batch
        if self._is_complete and not owes_validation:
            return False
        if not restart.validation_is_due(run):
            return True
        if owes_validation:  # the release went through the end of that batch again
            self._evaluate()
        else:
            restart.repeat_validation_hooks(run)
        counters.batch_done(self._is_complete or done % trainer.accumulate_grad_batches == 0)
        return not (self._is_complete or limits.stops_now(run))

    def _count_batch(self) -> bool:
        """Advance the counters. True ends the epoch."""
        run, trainer, release, counters = self._run, self._run.trainer, self._run.release, self._run.counters
        has_stepped, counters.is_in_batch = self._batch.ends_accumulation, False
        reached_limit = release.checks_limit_after_batch and self._is_complete
        if release.counts_last_step_late:
            is_last_step = trainer.max_steps == counters.global_step + 1
            stops = trainer.should_stop or (has_stepped and is_last_step)
            if not stops and is_last_step and release.max_steps_cuts_accumulation:
                warn_difference(
                    f"With gradient accumulation, Lightning {release.version} never took the last of max_steps. This "
                    "run takes it, and so trains one step more."
                )
            counters.total_batch_idx += release.counts_stopping_batch or not stops
            counters.batch_done(has_stepped and not (stops or reached_limit))
            return stops or reached_limit
        counters.total_batch_idx += 1
        counters.batch_done(has_stepped)
        if release.checks_limits_first:
            is_stopped = trainer.should_stop and limits.stops_now(run)
            return reached_limit or is_stopped or counters.global_step >= limits.most_steps(run)
        return (
            reached_limit
            or trainer.max_steps == counters.global_step
            or trainer.should_stop
            or self._abandoned
            or self._is_one_batch
        )

    def _evaluate(self, *, closes_epoch: bool = False) -> None:
        trainer = self._run.trainer
        self._run.validations += 1
        self._validated_earlier = True
        # It counts already, for a file that its last hook saves.
        self._run.counters.has_validated = loading.has_loader(self._run, "val")
        Evaluation(self._run, "validation", at_close=self._step_epoch_schedulers if closes_epoch else None).run()
        if self._run.release.resets_should_stop == "always":
            limits.drop_stop(self._run)
        trainer.should_stop = trainer._callback_setup.agree_to_stop(trainer.should_stop)

    # The stages that a release's `after_batch` may name

    def _validate(self) -> None:
        self._validation_was_due = validation_timing.is_due(self._run, self._abandoned)
        is_due = self._validation_was_due and self._run.validates
        self._validated = is_due and not self._run.hooks.is_ignored_as_inherited("validation_step")
        if self._validated:
            self._evaluate()

    def _validate_mid_epoch(self) -> None:
        if validation_timing.is_due_mid_epoch(self._run):
            self._evaluate()

    def _checkpoint(self) -> None:
        if self._is_checkpoint_time():
            self._run.trainer._callback_setup.offer_checkpoint()

    def _is_checkpoint_time(self) -> bool:
        rule = self._run.release.checkpoints_without_validation
        if self._validated or (rule == "when_due" and self._validation_was_due):
            return True
        return rule == "each_batch" and not self._run.has_validation_step

    def _announce_validation_end(self) -> None:
        if self._is_checkpoint_time():
            self._run.hooks["on_validation_end"]()

    def _repeat_batch_end(self) -> None:
        self._run.hooks["on_batch_end"]()

    def _count_patience(self) -> None:
        if self._validated:
            self._run.trainer._callback_setup.ask_early_stopping()  # only the check after the epoch can end the fit

    def _flush_logs(self) -> None:
        trainer, counters = self._run.trainer, self._run.counters
        count = counters.accumulated_steps if self._run.release.rows_count == "steps_done" else counters.batch_idx
        if ((count + 1) % trainer.log_save_interval == 0 or trainer.should_stop) and trainer.logger is not None:
            trainer._flush_loggers()

    def _log_row(self) -> None:
        run = self._run
        is_tracked = run.release.grad_norms_are_taken == "with_row" and run.trainer.track_grad_norm > 0
        if is_tracked and (self._abandoned or run.row_is_due()):
            self._batch.optimization.measure_for_row()
        rows.log_batch(run, self._batch, self._abandoned)

    def _step_schedulers(self, on_plateau: bool | None = None) -> None:
        run, batch = self._run, self._batch
        if run.trainer._schedulers and (batch.ends_accumulation or run.release.step_schedulers_ignore_accumulation):
            step_schedulers(run, "step", batch.row, on_plateau=on_plateau, turns=self._turns())

    def _step_plateau_schedulers(self) -> None:
        if self._run.trainer._schedulers:
            self._step_schedulers(on_plateau=True)

    def _step_schedulers_in_batch(self) -> None:
        if self._run.trainer._schedulers:
            self._step_schedulers(on_plateau=False)
        if self._is_complete:
            self._step_epoch_schedulers(on_plateau=False)

    def _turns(self) -> list[int] | None:
        trainer = self._run.trainer
        if not (trainer.optimizer_frequencies and self._run.release.schedulers_take_turns):
            return None
        return [index for index, _ in active_optimizers(trainer.optimizers, trainer.optimizer_frequencies, self._place)]

    # The stages that a release's `after_epoch` may name

    def _epoch_end(self) -> None:
        self._batch.outputs.finish()

    def _checkpoint_epoch(self) -> None:
        run, release = self._run, self._run.release
        if release.checkpoints_without_validation == "epoch_end" and not run.has_validation_step:
            run.trainer._callback_setup.offer_checkpoint()
            if "announce_validation_end" in release.after_batch:
                run.hooks["on_validation_end"]()
            if "count_patience" in release.after_batch:
                run.trainer._callback_setup.ask_early_stopping()

    def _count_last_step(self) -> None:
        release = self._run.release
        if release.counts_last_step_late and (release.counts_abandoned_batch or not self._abandoned):
            self._run.counters.batch_done(self._batch.ends_accumulation)

    def _log_epoch_values(self) -> None:
        rows.log_training_epoch(self._run)

    def _step_epoch_schedulers(self, on_plateau: bool | None = None) -> None:
        step_schedulers(self._run, "epoch", {}, on_plateau=on_plateau, turns=self._turns())

    def _step_epoch_plateau_schedulers(self) -> None:
        run, is_resumed = self._run, self._run.counters.resumed_batches is not None
        if self._is_complete and is_resumed and run.release.resumed_epoch_steps_schedulers_again:
            self._step_epoch_schedulers(on_plateau=False)
            if any(entry["interval"] == "epoch" for entry in run.trainer._schedulers):
                add_to_summary(
                    "quirk", "The resumed epoch stepped its schedulers twice, and did not step ReduceLROnPlateau."
                )
        elif (self._is_complete or run.release.stopped_epoch_steps_plateau) and (self.has_trained or not is_resumed):
            self._step_epoch_schedulers(on_plateau=True)

    def _step_unvalidated_schedulers(self) -> None:
        run, rule = self._run, self._run.release.schedulers_without_closing_validation
        epochs = [entry for entry in run.trainer._schedulers if entry["interval"] == "epoch"]
        if not (epochs and run.steps_schedulers):
            return
        if validation_timing.is_due_at_end(run):
            if validation_timing.trains_only(run):
                step_schedulers(run, "epoch", {})
                add_to_summary("quirk", "The epoch that first loaded the validation data stepped its schedulers twice.")
            return
        steps_anyway = rule == "always" or (rule == "validated_earlier" and self._validated_earlier)
        if steps_anyway or validation_timing.trains_only(run):
            step_schedulers(run, "epoch", {}, turns=() if run.release.dict_schedulers_need_validation else None)
            epochs = [
                entry
                for entry in epochs
                if run.release.dict_schedulers_need_validation and entry["opt_idx"] is not None
            ]
        if epochs and run.trainer.global_step + 1 < limits.most_steps(run):
            add_to_summary("quirk", "Epochs that did not end with a validation did not step their schedulers.")

    def _offer_checkpoint(self) -> None:
        if self.has_trained and validation_timing.trains_only(self._run):
            self._run.trainer._callback_setup.offer_checkpoint()

    def _offer_early_stopping(self) -> None:
        if self.has_trained and validation_timing.trains_only(self._run):
            self._run.trainer._callback_setup.offer_early_stopping()

    def _validate_at_end(self) -> None:
        if validation_timing.is_due_at_end(self._run):
            self._evaluate(closes_epoch=True)
