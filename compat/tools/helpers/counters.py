"""`global_step` and `current_epoch` as the old releases counted them. `constructs/global_step.py` sets the switches."""

# ruff: noqa: RET505, SIM102, SIM108 (each switch has an `if` of its own)

import math
from typing import Any

import lightning.pytorch as pl

COUNTS_OPTIMIZER_STEPS = COUNTS_BATCHES = STARTS_AT_ONE = COUNTS_LAST_STEP_LATE = False
COUNTS_FINISHED_EPOCHS = EPOCHS_START_AT_ONE = TAKES_FILES_COUNTERS = EPOCH_END_ADDS_STEP = False


def old_global_step(owner: Any) -> int:
    """The `global_step` of a module or a Trainer, as the Lightning for which this project was written counted it."""
    trainer = getattr(owner, "_trainer", owner)
    if trainer is None:
        return 0
    if TAKES_FILES_COUNTERS:
        if hasattr(trainer, "evaluated_file") and trainer.state.fn != "fit":
            return trainer.evaluated_file["global_step"]
    if COUNTS_OPTIMIZER_STEPS:
        return trainer.global_step
    else:
        if COUNTS_BATCHES:
            # It counted batches, whether or not they ended with a step.
            steps = trainer.fit_loop.total_batch_idx + 1
            if STARTS_AT_ONE:
                return steps
            else:
                batches = trainer.fit_loop.epoch_loop.batch_progress.total
                validates = trainer.validating and trainer.state.fn == "fit"
                return steps - 1 if validates or batches.completed < batches.ready else steps
        else:
            # However many optimizers stepped, it rose by one, and only after the batch's hooks and validation.
            steps = trainer.fit_loop.epoch_loop._batches_that_stepped
            if COUNTS_LAST_STEP_LATE:
                epochs = trainer.fit_loop.epoch_progress.current
                if epochs.completed < epochs.processed and not trainer.fit_loop._should_accumulate():
                    return steps - 1  # an epoch's last step counted only after the hooks that end the epoch
            return steps


def step_of_last_batch(module: Any) -> int:
    """What the module's own `global_step` held. It was a copy of the Trainer's, renewed as each batch started."""
    trainer = module._trainer
    if trainer is None:
        return 0
    batches = trainer.fit_loop.epoch_loop.batch_progress.total
    if batches.completed < batches.ready or (trainer.validating and trainer.state.fn == "fit"):
        return old_global_step(trainer)
    if COUNTS_BATCHES:
        return max(trainer.fit_loop.total_batch_idx, 0)
    else:
        steps = old_global_step(trainer) - (not trainer.fit_loop._should_accumulate())
        if EPOCH_END_ADDS_STEP:
            steps -= 1  # see `count_epoch_end_as_step`
        return max(steps, 0)


def old_current_epoch(owner: Any) -> int:
    """The `current_epoch` of a module or a Trainer, as the Lightning for which this project was written counted it."""
    trainer = getattr(owner, "_trainer", owner)
    if trainer is None:
        return 0
    if TAKES_FILES_COUNTERS:
        if hasattr(trainer, "evaluated_file") and trainer.state.fn != "fit":
            return trainer.evaluated_file["epoch"]
    if COUNTS_FINISHED_EPOCHS:
        return trainer.current_epoch
    else:
        epochs = trainer.fit_loop.epoch_progress.current
        started = epochs.completed + (epochs.ready > epochs.completed)
        if EPOCHS_START_AT_ONE:
            return started  # the first epoch had the number 1
        else:
            return max(started - 1, 0)  # it stayed at the last epoch when a fit had ended


def note_evaluated_file(module: Any, checkpoint: dict[str, Any]) -> None:
    """A test or a validation that loaded a checkpoint took `current_epoch` and `global_step` from it."""
    if module._trainer is not None and module.trainer.state.fn != "fit":
        if COUNTS_FINISHED_EPOCHS:
            epoch = checkpoint.get("epoch", 0)
        else:
            epoch = checkpoint.get("epoch", 0) + 1  # a file named the epoch that was to follow
        module.trainer.evaluated_file = {"epoch": epoch, "global_step": checkpoint.get("global_step", 0)}


def count_epoch_end_as_step(trainer: pl.Trainer) -> None:
    """The old Lightning raised `global_step` by one whenever it called `training_epoch_end`."""
    loop = trainer.fit_loop.epoch_loop
    loop.automatic_optimization.optim_progress.optimizer.step.increment_completed()
    loop.manual_optimization.optim_step_progress.increment_completed()
    loop._batches_that_stepped += 1


def old_estimated_steps(trainer: pl.Trainer) -> float:
    """Without `max_epochs`, the old `estimated_stepping_batches` was at most the steps of one epoch."""
    estimate = trainer.estimated_stepping_batches
    if trainer.max_epochs != -1 or trainer.max_steps == -1:
        return estimate
    trainer.fit_loop.setup_data()
    batches = trainer.num_training_batches
    return estimate if math.isinf(batches) else min(estimate, math.ceil(batches / trainer.accumulate_grad_batches))
