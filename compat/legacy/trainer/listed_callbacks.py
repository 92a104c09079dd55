"""From 1.1 a Trainer keeps all its callbacks in one list: those that it adds, and their order. [v1_callback_list]"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from compat.diagnostics import warn_difference, warn_user
from compat.errors import MisconfigurationException
from compat.legacy.callbacks.accumulation import GradientAccumulationScheduler
from compat.legacy.callbacks.checkpoint.ranking import Checkpoint
from compat.legacy.callbacks.checkpoint.v1 import ModelCheckpoint
from compat.legacy.callbacks.early_stopping.base import Patience
from compat.legacy.callbacks.finders import Finder
from compat.legacy.callbacks.prediction_writer import BasePredictionWriter
from compat.legacy.callbacks.timer import Timer
from compat.legacy.callbacks.weight_averaging import StochasticWeightAveraging
from compat.legacy.trainer import callback_states
from compat.legacy.trainer.former_attributes import FormerAttributes


class ListedCallbacks(FormerAttributes):
    early_stop_callback: Any
    max_time: Any
    _function: Any
    _lists_monitors = False
    _own_scheduler: Any = None

    @property
    def _is_fitting(self) -> bool:
        return bool(self._function == "fit")

    def _callbacks_of(self, kind: type) -> list[Any]:
        return [callback for callback in self.callbacks if isinstance(callback, kind)]

    @property
    def checkpoint_callbacks(self) -> list[Any]:
        return self._callbacks_of(Checkpoint)

    @property
    def checkpoint_callback(self) -> Any:
        """Scripts change `callbacks` after the Trainer is made, and this follows."""
        kept = vars(self).get("checkpoint_callback")
        if not self._lists_monitors:
            return kept
        return next(iter(self.checkpoint_callbacks), None if isinstance(kept, Checkpoint) else kept)

    @checkpoint_callback.setter
    def checkpoint_callback(self, callback: Any) -> None:
        vars(self)["checkpoint_callback"] = callback

    @property
    def early_stopping_callbacks(self) -> list[Any]:
        return self._callbacks_of(Patience)

    @property
    def early_stopping_callback(self) -> Any:
        return next(iter(self.early_stopping_callbacks), None)

    @property
    def prediction_writer_callbacks(self) -> list[Any]:
        return self._callbacks_of(BasePredictionWriter)

    def _add_default_callbacks(self) -> None:
        self._add_checkpoint(getattr(self, "enable_checkpointing", True) and self.checkpoint_callback)
        self.checkpoint_callback, self._lists_monitors = None, True
        self.early_stop_callback, self.enable_early_stop = None, False
        if getattr(self, "stochastic_weight_avg", False) and not self._callbacks_of(StochasticWeightAveraging):
            self.callbacks.insert(0, StochasticWeightAveraging())
        if self.max_time is not None and self._callbacks_of(Timer):
            warn_user("max_time has no effect beside a Timer in `callbacks`. Give the duration to that.")
        elif self.max_time is not None:
            self.callbacks.append(Timer(self.max_time))

    def _add_checkpoint(self, wanted: Any) -> None:
        if isinstance(wanted, Checkpoint) and wanted not in self.callbacks:
            habits = self._release
            if habits.given_checkpoint_turned_saving_off:
                warn_difference(
                    f"Release {self._release.version} ignored a callback in checkpoint_callback, and added no default "
                    "one, so its files were never written. Here it saves."
                )
            if habits.ignores_given_checkpoint:
                warn_user(
                    f"Release {self._release.version} ignores a callback in checkpoint_callback. Use `callbacks`."
                )
            else:
                self.callbacks.append(wanted)
        if wanted is False and self.checkpoint_callbacks:
            raise MisconfigurationException("Checkpointing is turned off, but `callbacks` holds a ModelCheckpoint.")
        self._has_default_checkpoint = bool(wanted) and not self.checkpoint_callbacks
        if self._has_default_checkpoint:
            self.callbacks.append(ModelCheckpoint(mode="min"))

    def _list_accumulation_scheduler(self, counts: Any) -> None:
        listed = self._callbacks_of(GradientAccumulationScheduler)
        if listed and counts is not None:
            raise MisconfigurationException(
                "Give accumulate_grad_batches or a GradientAccumulationScheduler, not both."
            )
        if not isinstance(counts, (int, Mapping, type(None))):
            raise MisconfigurationException(f"accumulate_grad_batches is {counts!r}. Give a count or {{epoch: count}}.")
        if not listed:
            schedule = counts if isinstance(counts, Mapping) else {0: 1 if counts is None else counts}
            self._own_scheduler = GradientAccumulationScheduler(schedule)
            self.callbacks.append(self._own_scheduler)
        self.accumulation_scheduler = listed[0] if listed else self._own_scheduler
        self.accumulate_grad_batches = self.accumulation_scheduler.get_accumulate_grad_batches(0)

    def _order_callbacks(self) -> None:
        """Once the Trainer has added its own."""
        self.callbacks.sort(key=lambda callback: callback is self._own_scheduler)
        self._put_checkpoints_last()
        if self._release.refuses_equal_state_keys:
            callback_states.refuse_shared_keys(self.callbacks)

    def _merge_modules_callbacks(self, given: list[Any]) -> None:
        """Those of `configure_callbacks` replace any of the same class."""
        kinds = set(map(type, given))
        self.callbacks = [callback for callback in self.callbacks if type(callback) not in kinds] + given
        self._has_default_checkpoint &= ModelCheckpoint not in kinds
        self._put_checkpoints_last()

    def _put_checkpoints_last(self) -> None:
        if self._release.checkpoints_go_last:
            self.callbacks.sort(key=lambda callback: isinstance(callback, Checkpoint) - isinstance(callback, Finder))
