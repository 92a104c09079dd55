"""Whether a validation is due, after the batch that was trained last."""

from __future__ import annotations

import math

from compat.loop import limits
from compat.loop.context import RunContext
from compat.loop.data import loading


def is_due(run: RunContext, is_abandoned: bool = False) -> bool:
    """`is_abandoned`: a hook returned -1 for the batch."""
    trainer = run.trainer
    return (
        _is_at_interval(run)
        or (trainer.should_stop and (run.release.waiting_stop_validates or limits.stops_now(run)))
        or (is_abandoned and run.release.validates_after_abandoned_epoch)
        or (trainer.is_last_batch and trainer.val_check_batch == math.inf)
    ) and (
        loading.is_validation_epoch(run) or (limits.is_dev_run(run) and run.release.fast_dev_run_validates_each_epoch)
    )


def is_due_mid_epoch(run: RunContext) -> bool:
    """Whether to validate now, in the releases that leave an epoch's last validation until after its hooks."""
    return _is_at_interval(run) and not _closes_epoch(run) and loading.is_validation_epoch(run) and run.validates


def is_due_at_end(run: RunContext) -> bool:
    """The validation that those releases left."""
    trainer = run.trainer
    ends_stream = trainer.is_last_batch and trainer.val_check_batch == math.inf
    is_time = (_is_at_interval(run) and _closes_epoch(run)) or trainer.should_stop or ends_stream
    return is_time and loading.is_validation_epoch(run) and _may_have_batches(run)


def trains_only(run: RunContext) -> bool:
    """Loaders that have not been asked for yet counted as none, unless the closing validation came first."""
    if not _may_have_batches(run):
        return True
    validates_first = run.release.schedulers_without_closing_validation == "no_validation" and is_due_at_end(run)
    reloads = getattr(run.trainer, "reload_dataloaders_every_epoch", False)  # The stock Trainer has no such flag.
    return reloads and run.trainer.val_dataloaders is None and not validates_first


def _may_have_batches(run: RunContext) -> bool:
    trainer = run.trainer
    is_loaded = trainer.val_dataloaders is not None or not loading.has_loader(run, "val")
    return run.validates and (not is_loaded or sum(trainer.num_val_batches) > 0)


def _is_at_interval(run: RunContext) -> bool:
    trainer, counters = run.trainer, run.counters
    count = counters.total_batch_idx if trainer.check_val_every_n_epoch is None else counters.batch_idx
    if trainer.val_check_batch == math.inf and run.release.validates_at_limit_of_stream:
        return count + 1 == trainer.num_training_batches
    return (count + 1) % trainer.val_check_batch == 0


def _closes_epoch(run: RunContext) -> bool:
    trainer = run.trainer
    if run.release.last_batch_validation_closes:
        return trainer.batch_idx + 1 == trainer.num_training_batches
    return trainer.val_check_batch == trainer.num_training_batches
