"""`loops`, in which files from 1.6 on record how far the fit had got. [v1_resume_midway]"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from compat.diagnostics import add_to_summary

_STAGES = ("ready", "started", "processed", "completed")
_AUTOMATIC = "epoch_loop.batch_loop.optimizer_loop.optim_progress"
_MANUAL = "epoch_loop.batch_loop.manual_loop.optim_step_progress"
_VALIDATION = "epoch_loop.val_loop.dataloader_progress"


def dump(trainer: Any) -> dict[str, Any]:
    """The counters that a resumed fit reads, under the releases' keys."""
    epochs = _counts(trainer.epochs_started, trainer.epochs_started, trainer.epochs_done, trainer.current_epoch)
    begun = trainer.batch_idx + 1 if trainer.epochs_started else 0
    total = trainer.total_batch_idx + (trainer.epochs_started > trainer.epochs_done)  # it counts a batch last of all
    batches = {
        "total": _counts(total, total, total, total - begun + trainer.batches_done),
        "current": _counts(begun, begun, begun, trainer.batches_done),
        "is_last_batch": bool(trainer.is_last_batch),
    }
    steps = (trainer.global_step, trainer._steps_in_other_mode)
    automatic, manual = steps if trainer.automatic_optimization else reversed(steps)
    optimizer = {"step": _steps(automatic), "zero_grad": _steps(automatic, "started")}
    validated = len(trainer.val_dataloaders or ()) if trainer.has_validated else trainer.resumed_validated_loaders
    fit_loop = {
        "state_dict": {},
        "epoch_loop.state_dict": {"_batches_that_stepped": trainer.windows_done},
        "epoch_loop.batch_progress": batches,
        _AUTOMATIC: {"optimizer": optimizer, "optimizer_position": 0},
        _MANUAL: _steps(manual),
        _VALIDATION: _steps(validated, is_current=True),
        "epoch_progress": {"total": epochs, "current": dict(epochs)},
    }
    return {"fit_loop": fit_loop, "validate_loop": {}, "test_loop": {}, "predict_loop": {}}


def _counts(*counts: int) -> dict[str, int]:
    return dict(zip(_STAGES, counts, strict=True))


def _steps(count: int, *more: str, is_current: bool = False) -> dict[str, Any]:
    stages = ("ready", *more, "completed")
    return {"total": dict.fromkeys(stages, count), "current": dict.fromkeys(stages, count * is_current)}


def restore(trainer: Any, fit_loop: Mapping[str, Any]) -> None:
    """A fit goes on within the file's epoch if that was unfinished. With `max_steps` it does so in any case."""
    epochs, batches = fit_loop["epoch_progress"]["current"], fit_loop["epoch_loop.batch_progress"]
    habits = trainer._release
    counts_steps = trainer.max_steps not in (None, -1)
    has_epochs_left = trainer.max_epochs in (None, -1) or epochs["processed"] < trainer.max_epochs
    restarts = has_epochs_left and (counts_steps or epochs["ready"] != epochs["processed"])
    if habits.resumes_within_ended_epoch:
        restarts = has_epochs_left and epochs["ready"] != epochs["completed"]

    if _AUTOMATIC in fit_loop and _MANUAL in fit_loop:
        steps = [each["total"]["completed"] for each in (fit_loop[_AUTOMATIC]["optimizer"]["step"], fit_loop[_MANUAL])]
        saved_step = trainer.global_step
        trainer.global_step, trainer._steps_in_other_mode = steps if trainer.automatic_optimization else reversed(steps)
        if trainer.global_step != saved_step:
            add_to_summary(
                "quirk",
                f"The resumed fit took global_step={trainer.global_step} from the file's loops, not its {saved_step}.",
            )
    trainer.current_epoch = epochs["completed"] if restarts else max(epochs["processed"], epochs["completed"])
    trainer.epochs_started = trainer.epochs_done = trainer._resumed_epoch = trainer.current_epoch
    trainer.windows_done = fit_loop.get("epoch_loop.state_dict", {}).get("_batches_that_stepped", trainer.global_step)
    if habits.resume_restarts_curves:
        trainer.windows_done = 0
        add_to_summary("quirk", "After the resume, the logger's steps counted from 0 again.")
    trainer.total_batch_idx = batches["total"]["ready"]
    trainer.batches_done = batches["current"]["completed"]
    trainer.batch_idx, trainer.is_last_batch = trainer.batches_done - 1, batches["is_last_batch"]
    trainer.resumed_batches = trainer.batches_done if restarts else None
    validated = fit_loop.get(_VALIDATION, {}).get("current", {}).get("completed", 1)
    trainer.resumed_validated_loaders = validated if restarts else 0
    trainer.owes_validation = restarts and not validated
    if trainer.resumed_batches and not trainer.is_last_batch:
        add_to_summary(
            "quirk", f"It resumed within epoch {trainer.current_epoch}, whose data began again at its first batch."
        )
