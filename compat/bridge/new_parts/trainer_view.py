"""The old Trainer as Lightning 2's callbacks expect to see it."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Real
from types import SimpleNamespace
from typing import Any

import torch
from lightning.pytorch.accelerators import CPUAccelerator, CUDAAccelerator
from lightning.pytorch.callbacks import ProgressBar
from lightning.pytorch.plugins import Precision
from lightning.pytorch.trainer.states import RunningStage, TrainerFn, TrainerState, TrainerStatus
from torch import Tensor

from compat.bridge.strategy import StrategyView
from compat.errors import user_error
from compat.loop.data.loading import evaluation_limits
from compat.loop.descriptors import forwarded
from compat.loop.state import LoopState


def as_tensors(metrics: Mapping[str, Any]) -> dict[str, Tensor]:
    """Lightning 2's callbacks take each metric for a tensor."""
    return {
        name: value if isinstance(value, Tensor) else torch.tensor(float(value), dtype=torch.float64)
        for name, value in metrics.items()
        if isinstance(value, (Tensor, Real))
    }


class _CallbackMetrics(dict[str, Tensor]):
    def __init__(self, source: dict[str, Any]) -> None:
        super().__init__(as_tensors(source))
        self._source = source

    def __deepcopy__(self, memo: Any) -> dict[str, Tensor]:
        return {name: value.detach().clone() for name, value in self.items()}

    def __setitem__(self, name: str, value: Tensor) -> None:
        self._source[name] = value
        super().__setitem__(name, value)

    def update(self, values: Any) -> None:  # type: ignore[override]
        self._source.update(values)
        super().update(values)


class _OldLogger:
    def __init__(self, logger: Any) -> None:
        self._logger = logger

    def __getattr__(self, name: str) -> Any:
        return getattr(self._logger, name)

    def after_save_checkpoint(self, callback: Any) -> None:
        pass


class TrainerView:
    """The old Trainer as Lightning 2's callbacks see it. Attributes that are not defined here pass through to it."""

    num_predict_batches = ()
    global_step = forwarded("optimizer_steps")

    def __init__(self, trainer: LoopState) -> None:
        # The old count lags behind at a batch's end and ignores further optimizers, so this one is kept beside it.
        vars(self).update(_old=trainer, optimizer_steps=0, _has_validated=False, _step_of_last_batch=None, _stage=None)

    def __getattr__(self, name: str) -> Any:
        if name == "_old" or not hasattr(self._old, name):
            raise user_error(
                AttributeError(
                    f"A Lightning 2 callback reads `trainer.{name}`, which the old loop does not have. "
                    "Give that callback to Lightning 2's Trainer, with compat.adapt(module)."
                )
            )
        return getattr(self._old, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self) or name == "global_step":
            super().__setattr__(name, value)
        else:
            setattr(self._old, name, value)

    @property
    def callback_metrics(self) -> dict[str, Tensor]:
        return _CallbackMetrics(self._old.callback_metrics)

    @property
    def callbacks(self) -> list[Any]:
        return [*self._old.callbacks, *self._old._callback_setup.modern.callbacks]

    @property
    def loggers(self) -> list[Any]:
        return [each if hasattr(each, "after_save_checkpoint") else _OldLogger(each) for each in self._old.loggers]

    @property
    def progress_bar_callback(self) -> Any:
        return next(iter(self._old._callback_setup.modern.of_kind(ProgressBar)), None)

    @property
    def max_steps(self) -> int:
        return -1 if self._old.max_steps is None else self._old.max_steps

    @property
    def ckpt_path(self) -> Any:
        return self._old.resume_from_checkpoint

    @property
    def num_val_batches(self) -> list[float]:
        return evaluation_limits(self._old, "val") if self._old.enable_validation else []

    @property
    def num_test_batches(self) -> list[float]:
        return evaluation_limits(self._old, "test")

    @property
    def state(self) -> TrainerState:
        stage = RunningStage.SANITY_CHECKING if self._old.running_sanity_check else self._stage
        return TrainerState(TrainerStatus.RUNNING, TrainerFn.TESTING if self._old.testing else TrainerFn.FITTING, stage)

    @property
    def training(self) -> bool:
        return self._stage == RunningStage.TRAINING

    @property
    def validating(self) -> bool:
        return self.state.stage == RunningStage.VALIDATING

    @property
    def strategy(self) -> StrategyView:
        return StrategyView(self._old)

    @property
    def accelerator(self) -> Any:
        return CUDAAccelerator() if self._old.on_gpu else CPUAccelerator()

    @property
    def precision_plugin(self) -> Precision:
        return Precision()

    @property
    def _logger_connector(self) -> Any:
        return SimpleNamespace(should_update_logs=self._old._active_run.row_is_due())

    @property
    def fit_loop(self) -> Any:
        old = self._old
        epoch_loop = SimpleNamespace(
            _batches_that_stepped=old.global_step,
            _should_check_val_epoch=lambda: (
                old.enable_validation and (old.current_epoch + 1) % old.check_val_every_n_epoch == 0
            ),
            batch_progress=SimpleNamespace(is_last_batch=old.batch_idx + 1 == old.num_training_batches),
            val_loop=SimpleNamespace(_has_run=self._has_validated),
        )
        return _ReadOnly(epoch_loop=epoch_loop, total_batch_idx=old.total_batch_idx, max_epochs=old.max_epochs)

    def save_checkpoint(self, filepath: Any, weights_only: bool | None = False) -> None:
        """At the step of the last batch, as the old callback saved, so that a resumed run counts on from there."""
        counters, step = self._old._counters, self._step_of_last_batch
        with counters.as_of_step(counters.global_step if step is None else step):
            self._old.save_checkpoint(filepath, bool(weights_only))


class _ReadOnly(SimpleNamespace):
    def __setattr__(self, name: str, value: Any) -> None:
        raise user_error(
            AttributeError(
                f"A Lightning 2 callback sets `trainer.fit_loop.{name}`, which the old loop would not follow. "
                "Give that callback to Lightning 2's Trainer, with compat.adapt(module)."
            )
        )
