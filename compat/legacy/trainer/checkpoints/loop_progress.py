"""`loops`, in which files from 1.6 on record how far the fit had got. [v1_resume_midway]"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from compat.diagnostics import add_to_summary, warn_difference

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer

_STAGES = ("ready", "started", "processed", "completed")
_EPOCH_COUNTERS = ("epochs_started", "epochs_started", "epochs_done", "current_epoch")  # for each of those
_AUTOMATIC = "epoch_loop.batch_loop.optimizer_loop.optim_progress"
_MANUAL = "epoch_loop.batch_loop.manual_loop.optim_step_progress"
_VALIDATION = "epoch_loop.val_loop.dataloader_progress"


def dump(trainer: Trainer) -> dict[str, Any]:
    """The counters that a resumed fit reads, under the releases' keys."""
    counters = trainer._counters
    epochs = _counts(*(getattr(counters, name) for name in _EPOCH_COUNTERS))
    all_epochs = _counts(*(getattr(counters, name) + counters.further_epochs.get(name, 0) for name in _EPOCH_COUNTERS))
    begun = counters.batch_idx + 1 if counters.epochs_started else 0
    total = counters.total_batch_idx + (counters.epochs_started > counters.epochs_done)  # it counts a batch last of all
    batches = {
        "total": _counts(total, total, total, total - begun + counters.batches_done),
        "current": _counts(begun, begun, begun, counters.batches_done),
        "is_last_batch": bool(trainer.is_last_batch),
    }
    steps = (counters.global_step, counters.steps_in_other_mode)
    automatic, manual = steps if trainer.automatic_optimization else reversed(steps)
    optimizer = {"step": _steps(automatic), "zero_grad": _steps(automatic, "started")}
    validated = len(trainer.val_dataloaders or ()) if counters.has_validated else counters.resumed_validated_loaders
    validation = _steps(validated, is_current=True)
    if (index := counters.open_validation_loader) is not None and trainer._is_fitting:
        validation["current"] = {"ready": index + 1, "completed": index}
    fit_loop = {
        "state_dict": {},
        "epoch_loop.state_dict": {"_batches_that_stepped": counters.accumulated_steps},
        "epoch_loop.batch_progress": batches,
        _AUTOMATIC: {"optimizer": optimizer, "optimizer_position": 0},
        _MANUAL: _steps(manual),
        _VALIDATION: validation,
        "epoch_progress": {"total": all_epochs, "current": epochs},
    }
    return {"fit_loop": fit_loop, "validate_loop": {}, "test_loop": {}, "predict_loop": {}}


def _counts(*counts: int) -> dict[str, int]:
    return dict(zip(_STAGES, counts, strict=True))


def _steps(count: int, *more: str, is_current: bool = False) -> dict[str, Any]:
    stages = ("ready", *more, "completed")
    return {"total": dict.fromkeys(stages, count), "current": dict.fromkeys(stages, count * is_current)}


def restore(trainer: Trainer, fit_loop: Mapping[str, Any]) -> None:
    """A fit goes on within the file's epoch if that was unfinished. With `max_steps` it does so in any case."""
    epochs, batches = fit_loop["epoch_progress"]["current"], fit_loop["epoch_loop.batch_progress"]
    release, counters = trainer._release, trainer._counters
    counts_steps = trainer.max_steps not in (None, -1)
    has_epochs_left = trainer.max_epochs in (None, -1) or epochs["processed"] < trainer.max_epochs
    restarts = has_epochs_left and (counts_steps or epochs["ready"] != epochs["processed"])
    if release.resumes_within_ended_epoch:
        restarts = has_epochs_left and epochs["ready"] != epochs["completed"]

    step = counters.global_step
    if _AUTOMATIC in fit_loop and _MANUAL in fit_loop:
        steps = [each["total"]["completed"] for each in (fit_loop[_AUTOMATIC]["optimizer"]["step"], fit_loop[_MANUAL])]
        step, counters.steps_in_other_mode = steps if trainer.automatic_optimization else reversed(steps)
    if step != counters.global_step:
        add_to_summary(
            "quirk",
            f"The resumed fit took global_step={step} from the checkpoint's `loops`, although the checkpoint's "
            f"`global_step` is {counters.global_step}.",
        )
    counters.move_to_step(step, fit_loop.get("epoch_loop.state_dict", {}).get("_batches_that_stepped"))
    counters.move_to_epoch(epochs["completed"] if restarts else max(epochs["processed"], epochs["completed"]))
    counters.resumed_epoch = counters.current_epoch
    all_epochs = fit_loop["epoch_progress"].get("total", epochs)
    counters.further_epochs = {
        name: all_epochs[stage] - epochs[stage]
        for name, stage in zip(_EPOCH_COUNTERS, _STAGES, strict=True)
        if stage in all_epochs
    }
    if release.resume_restarts_curves:
        counters.accumulated_steps = 0
        add_to_summary("quirk", "After the resume, the logger's steps counted from 0 again.")
    counters.total_batch_idx = batches["total"]["ready"]
    counters.batches_done = batches["current"]["completed"]
    counters.batch_idx, trainer.is_last_batch = counters.batches_done - 1, batches["is_last_batch"]
    counters.resumed_batches = counters.batches_done if restarts else None
    loaders = fit_loop.get(_VALIDATION, {}).get("current", {})
    validated = loaders.get("completed", 1)
    counters.resumed_validated_loaders = validated if restarts else 0
    counters.owes_validation = restarts and not validated
    if restarts and loaders.get("ready", 0) > validated:
        counters.owes_validation = True
        warn_difference(
            f"The checkpoint was saved in the middle of a validation. Lightning {release.version} then validated on "
            "only as many batches as had been left. This run validates on all batches, so that validation's metrics "
            "may differ."
        )
    if counters.resumed_batches and not trainer.is_last_batch:
        add_to_summary(
            "quirk",
            f"The fit resumed within epoch {counters.current_epoch}, and the loader began again at its first batch.",
        )
