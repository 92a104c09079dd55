"""Watching one call of a Trainer: a fit, a test or a validation."""

from __future__ import annotations

import importlib
import os
import platform
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import torch

from ...drift.patching import Changes
from . import fingerprints, sparing, trainers
from .intercept import intercept, intercept_bound, intercept_hook
from .masks import steady_dropout
from .seeding import reseed, seeded, steady_loaders
from .tally import Tally

if TYPE_CHECKING:
    from .recorder import Recorder

_NOT_METRICS = ("epoch", "step", "global_step", "hp_metric")
_DATA_HOOKS = ("prepare_data", "setup", "train_dataloader", "tng_dataloader", "val_dataloader", "test_dataloader")


@dataclass
class _Evaluation:
    stage: str
    weights: list[float]
    batches: int = 0
    data: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0])
    tally: Tally = field(default_factory=Tally)


class Session:
    """A step is a training batch, however many optimizers, splits or closures call `training_step` for it."""

    def __init__(
        self, recorder: Recorder, changes: Changes, trainer: trainers.AnyTrainer, module: Any, *, trains: bool
    ) -> None:
        self._recorder, self._changes, self._trainer, self._module = recorder, changes, trainer, module
        self._trains = trains
        self._steps_before = recorder.steps
        self._place: tuple[int, int] | None = None  # the epoch and batch of the latest step
        self._step: dict[str, Any] | None = None
        self._evaluation: _Evaluation | None = None
        self._epoch_tally = Tally()
        self._optimizers: list[Any] = []
        self._best: Any = None
        self._kept: list[str] = []
        self._is_in_step = self._is_in_backward = self._is_described = self._is_counter_used = False

    def watch(self, data_sources: list[Any]) -> None:
        changes, module = self._changes, self._module
        trainers.keep_in_process(changes, self._trainer, self._recorder.refuse)
        self._require_empty(trainers.remote_log_folders(self._trainer))
        steady_loaders(changes, self._current_pass)
        steady_dropout(changes)
        for source in data_sources:
            for name in _DATA_HOOKS:
                intercept_hook(changes, source, name, partial(self._data_hook, name))
        intercept_hook(changes, module, "configure_optimizers", self._configure_optimizers)
        intercept_hook(changes, module, "training_step", self._training_step)
        if getattr(self._trainer, "truncated_bptt_steps", None):
            intercept(changes, type(module), "tbptt_split_batch", self._split_batch)
        for stage in "validation", "test":
            intercept_hook(changes, module, f"{stage}_step", partial(self._evaluation_step, stage))
        intercept(changes, torch.autograd, "backward", self._backward)
        trainers.watch_logging(changes, self._trainer, self._logged)
        trainers.watch_step_metrics(changes, self._trainer, self._step_logged)
        trainers.watch_global_step(changes, self._trainer, self._counter_was_used)

    def finish(self, returned: Any) -> None:
        self._close_step()
        self._close_evaluation()
        self._close_epoch()
        if self._place is not None:
            self._note_checkpoints()
            self._write("trained", weights=fingerprints.whole_sketch(fingerprints.weights_of(self._module)))
        elif not self._is_described and trainers.process_count(self._trainer) > 1:
            self._recorder.missed_processes = True
        if not self._trains and isinstance(returned, (list, dict)):
            for result in returned if isinstance(returned, list) else [returned]:
                self._write("results", values=_metrics_in(result))

    def _write(self, event: str, **fields: Any) -> None:
        self._recorder.writer.write(event, **fields)

    def _require_empty(self, remote_folders: list[str]) -> None:
        """A change to a remote store could not be undone."""
        for url in set(remote_folders) - self._recorder.remote_folders:
            filesystem, folder = importlib.import_module("fsspec.core").url_to_fs(url)
            if filesystem.find(folder):
                self._recorder.refuse(
                    f"the Trainer writes to the remote folder {folder}, whose files a recording could not put back. "
                    "Point it at a local folder or an empty one."
                )
            self._recorder.remote_folders.add(url)

    def _describe(self) -> None:
        """Only at the first batch, when a checkpoint or `setup` has given the module its weights."""
        if self._is_described:
            return
        if self._trains:
            self._require_empty(trainers.remote_checkpoint_folders(self._trainer))
        self._is_described = self._recorder.saw_batches = True
        weights = fingerprints.weights_of(self._module)
        self._write(
            "start",
            stack=f"{trainers.describe(self._trainer)}, torch {torch.__version__}, Python {platform.python_version()}",
            processes=trainers.process_count(self._trainer),
            epsilon=max((torch.finfo(each.dtype).eps for each in weights if each.is_floating_point()), default=0.0),
            weights=fingerprints.whole_sketch(weights) if self._trains else None,
        )
        _, self._best, self._kept = trainers.checkpoint_state(self._trainer)

    # Random draws

    def _current_pass(self) -> object:
        # Trainers disagree on what the epoch is once a fit has ended.
        return (self._steps_before, trainers.epoch_of(self._trainer)) if self._trains else None

    def _data_hook(self, name: str, hook: Any, /, *args: Any, **kwargs: Any) -> Any:
        name = name.replace("tng", "train")
        # A port often moves code from `prepare_data` to `setup`, so those two share a seed.
        seed = seeded(name if "loader" in name else "data", self._recorder.steps if "train" in name else None)
        with seed, sparing.preparing_data():
            return hook(*args, **kwargs)

    # Training

    def _configure_optimizers(self, hook: Any) -> Any:
        configured = hook()
        self._watch_optimizers(configured)
        return configured

    def _watch_optimizers(self, configured: Any) -> None:
        for optimizer in trainers.optimizers_in(configured):
            if not any(optimizer is known for known in self._optimizers):
                self._optimizers.append(optimizer)
                intercept_bound(self._changes, optimizer, "step", partial(self._update, optimizer))

    def _update(self, optimizer: Any, step: Any, /, *args: Any, **kwargs: Any) -> Any:
        answer = step(*args, **kwargs)  # first, as its closure may be what begins the step, or sets the rate
        if self._step is not None:
            self._step["rates"].append([float(group.get("lr") or 0) for group in optimizer.param_groups])
        return answer

    def _backward(self, backward: Any, /, tensors: Any, *args: Any, **kwargs: Any) -> Any:
        if self._is_in_backward or self._step is None:  # activation checkpointing calls it again from inside
            return backward(tensors, *args, **kwargs)
        for each in tensors if isinstance(tensors, (list, tuple)) else [tensors]:
            for loss in fingerprints.scalars_in(each).values():
                if self._step["losses"][-1:] != [loss]:  # the old releases ran LBFGS's first closure twice
                    self._step["losses"].append(loss)
        self._is_in_backward = True
        try:
            return backward(tensors, *args, **kwargs)
        finally:
            self._is_in_backward = False

    def _split_batch(self, split: Any, module: Any, batch: Any, *args: Any, **kwargs: Any) -> Any:
        self._open_step(batch)
        return split(module, batch, *args, **kwargs)

    def _training_step(self, hook: Any, /, *args: Any, **kwargs: Any) -> Any:
        if self._is_in_step or not self._trains:
            return hook(*args, **kwargs)
        batch = args[0] if args else kwargs.get("batch")
        self._open_step(batch)
        output = self._run_step(hook, args, kwargs)
        self._epoch_tally.add(batch, output)
        return output

    def _run_step(self, hook: Any, args: Any, kwargs: Any) -> Any:
        self._is_in_step = True  # one step method often calls another
        try:
            return hook(*args, **kwargs)
        finally:
            self._is_in_step = False

    def _open_step(self, batch: Any) -> None:
        trainer = self._trainer
        place = trainers.epoch_of(trainer), trainers.batch_index(trainer)
        if place == self._place:
            return
        self._describe()
        self._close_step()
        self._close_evaluation()
        if self._place is not None:
            self._note_checkpoints()
            if place[0] != self._place[0]:
                self._close_epoch()
        self._recorder.count_step()
        self._place = place
        self._watch_optimizers(trainer.optimizers)
        self._step = {
            "step": self._recorder.steps,
            "epoch": place[0],
            "batch": place[1],
            "global_step": int(trainer.global_step),
            "schedulers": trainers.scheduler_counts(trainer),
            "data": fingerprints.batch_sketch(batch),
            "losses": [],
            "rates": [],
        }
        reseed("step", self._recorder.steps)

    def _counter_was_used(self) -> None:
        self._is_counter_used = True

    def _close_step(self) -> None:
        step, self._step = self._step, None
        if step is not None:
            self._write("step", **step, weights=self._weights())
            if self._is_counter_used and not self._recorder.uses_global_step:
                self._recorder.uses_global_step = True
                self._write("global_step_used")

    def _weights(self) -> list[float]:
        return fingerprints.sampled_sketch(fingerprints.weights_of(self._module))

    def _close_epoch(self) -> None:
        tally, self._epoch_tally = self._epoch_tally, Tally()
        self._write_means(tally)

    def _write_means(self, tally: Tally) -> None:
        if tally.is_uneven:
            self._write("uneven", after=self._recorder.steps, means=tally.means())

    # Evaluation

    def _evaluation_step(self, stage: str, hook: Any, /, *args: Any, **kwargs: Any) -> Any:
        if self._is_in_step:
            return hook(*args, **kwargs)
        if (self._trains and self._place is None) or trainers.is_sanity_checking(self._trainer):
            with seeded("sanity"):
                return self._run_step(hook, args, kwargs)
        self._describe()
        self._close_step()
        if self._evaluation is None or self._evaluation.stage != stage:
            self._close_evaluation()
            self._evaluation = _Evaluation(stage, self._weights())
        evaluation, batch = self._evaluation, args[0] if args else kwargs.get("batch")
        evaluation.batches += 1
        for _, *sketch in fingerprints.batch_sketch(batch):
            evaluation.data = [total + value for total, value in zip(evaluation.data, sketch)]
        with seeded(stage, self._recorder.steps, evaluation.batches):
            output = self._run_step(hook, args, kwargs)
        evaluation.tally.add(batch, output)
        return output

    def _close_evaluation(self) -> None:
        done, self._evaluation = self._evaluation, None
        if done is not None:
            self._write("evaluation", stage=done.stage, batches=done.batches, data=done.data, weights=done.weights)
            self._write_means(done.tally)

    # Metrics and checkpoints

    def _step_logged(self, metrics: Any) -> None:
        if self._step is not None:
            self._step.setdefault("metrics", {}).update(_metrics_in(metrics))

    def _logged(self, metrics: Any) -> None:
        values = _metrics_in(metrics)
        if values and not trainers.is_sanity_checking(self._trainer):
            origin = {"by_monitor": True} if trainers.is_monitor_logging() else {}
            self._write("logged", after=self._recorder.steps, values=values, **origin)

    def _note_checkpoints(self) -> None:
        monitor, best, kept = trainers.checkpoint_state(self._trainer)
        is_new_best = best is not None and repr(best) != repr(self._best)  # by repr, as the score may be NaN
        if is_new_best or kept != self._kept:
            names = [os.path.basename(path) for path in kept]
            ranking = {"score": best and best[1], "mode": trainers.checkpoint_mode(self._trainer)}
            self._write("checkpoints", monitor=monitor and str(monitor), new_best=is_new_best, kept=names, **ranking)
        self._best, self._kept = best, kept


def _metrics_in(metrics: Any) -> dict[str, float]:
    return {name: value for name, value in fingerprints.scalars_in(metrics).items() if name not in _NOT_METRICS}
