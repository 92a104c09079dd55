"""The epochs of a fit."""

from __future__ import annotations

from compat.diagnostics import add_to_summary, warn_difference, warn_user
from compat.loop import limits, stop_iteration
from compat.loop.context import RunContext
from compat.loop.data import loading
from compat.loop.epoch import Epoch
from compat.loop.optimization.optimizers import step_schedulers


class Fit:
    def __init__(self, run: RunContext) -> None:
        self._run = run
        self._epoch = Epoch(run)
        self._was_stopped_early = False  # ahead of the minimums

    def run(self) -> None:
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
        # The releases that skipped the end after Ctrl-C also did so where there was nothing to train.
        if release.interrupt_skips == "epochs" or not (trainer.interrupted or has_nothing_to_train):
            self._finish()

    def _train_epochs(self) -> None:
        run, trainer, release = self._run, self._run.trainer, self._run.release
        finished, most = trainer.current_epoch, limits.most_epochs(run)
        while finished < (limits.most_epochs(run) if release.checks_limits_first else most):
            if self._was_stopped_early and release.early_stop_cuts_epochs:
                warn_difference(
                    f"A stop was asked for before min_epochs or min_steps. Lightning {release.version} then cut each "
                    "later epoch to one batch, and stopped at the minimum. This run ignores that request and trains "
                    "whole epochs, so the numbers differ."
                )
            try:
                self._epoch.train(finished + release.first_epoch)
            except StopIteration as error:
                stop_iteration.survive(error, release, "the fit")
                if not release.counts_finished_epochs:  # It counted back from the epoch that it took for the next.
                    run.counters.current_epoch = max(finished - 1, 0)
                break
            finished += 1
            if release.counts_finished_epochs:
                run.counters.current_epoch = finished
            if self._ends_after(finished):
                break

    def _ends_after(self, epochs: int) -> bool:
        """Step the epoch's schedulers, and say whether the fit is over after so many `epochs`."""
        run, trainer, release = self._run, self._run.trainer, self._run.release
        most_steps = limits.most_steps(run)
        is_hit = trainer.global_step == most_steps
        is_reached = is_hit if release.max_steps_must_be_hit else trainer.global_step >= most_steps
        if release.max_steps_skips_epoch_schedulers and most_steps and is_reached:
            return True
        if release.schedulers_follow_epoch and not release.schedulers_step_first:
            step_schedulers(run, "epoch", {})
        if most_steps and trainer.global_step == most_steps:
            return True
        if most_steps and trainer.global_step > most_steps:
            warn_user(
                f"This fit is past max_steps. Lightning {release.version} then trains on to max_epochs, as does this "
                "run. To stop sooner, lower max_epochs."
            )

        if release.resets_should_stop == "always":
            limits.drop_stop(run)
        if not limits.may_stop(run, epochs):
            self._was_stopped_early = trainer.should_stop
            trainer.should_stop = trainer.should_stop and release.stop_waits_for_minimum
            return False
        has_validated = run.validates and loading.is_validation_epoch(run)
        asks = has_validated or not release.early_stop_needs_validation
        wants_to_stop = (asks and trainer._callback_setup.ask_early_stopping()) or trainer.should_stop
        trainer.should_stop = trainer._callback_setup.agree_to_stop(wants_to_stop)
        return trainer.should_stop

    def _finish(self) -> None:
        run, trainer, release = self._run, self._run.trainer, self._run.release
        rule = release.checkpoints_when_training_ends
        is_due = rule == "always" or (rule == "without_validation" and not run.has_validation_step)
        # A later fit that has no file at all still gets one, or its weights would be lost. [checkpoint_second_fit]
        if is_due and trainer._has_ended_a_fit and trainer._callback_setup.has_checkpoint():
            add_to_summary(
                "quirk", "Only a Trainer's first fit saved a checkpoint as it ended. A tuner's search counts as a fit."
            )
        elif is_due and (self._epoch.has_trained or (release.checkpoints_untrained_fit and not trainer.interrupted)):
            with run.counters.as_of_last_step(release.counts_last_step_late):  # which the callback may have saved
                trainer._callback_setup.offer_checkpoint()
            if trainer._has_ended_a_fit and trainer._callback_setup.has_checkpoint():
                self._warn_of_second_end("saved no closing checkpoint")
        if trainer._has_ended_a_fit and run.hooks["on_train_end"].has_users_listener:
            self._warn_of_second_end("did not call on_train_end")
        trainer._has_ended_a_fit = True
        run.announce("on_train_end")

    def _warn_of_second_end(self, omission: str) -> None:
        if self._run.release.only_first_fit_ends:
            warn_difference(
                f"After a Trainer's first fit (a tuner's search counts as one), Lightning {self._run.release.version} "
                f"{omission}. This run ends every fit like the first, so that no result is lost."
            )


def note_interrupt(run: RunContext) -> None:
    warn_user("Interrupted. The Trainer stops here, and the script goes on.")
    run.trainer.interrupted = True
    run.self_log.scope = "epoch"
    run.self_log.take()
    run.announce("on_keyboard_interrupt")
