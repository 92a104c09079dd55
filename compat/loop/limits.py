"""When a fit may end, and when it must."""

from __future__ import annotations

import math

from compat.diagnostics import warn_user
from compat.loop.context import RunContext


def _limit(run: RunContext, value: int | None) -> float:
    return math.inf if value is None or (value == -1 and run.release.minus_one_is_no_limit) else value


def most_epochs(run: RunContext) -> float:
    return _limit(run, run.trainer.max_epochs)


def most_steps(run: RunContext) -> float:
    return _limit(run, run.trainer.max_steps)


def may_stop(run: RunContext, epochs: int) -> bool:
    """Whether the minimums are met after so many `epochs`."""
    trainer = run.trainer
    has_epochs = epochs >= (trainer.min_epochs or 0) + run.release.early_stop_delay
    return has_epochs and trainer.global_step >= (trainer.min_steps or 0)


def stops_now(run: RunContext) -> bool:
    """Whether `should_stop` ends the epoch that is under way."""
    trainer = run.trainer
    return trainer.should_stop and (not run.release.stop_waits_for_minimum or may_stop(run, trainer.current_epoch))


def drop_stop(run: RunContext) -> None:
    """Reset a `should_stop` that the release did not heed."""
    if run.trainer.should_stop:
        run.trainer.should_stop = False
        when = "" if run.release.resets_should_stop == "always" else " if it is set within a batch"
        warn_user(
            f"Lightning {run.release.version} ignores trainer.should_stop{when}, and so does this run. The fit goes on."
        )


def has_nothing_to_train(run: RunContext) -> bool:
    is_empty = run.trainer.train_dataloader is not None and run.trainer.num_training_batches == 0
    return is_finished(run) or (run.release.empty_epoch_skips_fit and is_empty)


def is_finished(run: RunContext) -> bool:
    trainer, release = run.trainer, run.release
    return (
        trainer.current_epoch >= most_epochs(run)
        or (release.max_steps_skips_fit and trainer.global_step >= most_steps(run))
        or (release.checks_limits_first and trainer.should_stop and may_stop(run, trainer.current_epoch))
        or (release.limit_of_zero_skips_training and trainer.limit_train_batches == 0)
    )


def is_dev_run(run: RunContext) -> bool:
    """Under `fast_dev_run`, in a release whose loop looked at that flag itself."""
    return bool(run.trainer.fast_dev_run) and not run.release.fast_dev_run_only_sets_limits
