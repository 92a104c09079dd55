"""The epochs of a fit."""

from __future__ import annotations

from compat.loop import data, limits
from compat.loop.epoch import Epoch
from compat.loop.optimizers import step_schedulers
from compat.loop.run import Run
from compat.rules import notify, remark


class Training:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._epoch = Epoch(run)

    def go(self) -> None:
        run, trainer, release = self._run, self._run.trainer, self._run.release
        has_nothing_to_train = limits.has_nothing_to_train(run)
        if release.checks_limits_first and has_nothing_to_train:
            return
        try:
            if release.checks_limits_first:
                trainer.should_stop = trainer.should_stop and release.stop_waits_for_minimum
                run.announce("on_train_start")
            if not has_nothing_to_train:
                self._train_epochs()
        except KeyboardInterrupt:
            if not release.survives_keyboard_interrupt or release.interrupt_skips == "call":
                raise
            note_interrupt(run)
        if release.interrupt_skips == "epochs" or not trainer.interrupted:
            self._finish()

    def _train_epochs(self) -> None:
        run, trainer, release = self._run, self._run.trainer, self._run.release
        finished, most = trainer.current_epoch, limits.most_epochs(run)
        while finished < (limits.most_epochs(run) if release.checks_limits_first else most):
            self._epoch.train(finished + release.first_epoch)
            finished += 1
            if release.counts_finished_epochs:
                trainer.current_epoch = finished
            if self._ends_after(finished):
                break

    def _ends_after(self, epochs: int) -> bool:
        """Step the epoch's schedulers, and say whether the fit is over after so many `epochs`."""
        run, trainer, release = self._run, self._run.trainer, self._run.release
        most_steps = limits.most_steps(run)
        if release.max_steps_skips_epoch_schedulers and most_steps and trainer.global_step >= most_steps:
            return True
        if release.schedulers_follow_epoch and not release.schedulers_step_first:
            step_schedulers(run, "epoch", {})
        if most_steps and trainer.global_step == most_steps:
            return True

        if not limits.may_stop(run, epochs):
            # Left set before its time, `should_stop` cut every later epoch of 0.10 to 1.2.7 to one batch.
            trainer.should_stop = trainer.should_stop and release.stop_waits_for_minimum
            return False
        has_validated = run.validates and data.is_validation_epoch(run)
        asks = has_validated or not release.early_stop_needs_validation
        trainer.should_stop = trainer._agree_to_stop((asks and trainer._ask_early_stopping()) or trainer.should_stop)
        return trainer.should_stop

    def _finish(self) -> None:
        run, trainer, release = self._run, self._run.trainer, self._run.release
        rule = release.checkpoints_when_training_ends
        is_due = rule == "always" or (rule == "without_validation" and not run.has_validation_step)
        # A later fit that has no file at all still gets one, or its weights would be lost. [checkpoint_second_fit]
        if is_due and trainer._has_ended_a_fit and trainer._has_checkpoint():
            remark("quirk", "Only a Trainer's first fit, which may be its tuner's, offered a checkpoint as it ended.")
        elif is_due and (self._epoch.has_trained or (release.checkpoints_untrained_fit and not trainer.interrupted)):
            lead = int(release.counts_last_step_late)  # so that the callback knows a step that it has saved already
            trainer.global_step -= lead
            try:
                trainer._offer_checkpoint()
            finally:
                trainer.global_step += lead
        trainer._has_ended_a_fit = True
        run.announce("on_train_end")


def note_interrupt(run: Run) -> None:
    notify("Interrupted. The Trainer stops here, and the script goes on.")
    run.trainer.interrupted = True
    run.self_log.scope = "epoch"
    run.self_log.take()
    run.announce("on_keyboard_interrupt")
