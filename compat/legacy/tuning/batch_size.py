"""Finding the largest batch size that fits in memory."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from lightning.fabric.utilities.data import sized_len

from compat.diagnostics import warn_difference, warn_user
from compat.errors import MisconfigurationException, user_error
from compat.legacy.tuning.settings import Setting, find_setting
from compat.legacy.tuning.trial import attach, is_skipped, start_over, trial
from compat.legacy.utilities.distributed import rank_zero_info
from compat.legacy.utilities.memory import garbage_collection_cuda, is_oom_error
from compat.legacy.utilities.parsing import has_setting
from compat.releases import active_release

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer

__all__ = ["scale_batch_size"]

_SPLITS = {"fit": "train", "validate": "val", "test": "test", "predict": "predict"}


def scale_batch_size(
    trainer: Trainer,
    model: Any,
    mode: str = "power",
    steps_per_trial: int = 3,
    init_val: int = 2,
    max_trials: int = 25,
    batch_arg_name: str = "batch_size",
    method: str = "fit",
    dataloaders: Any = None,
    **fit_kwargs: Any,
) -> int | None:
    """Set the model's `batch_arg_name` to the largest size found, and return it.

    "power" doubles the size until memory runs out. "binsearch" then narrows the gap down to one sample.
    `method` names the Trainer's method whose batches are to fit.
    """
    if mode not in ("power", "binsearch"):
        raise user_error(ValueError(f"The batch size is scaled by 'power' or 'binsearch', not by {mode!r}."))
    if method not in _SPLITS:
        raise user_error(ValueError(f"method is {method!r}. Give one of {', '.join(_SPLITS)}."))
    if min(steps_per_trial, init_val) < 1:
        raise user_error(ValueError("steps_per_trial and init_val must each be at least 1."))
    if is_skipped(trainer, "Scaling the batch size"):
        return None
    fit, split = attach(trainer, model, **fit_kwargs), _SPLITS[method]
    limit = {f"limit_{split}_batches": 1.0 if method == "fit" else steps_per_trial}
    if method != "fit":
        fit = partial(getattr(trainer, method), model, **({} if method == "predict" else {"verbose": False}))
    is_given = hasattr(vars(model).get("train_dataloader"), "dataloader")  # the Trainer's stand-in for the method
    if is_given or dataloaders is not None:
        raise MisconfigurationException(
            "The batch size of a loader that was passed in cannot be scaled. Build the loader in the module's or "
            f"the data module's {split}_dataloader."
        )
    setting = _setting(model, batch_arg_name)
    size = setting.value
    try:
        with trial(trainer, model, steps_per_trial, weights_summary=None, **limit):
            search = _Search(trainer, fit, setting, split)
            size = search.double(init_val, max_trials) if mode == "power" else search.bisect(init_val, max_trials)
    finally:
        setting.write(size)  # after an error, the size that it had
        garbage_collection_cuda()
    trainer._tuning.advance(trainer._counters, active_release().scaling_advances)
    if size != init_val and active_release().fit_kept_first_batch_size:
        trainer._tuning.differences.append(
            f"After scaling the batch size, Lightning {active_release().version} went on with batches of {init_val}, "
            "whatever size it had found. This run trains with the size that was found."
        )
    rank_zero_info(f"Finished batch size finder, will continue with full run using batch size {size}")
    return size


def _setting(model: Any, name: str) -> Setting:
    setting = find_setting(model, [name])
    if setting is None:
        raise MisconfigurationException(
            f"Scaling the batch size sets `{name}`, which neither the module, its hparams nor the data module has. "
            "Add it, and build the training loader with it."
        )
    if hasattr(model, name) and has_setting(getattr(model, "hparams", None), name):
        warn_user(f"Both the module and its hparams have `{name}`, and scaling sets only one of them. Keep only one.")
    return setting


class _Search:
    def __init__(self, trainer: Trainer, fit: Callable[[], Any], setting: Setting, split: str) -> None:
        self._trainer, self._fit, self._setting, self._split = trainer, fit, setting, split
        self._release = active_release()
        self._has_fitted = False

    def double(self, size: int, max_trials: int) -> int:
        """When the trials run out, the answer is the next size, which has not been tried."""
        for _ in range(max_trials):
            if self._fits(size):
                tried, size = size, self._go_from(size, "succeeded", size * 2)
                if size == tried:
                    break
            else:
                size = self._go_from(size, "failed", size // 2)
                if self._has_fitted or not self._release.scaling_halves_until_one_fits:
                    break
        return size

    def bisect(self, size: int, max_trials: int) -> int:
        """Only the sizes that fit count as trials."""
        largest_fitting, successes = 0, 0
        smallest_failing: int | None = None
        while size > largest_fitting:
            is_doomed = self._release.scaling_keeps_failed_loader and self._has_fitted and smallest_failing is not None
            if is_doomed or not self._fits(size):
                smallest_failing = size
                size = self._go_from(size, "failed", (largest_fitting + size) // 2)
                continue
            largest_fitting, successes = size, successes + 1
            following = size * 2 if smallest_failing is None else (size + smallest_failing) // 2
            if successes <= max_trials and following > size:
                size = self._go_from(size, "succeeded", following)
        return largest_fitting

    def _go_from(self, size: int, outcome: str, following: int) -> int:
        rank_zero_info(f"Batch size {size} {outcome}, trying batch size {following}")
        return self._within_dataset(following)

    def _fits(self, size: int) -> bool:
        garbage_collection_cuda()
        self._setting.write(size)
        start_over(self._trainer)
        try:
            self._fit()
        except RuntimeError as error:
            if size == 1 or not is_oom_error(error):
                raise
            if self._has_fitted and self._release.scaling_tried_first_size_alone:
                warn_difference(
                    f"Lightning {active_release().version} tried its first batch size alone, and assumed that each "
                    f"larger one fitted in memory. This run tries each size, and {size} does not fit."
                )
            return False
        self._has_fitted = True
        return True

    def _within_dataset(self, size: int) -> int:
        trainer, is_training = self._trainer, self._split == "train"
        loaders = [trainer.train_dataloader] if is_training else getattr(trainer, f"{self._split}_dataloaders")
        loader = loaders[0] if loaders else None
        samples = sized_len(getattr(loader, "dataset", None))
        if samples is None or not self._release.batch_size_stops_at_dataset:
            return size
        # A sampler that repeats samples can give more batches than that, and then the releases went on.
        return size if size <= (sized_len(loader) or size) else min(size, samples)
