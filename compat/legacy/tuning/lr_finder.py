"""The learning-rate finder: a short fit in which the rate rises, and the loss is recorded at each step."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler
from tqdm.auto import tqdm

from compat.diagnostics import warn_difference, warn_user
from compat.diagnostics.console import is_piped
from compat.errors import MisconfigurationException, user_error
from compat.legacy.callbacks.base import Callback
from compat.legacy.tuning.settings import find_setting
from compat.legacy.tuning.trial import attach, is_skipped, trial
from compat.legacy.utilities.distributed import rank_zero_info
from compat.loop.optimization.optimizers import configure
from compat.releases import active_release

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer

__all__ = ["LRFinder", "lr_find"]

_SMOOTHING = 0.98


class LRFinder:
    """What a sweep found. `results["lr"]` holds its rates, and `results["loss"]` the smoothed loss at each."""

    def __init__(self, mode: str, lr_min: float, lr_max: float, num_training: int) -> None:
        if mode not in ("linear", "exponential"):
            raise user_error(AssertionError(f"lr_find's mode is 'linear' or 'exponential', not {mode!r}."))
        if num_training < 1:
            raise user_error(ValueError(f"lr_find needs at least one step, but num_training is {num_training}."))
        if mode == "exponential" and min(lr_min, lr_max) <= 0:
            raise user_error(ValueError("An exponential sweep needs min_lr and max_lr above 0. Or use mode='linear'."))
        self.mode = mode
        self.lr_min = lr_min
        self.lr_max = lr_max
        self.num_training = num_training
        self.results: dict[str, list[float]] = {"lr": [], "loss": []}
        self._optimal_idx: int | None = None
        self._total_batch_idx = 0
        self._release = active_release()

    def rate_at(self, step: int) -> float:
        share = (step + 1) / self.num_training if step else 0  # every release skipped the second rate
        if self.mode == "linear":
            return self.lr_min + share * (self.lr_max - self.lr_min)
        return self.lr_min * (self.lr_max / self.lr_min) ** share

    def suggestion(self, skip_begin: int | None = None, skip_end: int | None = None) -> float | None:
        """The rate at which the loss fell fastest. By default the first 10 points and the last are left out."""
        usual_begin, usual_end = self._release.suggestion_skips
        begin = usual_begin if skip_begin is None else skip_begin
        end = usual_end if skip_end is None else skip_end
        losses = np.array(self.results["loss"][begin : -end or None], dtype=float)
        if self._release.suggestion_drops_non_finite:
            losses = losses[np.isfinite(losses)]
        if len(losses) < 2:
            self._optimal_idx = None
            warn_user(
                f"The sweep's {len(self.results['loss'])} points are too few to suggest a learning rate. Allow it "
                "more steps (num_training, max_epochs), or start it lower (min_lr)."
            )
            return None
        self._optimal_idx = begin + int(np.gradient(losses).argmin())
        return self.results["lr"][self._optimal_idx]

    def plot(self, suggest: bool = False, show: bool = False) -> Any:
        """A matplotlib figure of the loss against the rate. `suggest` marks the suggestion."""
        try:
            from matplotlib import pyplot
        except ImportError:
            raise user_error(ImportError("Plotting needs matplotlib: pip install matplotlib")) from None
        rates, losses = self.results["lr"], self.results["loss"]
        figure, axes = pyplot.subplots()
        axes.set(xlabel="Learning rate", ylabel="Loss", xscale="linear" if self.mode == "linear" else "log")
        axes.plot(rates, losses)
        if suggest and (rate := self.suggestion()) is not None:
            axes.plot(rate, losses[self._optimal_idx or 0], "ro", markersize=10)
        if show:
            pyplot.show()
        return figure


def lr_find(
    trainer: Trainer,
    model: Any,
    train_dataloader: Any = None,
    val_dataloaders: Any = None,
    min_lr: float = 1e-8,
    max_lr: float = 1,
    num_training: int = 100,
    mode: str = "exponential",
    early_stop_threshold: float | None = 4.0,
    datamodule: Any = None,
    num_accumulation_steps: int | None = None,
    update_attr: bool = False,
) -> LRFinder | None:
    """Train for `num_training` steps at rising rates, then put the model and the trainer back as they were.

    The sweep ends early at `max_epochs`, or when the loss is `early_stop_threshold` times its best.
    `update_attr` gives the model the suggested rate.
    """
    if num_accumulation_steps not in (None, 1):
        warn_user(
            "num_accumulation_steps has no effect, as in the original Lightning. lr_find follows the Trainer's "
            "accumulate_grad_batches."
        )
    if is_skipped(trainer, "The learning-rate sweep"):
        return None
    finder = LRFinder(mode, min_lr, max_lr, num_training)
    fit = attach(trainer, model, train_dataloader, val_dataloaders, datamodule)
    first_step = _step_from_tuning(trainer, finder)
    is_hidden = not trainer.progress_bar_callback or is_piped(sys.stderr)
    with (
        tqdm(desc="Finding best initial lr", total=num_training, disable=is_hidden) as bar,
        trial(trainer, model, num_training, callbacks=[_Recorder(finder, early_stop_threshold, bar.update)]),
    ):
        vars(model)["configure_optimizers"] = _sweeping(model.configure_optimizers, finder)
        trainer._counters.move_to_step(first_step, 0)
        fit()
        if trainer.global_step != num_training:
            after = f" after {trainer.global_step} steps" * finder._release.sweep_tells_its_steps
            rank_zero_info(f"LR finder stopped early{after} due to diverging loss.")
        finder._total_batch_idx = trainer.total_batch_idx
    trainer._tuning.advance(trainer._counters, finder._release.sweep_advances)
    if finder._release.sweep_outlasts_tuning:
        own = model.configure_optimizers
        vars(model)["configure_optimizers"] = _LeftoverSweep(trainer, model, own, _sweeping(own, finder))
    if update_attr:
        _set_rate(trainer, model, finder.suggestion())
    return finder


def _step_from_tuning(trainer: Trainer, finder: LRFinder) -> int:
    """What an earlier search added to `global_step` counts towards the sweep's limits and its smoothing."""
    if trainer.total_batch_idx or not trainer.global_step:
        return 0
    if finder._release.sweep_counts_first_loss or trainer.global_step > 1:
        warn_difference(
            f"After another search, lr_find of Lightning {active_release().version} ended at its first step, and "
            "found no learning rate. In this run it takes all its steps."
        )
        return 0
    return trainer.global_step


@dataclass
class _LeftoverSweep:
    """Some releases never took the sweep out of the Trainer."""

    trainer: Trainer
    model: Any
    own: Callable[[], Any]
    sweeping: Callable[[], Any]

    def __call__(self) -> Any:
        if self.model.trainer is not self.trainer or self.trainer.tuner.is_running:
            return self.own()
        warn_user(
            f"After lr_find, Lightning {active_release().version} sweeps the learning rate in the real fit too, and "
            "so does this run. The rate that was found and your schedulers are not used. Fit with a new Trainer.",
            RuntimeWarning,
        )
        return self.sweeping()

    def __reduce__(self) -> Any:
        return partial, (type(self.model).configure_optimizers, self.model)


def _set_rate(trainer: Trainer, model: Any, rate: float | None) -> None:
    names = [trainer.auto_lr_find] if isinstance(trainer.auto_lr_find, str) else ["lr", "learning_rate"]
    setting = find_setting(model, names)  # only now, as `setup` may have made it
    if setting is None:
        raise MisconfigurationException(
            f"auto_lr_find sets {' or '.join(f'`{name}`' for name in names)}, which neither the module nor its "
            "hparams has. Add it, or give auto_lr_find the name that the module uses."
        )
    if rate is None:
        warn_user(f"auto_lr_find found no learning rate, so the rate stays {setting.value}.")
    else:
        setting.write(rate)
        rank_zero_info(f"Learning rate set to {rate}")


def _sweeping(configure_optimizers: Callable[[], Any], finder: LRFinder) -> Callable[[], Any]:
    """`configure_optimizers`, with the sweep in place of its schedulers."""

    def configure_sweep() -> Any:
        optimizers, _, _ = configure(SimpleNamespace(configure_optimizers=configure_optimizers), active_release())
        if len(optimizers) != 1:
            raise MisconfigurationException(
                f"lr_find sweeps one optimizer, but configure_optimizers returned {len(optimizers)}. "
                "Choose the rates by hand."
            )
        return optimizers, [{"scheduler": _Sweep(optimizers[0], finder), "interval": "step"}]

    return configure_sweep


class _Sweep(LRScheduler):
    def __init__(self, optimizer: Optimizer, finder: LRFinder) -> None:
        self._rate_at = finder.rate_at
        for group in optimizer.param_groups:
            group.update(lr=finder.lr_min, initial_lr=finder.lr_min)
        super().__init__(optimizer)

    def get_lr(self) -> list[Any]:
        return [self._rate_at(self.last_epoch)] * len(self.optimizer.param_groups)


class _Recorder(Callback):
    """Adds a point to the results after each optimizer step, and ends the sweep when the loss has run away."""

    def __init__(self, finder: LRFinder, threshold: float | None, on_point: Callable[[], Any]) -> None:
        self._results, self._release = finder.results, finder._release
        self._threshold = threshold
        self._on_point = on_point
        self._average = self._rate = 0.0
        self._best: float | None = None

    def on_train_batch_start(self, trainer: Trainer, *_: Any) -> None:
        self._rate = _rate_of(trainer)

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        if self._release.sweep_pairs_loss_with_its_rate:
            self._record(trainer, self._rate)

    def on_batch_end(self, trainer: Trainer, pl_module: Any) -> None:
        if not self._release.sweep_pairs_loss_with_its_rate:
            self._record(trainer, _rate_of(trainer))

    def _record(self, trainer: Trainer, rate: float) -> None:
        latest = trainer._metric_store.running_loss.last()
        if (trainer.batch_idx + 1) % trainer.accumulate_grad_batches or latest is None:
            return
        self._average = _SMOOTHING * self._average + (1 - _SMOOTHING) * latest.item()
        loss = self._average / (1 - _SMOOTHING ** (trainer.global_step + 1))
        if self._threshold is not None and self._best is not None and loss > self._threshold * self._best:
            if self._release.sweep_ends_by == "should_stop":
                trainer.should_stop = True
            else:
                trainer.max_steps = trainer.global_step + self._release.sweep_limit_lead
        if trainer.global_step or self._release.sweep_counts_first_loss:
            self._best = loss if self._best is None else min(self._best, loss)
        self._results["lr"].append(rate)
        self._results["loss"].append(loss)
        self._on_point()


def _rate_of(trainer: Trainer) -> float:
    return trainer._schedulers[0]["scheduler"].get_lr()[0]
