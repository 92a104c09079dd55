"""The epochs of a fit, and what happens between their batches."""

from __future__ import annotations

import math
import warnings
from contextlib import suppress
from numbers import Real
from typing import Any

from torch import Tensor

from compat.loop import data
from compat.loop.batch import TrainingBatch
from compat.loop.epoch_outputs import EpochOutputs
from compat.loop.evaluation import Evaluation
from compat.loop.optimizers import step_schedulers
from compat.loop.run import Run
from compat.rules import notify


class Training:
    batch: TrainingBatch

    def __init__(self, run: Run) -> None:
        self._run = run
        self._after_batch = [getattr(self, f"_{stage}") for stage in run.release.after_batch]
        self._has_trained = False
        self._abandoned = False  # a hook returned -1 for the current batch
        self._is_last = False
        self._validation_was_due = False
        self._validated = False
        self._is_dev_run = run.trainer.fast_dev_run and not run.release.fast_dev_run_only_sets_limits

    def go(self) -> None:
        run, trainer = self._run, self._run.trainer
        try:
            if not (run.release.limit_of_zero_skips_training and trainer.limit_train_batches == 0):
                for finished in range(trainer.current_epoch, trainer.max_epochs):
                    self._train_epoch(finished + run.release.first_epoch)
                    if self._ends_after(finished + 1):
                        break
        except KeyboardInterrupt:
            if not run.release.survives_keyboard_interrupt:
                raise
            notify("Interrupted. The fit ends here, and the script goes on.")
            trainer.interrupted = True
            run.self_log.scope = "epoch"
            run.self_log.take()
            run.announce("on_keyboard_interrupt")
        self._finish()

    def _train_epoch(self, epoch: int) -> None:
        run, trainer, release = self._run, self._run.trainer, self._run.release
        self._start_epoch(epoch)
        outputs = EpochOutputs(run)
        self.batch = TrainingBatch(run, outputs)
        self._validated = False
        self._train_batches()

        run.self_log.scope = "epoch"
        outputs.finish()
        if release.checkpoints_without_validation == "epoch_end" and not run.has_validation_step:
            trainer._offer_checkpoint()
            if "announce_validation_end" in release.after_batch:
                run.hooks.on_validation_end()
            if "count_patience" in release.after_batch:
                trainer._ask_early_stopping()
        run.announce("on_epoch_end")
        run.announce("on_train_epoch_end", outputs.for_listeners)
        if release.counts_last_step_late and self.batch.closes_window:
            trainer.global_step += 1

    def _start_epoch(self, epoch: int) -> None:
        run, trainer, release = self._run, self._run.trainer, self._run.release
        run.hooks.refresh()
        if release.schedulers_step_first:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Detected call of")  # the order is the release's, not the user's
                step_schedulers(run, "epoch", {})
        reloads = release.reloads_training if trainer.reload_dataloaders_every_epoch else None
        if reloads == "before_epoch_is_set":
            data.load_training(run)
        trainer.current_epoch = epoch
        if release.module_counters_are_copies:
            run.module.current_epoch = epoch
        if reloads == "before_hooks":
            data.load_training(run)
        is_distributed = trainer.use_ddp or trainer.use_horovod
        if release.always_sets_sampler_epoch or (is_distributed and release.sets_distributed_sampler_epoch):
            with suppress(AttributeError):
                trainer.train_dataloader.sampler.set_epoch(epoch)
        trainer._set_accumulation()
        if release.accumulation_overrides_callbacks and run.new_hooks is None:
            self._announce_epoch_around_accumulation()
        else:
            run.announce("on_epoch_start")
        run.announce("on_train_epoch_start")
        if reloads == "after_hooks":
            data.load_training(run)
        elif release.loader_requests == "up_front":
            trainer.train_dataloader = data.request(run, "train")
        run.hooks.refresh()

    def _announce_epoch_around_accumulation(self) -> None:
        run, trainer = self._run, self._run.trainer
        run.hooks.of_callbacks("on_epoch_start")()
        asked_for = trainer.accumulate_grad_batches
        trainer._set_accumulation()
        if asked_for != trainer.accumulate_grad_batches:
            notify(
                f"Release {run.release.version} undoes what a callback sets accumulate_grad_batches to. "
                "To follow a schedule, give that argument {epoch: count}."
            )
        if own := run.hooks.own("on_epoch_start"):
            own()
        run.publish(run.take_epoch_logs())

    def _train_batches(self) -> None:
        run, trainer, release, batch_runner = self._run, self._run.trainer, self._run.release, self.batch
        module_attributes = vars(run.module)  # nn.Module.__setattr__ is slow
        batches = data.flagged_batches(trainer.train_dataloader, release.fetches_ahead)
        if run.profiler is not None:
            batches = trainer.profiler.profile_iterable(batches, "get_train_batch")
        over = 0 if self._is_dev_run and release.fast_dev_run_shortens_training else release.batches_over_limit

        for batch_idx, (batch, self._is_last) in enumerate(batches):
            if release.step_counts == "fetches":
                trainer.global_step += 1
                module_attributes["global_step"] = trainer.global_step
            if not release.checks_limit_after_batch and batch_idx >= trainer.num_training_batches + over:
                break
            trainer.batch_idx = batch_idx
            if release.module_counters_are_copies:
                module_attributes["global_step"] = trainer.global_step

            self._abandoned = not batch_runner.run(batch, batch_idx)
            if self._abandoned and not release.validates_after_abandoned_epoch:
                break
            for stage in self._after_batch:
                stage()
            self._has_trained = True
            if self._count_batch(trainer.num_training_batches + over):
                break

    def _count_batch(self, limit: float) -> bool:
        """Advance the counters. True ends the epoch."""
        trainer, release, closes = self._run.trainer, self._run.release, self.batch.closes_window
        reached_limit = release.checks_limit_after_batch and trainer.batch_idx + 1 >= limit
        if release.counts_last_step_late:
            if trainer.should_stop or (closes and trainer.max_steps == trainer.global_step + 1):
                return True
            trainer.total_batch_idx += 1
            trainer.global_step += closes and not reached_limit
            return reached_limit
        trainer.total_batch_idx += 1
        trainer.global_step += release.step_counts == "batches" or (release.step_counts == "windows" and closes)
        return (
            reached_limit
            or trainer.max_steps == trainer.global_step
            or trainer.should_stop
            or self._abandoned
            or (self._is_dev_run and release.fast_dev_run_shortens_training)
        )

    def _is_validation_epoch(self) -> bool:
        trainer = self._run.trainer
        return (trainer.current_epoch + 1 - self._run.release.first_epoch) % trainer.check_val_every_n_epoch == 0

    # The stages that a release's `after_batch` may name.

    def _validate(self) -> None:
        run, trainer = self._run, self._run.trainer
        self._validation_was_due = (
            (trainer.batch_idx + 1) % trainer.val_check_batch == 0
            or trainer.should_stop
            or self._abandoned
            or (self._is_last and trainer.val_check_batch == math.inf)
        ) and (self._is_validation_epoch() or self._is_dev_run)
        self._validated = self._validation_was_due and run.validates
        if self._validated:
            Evaluation(run, "validation").go()
            trainer.should_stop = trainer._agree_to_stop(trainer.should_stop)

    def _checkpoint(self) -> None:
        if self._is_checkpoint_time():
            self._run.trainer._offer_checkpoint()

    def _is_checkpoint_time(self) -> bool:
        rule = self._run.release.checkpoints_without_validation
        if self._validated or (rule == "when_due" and self._validation_was_due):
            return True
        return rule == "each_batch" and not self._run.has_validation_step

    def _announce_validation_end(self) -> None:
        if self._is_checkpoint_time():
            self._run.hooks.on_validation_end()

    def _repeat_batch_end(self) -> None:
        self._run.hooks.on_batch_end()

    def _count_patience(self) -> None:
        if self._validated:
            self._run.trainer._ask_early_stopping()  # only the check after the epoch can end the fit

    def _flush_logs(self) -> None:
        trainer = self._run.trainer
        count = trainer.global_step if self._run.release.rows_count == "steps_done" else trainer.batch_idx
        if trainer.logger is not None and ((count + 1) % trainer.log_save_interval == 0 or trainer.should_stop):
            trainer.logger.save()

    def _log_row(self) -> None:
        run, row, grad_norms = self._run, self.batch.row, self.batch.optimization.grad_norms
        if not (row or grad_norms or run.release.logs_empty_training_rows):
            return
        if not (self._abandoned or run.row_is_due()):
            return
        if run.release.rows_hold_the_bar:
            row = self._beside_the_bar(row) | grad_norms
            run.hooks.on_tng_metrics(row)
            run.hooks.on_training_metrics(row)
            row = {name: float(value) for name, value in row.items() if name not in ("batch_nb", "v_nb")}
        run.trainer.log_metrics(row, grad_norms)
        if grad_norms and run.release.callback_metrics_hold_grad_norms:
            run.board.callback.update(grad_norms)

    def _beside_the_bar(self, logged: dict[str, Any]) -> dict[str, Any]:
        """The release ignored `log`, so an entry of that may add a curve, but neither change one nor fail."""
        bar = self._run.trainer.progress_bar_dict
        if self._run.new_hooks is not None:
            return bar | logged
        return {name: value for name, value in logged.items() if _is_number(value)} | bar

    def _step_schedulers(self) -> None:
        run = self._run
        if run.trainer.lr_schedulers and (self.batch.closes_window or run.release.step_schedulers_ignore_accumulation):
            step_schedulers(run, "step", self.batch.row)

    def _ends_after(self, epochs: int) -> bool:
        """Step the epoch's schedulers, and say whether the fit is over after so many `epochs`."""
        run, trainer, release = self._run, self._run.trainer, self._run.release
        if release.max_steps_skips_epoch_schedulers and trainer.max_steps and trainer.global_step >= trainer.max_steps:
            return True
        if not release.schedulers_step_first:
            step_schedulers(run, "epoch", {})
        if trainer.max_steps and trainer.global_step == trainer.max_steps:
            return True

        may_stop = epochs >= trainer.min_epochs + release.early_stop_delay
        may_stop = may_stop and trainer.global_step >= (trainer.min_steps or 0)
        has_validated = run.validates and self._is_validation_epoch()
        asks = may_stop and (has_validated or not release.early_stop_needs_validation)
        # Left set before its time, `should_stop` cut every later epoch of 0.10 and 1.0 to one batch.
        trainer.should_stop = may_stop and trainer._agree_to_stop(
            (asks and trainer._ask_early_stopping()) or trainer.should_stop
        )
        return trainer.should_stop

    def _finish(self) -> None:
        run, trainer, release = self._run, self._run.trainer, self._run.release
        rule = release.checkpoints_when_training_ends
        is_due = rule == "always" or (rule == "without_validation" and not run.has_validation_step)
        if is_due and (self._has_trained or (release.checkpoints_untrained_fit and not trainer.interrupted)):
            lead = int(release.counts_last_step_late)  # so that the callback knows a step that it has saved already
            trainer.global_step -= lead
            try:
                trainer._offer_checkpoint()
            finally:
                trainer.global_step += lead
        run.announce("on_train_end")


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) or (isinstance(value, Tensor) and value.numel() == 1)
