"""`trainer.train_loop`, which from 1.4 is `trainer.fit_loop` with its inner loops."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from compat.diagnostics import warn_user
from compat.errors import MisconfigurationException, user_error
from compat.legacy.callbacks.prediction_writer import known_indices
from compat.legacy.trainer.views import methods, progress
from compat.legacy.trainer.views.view import View, of_trainer, part
from compat.legacy.unserved import LOOP_IS_REPLACED
from compat.loop.data import loading

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer


def _counter(name: str, way_in: str) -> Any:
    """`way_in` is where a script sets the count, in the releases whose loop does not hold it."""

    def write(view: View, count: int) -> None:
        release = view._trainer._release
        if release.loops_hold_counters:
            setattr(view._trainer, name, count)
        else:
            warn_user(
                f"Setting trainer.{view._path}.{name} has no effect, as in Lightning {release.version}. Set "
                f"trainer.fit_loop.{way_in} instead."
            )

    return property(lambda view: getattr(view._trainer, name), write)


class _Loop(View):
    """The limits and the counters, which moved from loop to loop between releases. Here each loop has all."""

    max_epochs, min_epochs = of_trainer("max_epochs", writable=True), of_trainer("min_epochs", writable=True)
    max_steps, min_steps = of_trainer("max_steps", writable=True), of_trainer("min_steps", writable=True)
    batch_idx, split_idx = of_trainer("batch_idx", writable=True), of_trainer("split_idx")
    is_last_batch = of_trainer("is_last_batch", writable=True)
    running_loss, _skip_backward = of_trainer("running_loss"), of_trainer("skips_backward", writable=True)
    current_epoch = _counter("current_epoch", "epoch_progress.current.completed and .processed")
    global_step = _counter(
        "global_step", "epoch_loop.batch_loop.optimizer_loop.optim_progress.optimizer.step.total.completed"
    )

    @property
    def total_batch_idx(self) -> int:
        counters = self._trainer._counters
        names_last_batch = self._trainer._release.total_batch_idx_stays_between_batches and not counters.is_in_batch
        return counters.total_batch_idx - names_last_batch

    @total_batch_idx.setter
    def total_batch_idx(self, index: int) -> None:
        self._trainer.total_batch_idx = index

    def _accumulated_batches_reached(self) -> bool:
        return (self.batch_idx + 1) % self._trainer.accumulate_grad_batches == 0

    def _num_training_batches_reached(self, is_last_batch: bool = False) -> bool:
        return self.batch_idx + 1 == self._trainer.num_training_batches or is_last_batch

    def _num_ready_batches_reached(self) -> bool:
        return self._num_training_batches_reached(self.is_last_batch)

    def should_accumulate(self) -> bool:
        return not (self._accumulated_batches_reached() or self._num_training_batches_reached())

    def _should_accumulate(self) -> bool:
        return not (self._accumulated_batches_reached() or self._num_ready_batches_reached())


class TrainLoop(_Loop):
    automatic_optimization = of_trainer("automatic_optimization", writable=True)


class _OptimizerLoop(View):
    optim_progress = part(progress.OptimizationProgress)


class _ManualLoop(View):
    optim_step_progress = part(progress.ManualStepProgress)


class _BatchLoop(_Loop):
    optimizer_loop = part(_OptimizerLoop)
    manual_loop = part(_ManualLoop)


class _ValidationLoop(View):
    def run(self) -> list[Any]:
        return methods.evaluate(self._trainer, "validation")


class _EpochLoop(_Loop):
    batch_loop = part(_BatchLoop)
    val_loop = part(_ValidationLoop)
    batch_progress = part(progress.BatchProgress)
    _batches_that_stepped = of_trainer("_counters.accumulated_steps", writable=True)

    def _should_check_val_epoch(self) -> bool:
        run = self._trainer._active_run
        return run is not None and run.validates and loading.is_validation_epoch(run)


class FitLoop(_Loop):
    epoch_loop = part(_EpochLoop)
    epoch_progress = part(progress.EpochProgress)

    @property
    def restarting(self) -> bool:
        """True from a resume in the middle of an epoch until that epoch ends."""
        return self._trainer._counters.resumed_batches is not None

    @restarting.setter
    def restarting(self, restarts: bool) -> None:
        if restarts != self.restarting:
            raise MisconfigurationException(f"trainer.{self._path}.restarting cannot be changed. {LOOP_IS_REPLACED}")


class _PredictionEpochLoop(View):
    @property
    def current_batch_indices(self) -> list[int]:
        loaders = known_indices(self._trainer)
        return loaders[-1][-1] if loaders and loaders[-1] else []


class PredictionLoop(View):
    epoch_loop = part(_PredictionEpochLoop)

    @property
    def predictions(self) -> list[list[Any]]:
        """The predictions so far, by loader and batch, while `predict` runs."""
        return [] if (run := self._trainer._active_run) is None else run.kept_predictions

    @property
    def epoch_batch_indices(self) -> list[list[list[int]]]:
        return known_indices(self._trainer) or []

    @property
    def return_predictions(self) -> bool:
        return (run := self._trainer._active_run) is not None and run.returns_predictions


def loop_property(name: str, kind: type[View] | None = None) -> property:
    """No loop can be replaced, and one without a `kind` of view cannot be seen either."""

    def read(trainer: Trainer) -> View:
        if kind is None:
            raise user_error(AttributeError(f"trainer.{name} is not supported. {LOOP_IS_REPLACED}"))
        return kind(trainer, name)

    def refuse_write(trainer: Trainer, loop: Any) -> None:
        raise MisconfigurationException(f"trainer.{name} cannot be set. {LOOP_IS_REPLACED}")

    return property(read, refuse_write)
