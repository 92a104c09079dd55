"""From 1.1 a Trainer keeps all its callbacks in one list: those that it adds, and their order."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from compat.diagnostics import warn_difference, warn_user
from compat.errors import MisconfigurationException
from compat.legacy.callbacks.accumulation import GradientAccumulationScheduler
from compat.legacy.callbacks.checkpoint.ranking import Checkpoint
from compat.legacy.callbacks.checkpoint.v1 import ModelCheckpoint
from compat.legacy.callbacks.finders import Finder
from compat.legacy.callbacks.timer import Timer
from compat.legacy.callbacks.weight_averaging import StochasticWeightAveraging
from compat.legacy.trainer.checkpoints import callback_states
from compat.legacy.trainer.parts.callbacks import Callbacks


class ListedCallbacks(Callbacks):
    _own_scheduler: GradientAccumulationScheduler | None = None

    @property
    def checkpoint_callback(self) -> Any:
        """Scripts change `callbacks` after the Trainer is made, and this follows."""
        kept = super().checkpoint_callback
        return next(iter(self.of_kind(Checkpoint)), None if isinstance(kept, Checkpoint) else kept)

    def _add_monitors(self) -> None:
        trainer = self._trainer
        self._add_checkpoint(getattr(trainer, "enable_checkpointing", True) and vars(trainer)["checkpoint_callback"])
        trainer.checkpoint_callback = None
        trainer.early_stop_callback, trainer.enable_early_stop = None, False
        if getattr(trainer, "stochastic_weight_avg", False) and not self.of_kind(StochasticWeightAveraging):
            trainer.callbacks.insert(0, StochasticWeightAveraging())
        if trainer.max_time is not None and self.of_kind(Timer):
            warn_user("max_time has no effect beside a Timer in `callbacks`. Set the limit with Timer(duration=...).")
        elif trainer.max_time is not None:
            trainer.callbacks.append(Timer(trainer.max_time))

    def _add_checkpoint(self, wanted: Any) -> None:
        trainer, release = self._trainer, self._release
        if isinstance(wanted, Checkpoint) and wanted not in trainer.callbacks:
            if release.given_checkpoint_callback == "lost":
                warn_difference(
                    f"Lightning {release.version} ignored a callback in checkpoint_callback, and added no default "
                    "one, so it saved no checkpoints. In this run the callback does save them."
                )
            if release.given_checkpoint_callback == "ignored":
                warn_user(
                    f"Lightning {release.version} ignores a callback in checkpoint_callback, and so does this run. "
                    "Pass it in `callbacks` instead."
                )
            else:
                trainer.callbacks.append(wanted)
        if wanted is False and trainer.checkpoint_callbacks:
            raise MisconfigurationException(
                "Checkpointing is turned off, but `callbacks` holds a ModelCheckpoint. Turn checkpointing on, or "
                "remove the callback."
            )
        self.has_default_checkpoint = bool(wanted) and not trainer.checkpoint_callbacks
        if self.has_default_checkpoint:
            trainer.callbacks.append(ModelCheckpoint(mode="min"))

    def configure_accumulation(self, schedule: Any) -> None:
        trainer = self._trainer
        if not self._release.lists_accumulation_scheduler:
            super().configure_accumulation(schedule)
            return
        listed = self.of_kind(GradientAccumulationScheduler)
        if listed and schedule is not None:
            raise MisconfigurationException(
                "Give accumulate_grad_batches or a GradientAccumulationScheduler, not both."
            )
        if not isinstance(schedule, (int, Mapping, type(None))):
            raise MisconfigurationException(
                f"accumulate_grad_batches is {schedule!r}. Give a count or {{epoch: count}}."
            )
        if not listed:
            by_epoch = schedule if isinstance(schedule, Mapping) else {0: 1 if schedule is None else schedule}
            self._own_scheduler = GradientAccumulationScheduler(by_epoch)
            listed = [self._own_scheduler]
            trainer.callbacks.append(self._own_scheduler)
        trainer.accumulation_scheduler = listed[0]
        trainer.accumulate_grad_batches = trainer.accumulation_scheduler.get_accumulate_grad_batches(0)

    def order(self) -> None:
        trainer = self._trainer
        trainer.callbacks.sort(key=lambda callback: callback is self._own_scheduler)
        self._put_checkpoints_last()
        if self._release.refuses_equal_state_keys:
            callback_states.refuse_shared_keys(trainer.callbacks)

    def _add_modules_callbacks(self, given: list[Any]) -> None:
        """Add the callbacks from `configure_callbacks`, which replace any of the same class."""
        trainer = self._trainer
        if "configure_callbacks" not in self._release.module_hooks:
            super()._add_modules_callbacks(given)
            return
        kinds = set(map(type, given))
        trainer.callbacks = [callback for callback in trainer.callbacks if type(callback) not in kinds] + given
        self.has_default_checkpoint &= ModelCheckpoint not in kinds
        self._put_checkpoints_last()

    def _put_checkpoints_last(self) -> None:
        if self._release.checkpoint_callbacks_go_last:
            self._trainer.callbacks.sort(key=lambda each: isinstance(each, Checkpoint) - isinstance(each, Finder))
