"""How far a Trainer has come and what it is doing, under the names of 1.x."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

from compat.errors import MisconfigurationException, user_error
from compat.legacy.trainer.checkpointing import Checkpointing
from compat.legacy.trainer.states import LiveState, RunningStage, TrainerFn, TrainerState, TrainerStatus

_NO_LOOPS = "Lightning's loops are replaced as a whole, and cannot be customised. Use a module's hooks or a callback."
_LIMITS = "max_epochs min_epochs max_steps min_steps global_step current_epoch batch_idx total_batch_idx split_idx"
_METRICS = "callback_metrics logged_metrics progress_bar_metrics"


class _Part:
    """A part of 1.x's Trainer that scripts reach into. Each of its `names` is an attribute of the Trainer itself."""

    def __init__(self, trainer: Any, path: str, names: dict[str, str], **fixed: Any) -> None:
        vars(self).update(fixed, _trainer=trainer, _path=path, _names=names)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or "_names" not in vars(self):
            raise AttributeError(name)
        if name not in self._names:
            raise user_error(AttributeError(f"trainer.{self._path}.{name} is not served. {_NO_LOOPS}"))
        return getattr(self._trainer, self._names[name])

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in self._names:
            raise MisconfigurationException(f"trainer.{self._path}.{name} cannot be set. {_NO_LOOPS}")
        setattr(self._trainer, self._names[name], value)


def _same(names: str) -> dict[str, str]:
    return {name: name for name in names.split()}


def _is_at(*stages: str) -> Any:
    def write(trainer: Any, is_on: bool) -> None:
        if is_on or trainer._stage() in stages:
            trainer._running_stage = stages[0] if is_on else None

    return property(lambda trainer: trainer._stage() in stages, write)


def _unserved_loop(name: str) -> Any:
    def write(trainer: Any, loop: Any) -> None:
        raise MisconfigurationException(f"trainer.{name} cannot be set. {_NO_LOOPS}")

    def read(trainer: Any) -> None:
        raise user_error(AttributeError(f"trainer.{name} is not served. {_NO_LOOPS}"))

    return property(read, write)


class Progress(Checkpointing):
    _function: str | None = None  # "fit", "validate", "test" or "predict"
    _status = "initializing"

    training = _is_at("train")
    validating = _is_at("validate")
    predicting = _is_at("predict")
    evaluating = _is_at("validate", "test")
    validate_loop = _unserved_loop("validate_loop")
    test_loop = _unserved_loop("test_loop")
    predict_loop = _unserved_loop("predict_loop")

    def _stage(self) -> str | None:
        return "sanity_check" if self.running_sanity_check else self._running_stage

    @property
    def state(self) -> Any:
        if not self._release.state_has_parts:
            return TrainerState(self._status.upper())
        stage, is_tuning = self._stage(), getattr(vars(self).get("_tuner"), "is_running", False)
        function = "tune" if is_tuning else self._function
        return LiveState(
            TrainerStatus(self._status),
            TrainerFn(function) if function else None,
            RunningStage(stage) if stage else None,
        )

    @property
    def fit_loop(self) -> Any:
        def progress(path: str, **names: str) -> Any:
            return _Part(self, f"fit_loop.{path}", {}, **dict.fromkeys(("current", "total"), _Part(self, path, names)))

        batches = SimpleNamespace(
            current=_Part(self, "fit_loop.epoch_loop.batch_progress.current", {"completed": "batches_done"}),
            total=_Part(self, "fit_loop.epoch_loop.batch_progress.total", {"completed": "total_batch_idx"}),
            is_last_batch=self.is_last_batch,
        )
        of_epoch = _same(f"{_LIMITS} is_last_batch") | {"_batches_that_stepped": "windows_done"}
        return _Part(
            self,
            "fit_loop",
            _same(f"{_LIMITS} running_loss") | {"_skip_backward": "skips_backward"},
            epoch_loop=_Part(self, "fit_loop.epoch_loop", of_epoch, batch_progress=batches),
            epoch_progress=progress("epoch_progress", completed="current_epoch", processed="epochs_done"),
        )

    @fit_loop.setter
    def fit_loop(self, loop: Any) -> None:
        raise MisconfigurationException(f"trainer.fit_loop cannot be set. {_NO_LOOPS}")

    @property
    def train_loop(self) -> Any:
        return _Part(self, "train_loop", _same(f"{_LIMITS} running_loss automatic_optimization"))

    @property
    def logger_connector(self) -> Any:
        is_due = (self.windows_done + 1) % self.row_log_interval == 0 or self.should_stop
        return _Part(self, "logger_connector", _same(_METRICS), should_update_logs=is_due)

    _logger_connector = logger_connector
