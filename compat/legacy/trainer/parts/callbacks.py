"""The callbacks that a Trainer adds by itself, as far as all releases did that alike."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from lightning.pytorch import callbacks as stock

from compat.bridge.new_parts.callbacks import ModernCallbacks
from compat.errors import MisconfigurationException, user_error
from compat.legacy.callbacks.accumulation import GradientAccumulationScheduler
from compat.legacy.callbacks.early_stopping.base import BaseEarlyStopping
from compat.legacy.callbacks.model_summary import ModelSummary
from compat.legacy.callbacks.progress import ProgressBar
from compat.legacy.callbacks.progress_base import ProgressBarBase
from compat.loop.state import OwnCallbacks

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer


class Callbacks(OwnCallbacks):
    """`NamedCallbacks` serves the releases up to 1.0, and `ListedCallbacks` the later ones."""

    def __init__(self, trainer: Trainer) -> None:
        self._trainer, self._release = trainer, trainer._release
        self.modern = ModernCallbacks(trainer)
        self.has_default_checkpoint = False

    @property
    def checkpoint_callback(self) -> Any:
        return vars(self._trainer)["checkpoint_callback"]

    def of_kind(self, kind: type) -> list[Any]:
        return [callback for callback in self._trainer.callbacks if isinstance(callback, kind)]

    def named_or_listed(self, kind: type = object) -> list[Any]:
        """Each once, with the two that a Trainer holds by name first."""
        found = (self._trainer.early_stop_callback, self._trainer.checkpoint_callback, *self._trainer.callbacks)
        return list({id(each): each for each in found if each is not None and isinstance(each, kind)}.values())

    # As the Trainer is built

    def add_monitors(self) -> None:
        self._sort_out()
        self._add_monitors()
        self._trainer.checkpoint_callback = self.checkpoint_callback or next(iter(self.modern.savers), None)

    @abstractmethod
    def _add_monitors(self) -> None: ...

    def _sort_out(self) -> None:
        """Lightning 2's callbacks are kept apart from `callbacks`, and take the place of the defaults of their kind."""
        trainer, modern = self._trainer, self.modern
        given = trainer.callbacks if isinstance(trainer.callbacks, (list, tuple)) else [trainer.callbacks]
        trainer.callbacks = modern.take_from(each for each in given if each is not None)
        for name in ("checkpoint_callback", "early_stop_callback"):
            if not modern.take_from([vars(trainer)[name]]):
                setattr(trainer, name, False)
        if trainer.max_time is not None and "max_time" not in self._release.signatures["Trainer"].names:
            modern.take_from([stock.Timer(trainer.max_time, interval="step")])
        if modern.savers and vars(trainer)["checkpoint_callback"] is True:
            trainer.checkpoint_callback = None
        if modern.of_kind(stock.EarlyStopping) and "early_stop_callback" not in trainer._given_arguments:
            trainer.early_stop_callback = False
        if modern.of_kind(stock.ProgressBar):
            trainer.progress_bar_refresh_rate = 0
        if modern.of_kind(stock.ModelSummary):
            trainer.weights_summary = None

    def add_progress_bar(self) -> None:
        trainer, given = self._trainer, self._trainer.progress_bar_callback
        if isinstance(given, ProgressBarBase) and given not in trainer.callbacks:
            trainer.callbacks.append(given)
        bars = self.of_kind(ProgressBarBase)
        is_wanted = getattr(trainer, "enable_progress_bar", True)
        if bars and not is_wanted and self._release.refuses_unwanted_bar:
            raise MisconfigurationException(
                "enable_progress_bar is False, but `callbacks` holds a progress bar. Remove one of the two."
            )
        if len(bars) > 1 and is_wanted:
            raise MisconfigurationException(f"`callbacks` holds {len(bars)} progress bars. Keep one.")
        trainer.progress_bar_callback = bars[0] if bars and is_wanted else None
        rate = 1 if trainer.progress_bar_refresh_rate is None else trainer.progress_bar_refresh_rate
        if not bars and is_wanted and rate > 0:
            trainer.progress_bar_callback = ProgressBar(rate, trainer.process_position)
            if "on_validation_batch_end" in self._release.callback_hooks:  # before, the bar was part of the loop
                trainer.callbacks.append(trainer.progress_bar_callback)
        if trainer.progress_bar_callback is not None:
            trainer.progress_bar_callback._trainer = trainer
        if self._release.summary_callback_hook is not None:
            self._add_summary()

    def _add_summary(self) -> None:
        trainer = self._trainer
        mode = getattr(trainer, "weights_summary", "top")
        if mode is not None and getattr(trainer, "enable_model_summary", True) and not self.of_kind(ModelSummary):
            trainer.callbacks.append(ModelSummary(-1 if mode == "full" else 1))

    def configure_accumulation(self, schedule: Any) -> None:
        if not isinstance(schedule, (int, Mapping)):
            raise user_error(
                TypeError(f"accumulate_grad_batches must be a count or {{epoch: count}}; got {schedule!r}.")
            )
        if isinstance(schedule, int):
            schedule = {self._release.first_accumulation_epoch + self._release.accumulation_delay: schedule}
        self._trainer.accumulation_scheduler = GradientAccumulationScheduler(schedule)

    def order(self) -> None:
        """Put the callbacks in order, once the Trainer has added its own."""

    # As a call starts

    def take_from_module(self, module: Any) -> None:
        trainer = self._trainer
        self._add_modules_callbacks(self.modern.take_from_module(module))
        if self.modern.savers and (self.has_default_checkpoint or not self._has_old_checkpoint_callback()):
            trainer.callbacks = [each for each in trainer.callbacks if each is not self.checkpoint_callback]
            trainer.checkpoint_callback, self.has_default_checkpoint = self.modern.savers[0], False

    def _add_modules_callbacks(self, given: list[Any]) -> None:
        kinds = set(map(type, self._trainer.callbacks))
        self._trainer.callbacks += [each for each in given if type(each) not in kinds]

    def _has_old_checkpoint_callback(self) -> bool:
        return self.checkpoint_callback is not None and not isinstance(self.checkpoint_callback, stock.Checkpoint)

    def prepare_checkpointing(self) -> None:
        """Finish setting up checkpoints, once the Trainer has seen the module and started the logger."""

    # What the loop asks

    def set_accumulation(self) -> None:
        trainer, hook = self._trainer, self._release.training_epoch_start_hook
        getattr(trainer.accumulation_scheduler, hook)(trainer, trainer._module)

    def has_checkpoint(self) -> bool:
        return any(getattr(callback, "best_model_path", None) for callback in self._trainer.checkpoint_callbacks)

    def offer_checkpoint(self) -> None:
        trainer = self._trainer
        for callback in trainer.checkpoint_callbacks:
            callback.on_validation_end(trainer, trainer._module)

    def offer_early_stopping(self) -> None:
        trainer = self._trainer
        for callback in trainer.early_stopping_callbacks:
            callback.on_validation_end(trainer, trainer._module)

    def agree_to_stop(self, wants_to: bool) -> bool:
        """Early stopping needed every rank's vote. Anything else may well have asked on one rank alone."""
        trainer = self._trainer
        if trainer.world_size == 1 or trainer._active_run is None:
            return bool(wants_to)
        stops_early = trainer.enable_early_stop or bool(self.of_kind(BaseEarlyStopping))
        return trainer._active_run.runtime.agree(wants_to, unanimous=stops_early)
