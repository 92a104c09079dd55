"""The progress trackers of the loops, from 1.4 on. [v1_loop_progress]"""

from __future__ import annotations

from typing import Any

from compat.errors import user_error
from compat.legacy.trainer.views.view import View, of_trainer, part


def _epoch_count(counter: str) -> Any:
    """The loop goes by `current`, and `total` is ahead of that by a margin. A write to one leaves the other alone."""

    def read(view: _Epochs) -> int:
        counters = view._trainer._counters
        return getattr(counters, counter) + (counters.further_epochs.get(counter, 0) if view._is_total else 0)

    def write(view: _Epochs, count: int) -> None:
        counters, rise = view._trainer._counters, count - read(view)
        margin = counters.further_epochs.get(counter, 0) + (rise if view._is_total else -rise)
        counters.further_epochs = {**counters.further_epochs, counter: margin}
        if not view._is_total:
            setattr(counters, counter, count)

    return property(read, write)


class _Epochs(View):
    _is_total = False
    ready = started = _epoch_count("epochs_started")
    processed = _epoch_count("epochs_done")
    completed = _epoch_count("current_epoch")

    def reset(self) -> None:
        self.started = self.processed = self.completed = 0


class _AllEpochs(_Epochs):
    _is_total = True


class EpochProgress(View):
    current = part(_Epochs)
    total = part(_AllEpochs)

    def reset(self) -> None:
        self.current.reset()
        self.total.reset()


class _Batches(View):
    """Counts the current epoch's batches. A batch is ready, started, processed and completed, in that order."""

    @property
    def completed(self) -> int:
        trainer, counters = self._trainer, self._trainer._counters
        has_begun = counters.is_in_batch or counters.batches_done or counters.resumed_batches is not None
        if trainer._release.epoch_start_sees_last_batches and counters.total_batch_idx and not has_begun:
            return counters.batch_idx + 1
        return counters.batches_done

    @property
    def ready(self) -> int:
        return self.completed + self._is_open()

    @property
    def started(self) -> int:
        return self.completed + (self._is_open() and not self._hook().endswith("batch_start"))

    @property
    def processed(self) -> int:
        return self.completed + (self._is_open() and self._hook().endswith("batch_end"))

    def _is_open(self) -> bool:
        counters = self._trainer._counters
        return counters.is_in_batch and counters.batch_idx == counters.batches_done

    def _hook(self) -> str:
        run = self._trainer._active_run
        return "" if run is None else run.self_log.hook


class _AllBatches(_Batches):
    @property
    def completed(self) -> int:
        counters = self._trainer._counters
        return counters.total_batch_idx + counters.is_in_batch - self._is_open()


class BatchProgress(View):
    current = part(_Batches)
    total = part(_AllBatches)
    is_last_batch = of_trainer("is_last_batch", writable=True)


class _Steps(View):
    """From 1.6 `global_step` is read from one of these, and so scripts set it here."""

    _is_automatic = True

    @property
    def completed(self) -> int:
        return getattr(self._trainer._counters, self._counter())

    @completed.setter
    def completed(self, count: int) -> None:
        setattr(self._trainer._counters, self._counter(), count)

    def _counter(self) -> str:
        if self._trainer._release.step_counts != "optimizer_steps":
            raise user_error(
                AttributeError(f"trainer.{self._path} is not supported before 1.6. Use trainer.global_step.")
            )
        is_current = (self._trainer.automatic_optimization is not False) == self._is_automatic
        return "global_step" if is_current else "steps_in_other_mode"


class _ManualSteps(_Steps):
    _is_automatic = False


class _StepProgress(View):
    total = part(_Steps)

    def increment_ready(self) -> None:
        """Only completed steps are counted."""

    def increment_completed(self) -> None:
        self.total.completed += 1

    def reset(self) -> None:
        self.total.completed = 0


class ManualStepProgress(_StepProgress):
    total = part(_ManualSteps)


class _OptimizerProgress(View):
    step = part(_StepProgress)


class OptimizationProgress(View):
    optimizer = part(_OptimizerProgress)

    @property
    def optimizer_steps(self) -> int:
        return self.optimizer.step.total.completed

    def reset(self) -> None:
        self.optimizer.step.reset()
