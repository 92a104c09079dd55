"""Finding the largest batch size that fits in memory."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from lightning.fabric.utilities.data import sized_len

from compat.errors import MisconfigurationException, refusal
from compat.legacy.tuning.settings import Setting, find_setting
from compat.legacy.tuning.trial import advance, attach, is_skipped, start_over, trial
from compat.legacy.utilities.distributed import rank_zero_info
from compat.legacy.utilities.memory import garbage_collection_cuda, is_oom_error
from compat.legacy.utilities.parsing import has_setting
from compat.releases import active_release
from compat.releases.tuning_habits import tuning_habits
from compat.rules import notify

__all__ = ["scale_batch_size"]


def scale_batch_size(
    trainer: Any,
    model: Any,
    mode: str = "power",
    steps_per_trial: int = 3,
    init_val: int = 2,
    max_trials: int = 25,
    batch_arg_name: str = "batch_size",
    **fit_kwargs: Any,
) -> int | None:
    """Set the model's `batch_arg_name` to the largest size found, and return it.

    "power" doubles the size until memory runs out. "binsearch" then narrows the gap down to one sample.
    """
    if mode not in ("power", "binsearch"):
        raise refusal(ValueError(f"The batch size is scaled by 'power' or 'binsearch', not by {mode!r}."))
    if min(steps_per_trial, init_val) < 1:
        raise refusal(ValueError("steps_per_trial and init_val must each be at least 1."))
    if is_skipped(trainer, "Scaling the batch size"):
        return None
    fit = attach(trainer, model, **fit_kwargs)
    if hasattr(vars(model).get("train_dataloader"), "dataloader"):  # the Trainer's stand-in for the method
        raise MisconfigurationException(
            "The batch size of a loader that was passed in cannot be scaled. Build the loader in the module's or "
            "the data module's train_dataloader."
        )
    setting = _setting(model, batch_arg_name)
    if tuning_habits(active_release()).later_trials_trained_nothing:
        notify("This release tried its first batch size alone, and took each later one to fit. Here each is tried.")
    size = setting.value
    try:
        with trial(trainer, model, steps_per_trial, weights_summary=None, limit_train_batches=1.0):
            search = _Search(trainer, fit, setting)
            size = search.double(init_val, max_trials) if mode == "power" else search.bisect(init_val, max_trials)
    finally:
        setting.write(size)  # after an error, the size that it had
        garbage_collection_cuda()
    advance(trainer, tuning_habits(active_release()).scaling_advances)
    rank_zero_info(f"Scaling has set {batch_arg_name} to {size}.")
    return size


def _setting(model: Any, name: str) -> Setting:
    setting = find_setting(model, [name])
    if setting is None:
        raise MisconfigurationException(
            f"Scaling the batch size sets `{name}`, which neither the module, its hparams nor the data module has. "
            "Add it, and build the training loader with it."
        )
    if hasattr(model, name) and has_setting(getattr(model, "hparams", None), name):
        notify(f"Both the module and its hparams have `{name}`, and scaling sets only one of them. Keep only one.")
    return setting


class _Search:
    def __init__(self, trainer: Any, fit: Callable[[], Any], setting: Setting) -> None:
        self._trainer, self._fit, self._setting = trainer, fit, setting
        self._habits = tuning_habits(active_release())

    def double(self, size: int, max_trials: int) -> int:
        """When the trials run out, the answer is the next size, which has not been tried."""
        for _ in range(max_trials):
            if not self._fits(size):
                return size // 2
            tried, size = size, self._within_dataset(size * 2)
            if size == tried:
                break
        return size

    def bisect(self, size: int, max_trials: int) -> int:
        """Only the sizes that fit count as trials."""
        largest_fitting, successes = 0, 0
        smallest_failing: int | None = None
        while size > largest_fitting and successes <= max_trials:
            if self._fits(size):
                largest_fitting, successes = size, successes + 1
            elif largest_fitting and self._habits.keeps_loader_that_failed:
                break
            else:
                smallest_failing = size
            if smallest_failing is None:
                size = self._within_dataset(size * 2)
            else:
                size = (largest_fitting + smallest_failing) // 2
        return largest_fitting

    def _fits(self, size: int) -> bool:
        garbage_collection_cuda()
        self._setting.write(size)
        start_over(self._trainer)
        try:
            self._fit()
        except RuntimeError as error:
            if size == 1 or not is_oom_error(error):
                raise
            rank_zero_info(f"Batch size {size} runs out of memory.")
            return False
        rank_zero_info(f"Batch size {size} fits.")
        return True

    def _within_dataset(self, size: int) -> int:
        samples = sized_len(getattr(self._trainer.train_dataloader, "dataset", None))
        if samples is None or not self._habits.batch_size_stops_at_dataset:
            return size
        # A sampler that repeats samples can give more batches than that, and then the releases went on.
        return size if size <= (sized_len(self._trainer.train_dataloader) or size) else min(size, samples)
