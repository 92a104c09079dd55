"""`ProgressBar`, from 1.5 also `TQDMProgressBar`."""

from __future__ import annotations

import io
import math
import re
import sys
import time
from typing import TYPE_CHECKING, Any

from tqdm.auto import tqdm

from compat.diagnostics import warn_user
from compat.diagnostics.console import is_piped
from compat.errors import user_error
from compat.legacy.callbacks.progress_base import ProgressBarBase, starts_epoch_in
from compat.loop.data.loading import Split
from compat.loop.descriptors import forwarded
from compat.releases import active_release, names

if TYPE_CHECKING:
    from compat.legacy.module import LightningModule
    from compat.legacy.trainer import Trainer

_SECONDS_BETWEEN_METRICS = 0.1  # reading them waits for the device, and tqdm draws no more often
_FLOAT_WIDTH = 5


class Tqdm(tqdm):  # type: ignore[type-arg]
    """A bar whose floats keep their width, so that the line does not jump."""

    @staticmethod
    def format_num(n: Any) -> str:
        text = n if isinstance(n, str) else tqdm.format_num(n)
        if isinstance(n, (float, str)) and len(text) < _FLOAT_WIDTH and re.fullmatch(r"-?\d+\.?\d*", text):
            return (text if "." in text else f"{text}.").ljust(_FLOAT_WIDTH, "0")
        return text


class _Nowhere(io.StringIO):
    """Takes the redraws of a bar that nobody watches. The bar still counts, for the subclasses that read it."""

    def write(self, text: str) -> int:
        return len(text)


_NOWHERE = _Nowhere()


class ProgressBar(ProgressBarBase):
    """The main bar spans an epoch with its validations. Override an `init_*_tqdm` method to restyle a bar.

    In a file or a pipe no bar is drawn. Each epoch leaves one plain line there as it ends.
    """

    refresh_rate = forwarded("_refresh_rate")
    process_position = forwarded("_process_position")
    _main_progress_bar, _val_progress_bar = forwarded("main_progress_bar"), forwarded("val_progress_bar")
    _test_progress_bar, _predict_progress_bar = forwarded("test_progress_bar"), forwarded("predict_progress_bar")

    def __init__(self, refresh_rate: int = 1, process_position: int = 0) -> None:
        super().__init__()
        self._refresh_rate = refresh_rate
        self._process_position = process_position
        self._enabled = True
        self._metrics_shown_at = -math.inf
        self.main_progress_bar: Any = None
        self.val_progress_bar: Any = None
        self.test_progress_bar: Any = None
        self.predict_progress_bar: Any = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {f"{kind}_progress_bar": None for kind in ("main", "val", "test", "predict")}

    @property
    def is_enabled(self) -> bool:
        return self._enabled and self.refresh_rate > 0

    @property
    def is_disabled(self) -> bool:
        return not self.is_enabled

    def disable(self) -> None:
        self._enabled = False

    def enable(self) -> None:
        self._enabled = True

    def _bar(self, title: str, row: int = 0, **options: Any) -> tqdm[Any]:
        position = 2 * self.process_position + row
        kind = Tqdm if active_release().bar_pads_floats else tqdm
        file = _NOWHERE if is_piped(sys.stdout) else sys.stdout
        return kind(desc=title, position=position, disable=self.is_disabled, dynamic_ncols=True, file=file, **options)

    def _log_finished_epoch(self) -> None:
        bar = self.main_progress_bar
        if getattr(bar, "fp", None) == _NOWHERE and bar.n and not bar.disable:
            print(bar.format_meter(**bar.format_dict | {"ncols": 0}), flush=True)  # a width of 0 leaves out the meter

    def init_sanity_tqdm(self) -> tqdm[Any]:
        return self._bar("Sanity check", leave=False)

    def init_train_tqdm(self) -> tqdm[Any]:
        return self._bar("Training", smoothing=0)

    def init_validation_tqdm(self) -> tqdm[Any]:
        is_below_main_bar = not getattr(self.main_progress_bar, "disable", True)  # closing a bar disables it
        return self._bar("Validating", row=int(is_below_main_bar), leave=False)

    def init_test_tqdm(self) -> tqdm[Any]:
        return self._bar("Testing")

    def init_predict_tqdm(self) -> tqdm[Any]:
        return self._bar("Predicting")

    def print(self, *args: Any, sep: str = " ", **kwargs: Any) -> None:
        with tqdm.external_write_mode():
            print(*args, sep=sep, **kwargs)

    def on_sanity_check_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.main_progress_bar = tqdm(disable=True)
        self.val_progress_bar = self.init_sanity_tqdm()
        self.val_progress_bar.total = convert_inf(sum(trainer.num_sanity_val_batches))

    def on_sanity_check_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.val_progress_bar.close()

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        super().on_train_start(trainer, pl_module)
        self.main_progress_bar = self.init_train_tqdm()

    def _start_epoch(self, trainer: Trainer) -> None:
        self._log_finished_epoch()
        super()._start_epoch(trainer)
        title = f"Epoch {trainer.current_epoch + active_release().bar_first_epoch}"
        self.main_progress_bar.set_description(title, refresh=False)
        _restart(self.main_progress_bar, self.total_batches_current_epoch)

    def _count_train_batch(self) -> None:
        super()._count_train_batch()
        if undrawn := self._undrawn_in_epoch(self.train_batch_idx, self.total_train_batches):
            is_last = self.train_batch_idx == self.total_train_batches
            if is_last or time.monotonic() - self._metrics_shown_at >= _SECONDS_BETWEEN_METRICS:
                self._show_metrics(refresh=False)
            else:
                # The release's bar read them each time, which brought them up to date.
                self.trainer._metric_store.current("pbar")
            self.main_progress_bar.update(undrawn)

    def _undrawn_in_epoch(self, count: int, total: float) -> int:
        """The batches to add to the main bar. `count` and `total` describe the running training or validation."""
        if active_release().bar_follows_each_loader:
            count = self.train_batch_idx + self._val_processed
        return self._undrawn(self.main_progress_bar, count, total)

    def _undrawn(self, bar: tqdm[Any] | None, count: int, total: float) -> int:
        """The batches to add to `bar` now: `refresh_rate` at a time, and the rest at the end."""
        if self.is_disabled or bar is None:
            return 0
        if active_release().bar_follows_each_loader:
            return count - int(bar.n) if self._should_update(count, bar.total) else 0
        rest = count % self.refresh_rate
        return self.refresh_rate if not rest else rest if count == total else 0

    def _should_update(self, current: int, total: float | None = None) -> bool:
        """Whether a redraw is due. This method and `_update_bar` exist for subclasses that draw a bar themselves."""
        return self.is_enabled and (current % self.refresh_rate == 0 or current == total)

    def _update_bar(self, bar: tqdm[Any] | None) -> None:
        if bar is not None:
            bar.update(self.refresh_rate if bar.total is None else max(0, min(self.refresh_rate, bar.total - bar.n)))

    def _follow_loader(self, split: Split, title: str, index: int) -> None:
        bar = getattr(self, f"{split}_progress_bar")
        if active_release().bar_follows_each_loader and self.has_dataloader_changed(index) and bar is not None:
            bar.set_description(f"{title} DataLoader {index}", refresh=False)
            _restart(bar, getattr(self, f"total_{split}_batches_current_dataloader"))

    if not TYPE_CHECKING:  # or mypy would accept any attribute

        def __getattr__(self, name: str) -> Any:
            if hasattr(type(self), name) or not names.has_attribute(active_release(), "bar", name):
                return object.__getattribute__(self, name)
            raise user_error(
                AttributeError(f"The progress bar's {name} is not supported. Define it in your own subclass.")
            )

    def _show_metrics(self, *, refresh: bool = True) -> None:
        if self.is_enabled and self.main_progress_bar is not None:
            self._metrics_shown_at = time.monotonic()
            trainer, asks_itself = self.trainer, active_release().bar_has_get_metrics
            shown = self.get_metrics(trainer, trainer.get_model()) if asks_itself else trainer.progress_bar_dict
            self.main_progress_bar.set_postfix(shown, refresh=refresh)

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule, *_: Any) -> None:
        if starts_epoch_in("on_train_epoch_start"):
            self._show_metrics()

    def on_validation_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        super().on_validation_start(trainer, pl_module)
        if not trainer.running_sanity_check:
            self.val_progress_bar = self.init_validation_tqdm()
            self.val_progress_bar.total = convert_inf(self.total_val_batches)
        elif self.val_progress_bar is not None:  # its loaders may have been asked for only now
            self.val_progress_bar.total = convert_inf(sum(trainer.num_sanity_val_batches))

    def on_validation_batch_start(
        self,
        trainer: Trainer,
        pl_module: LightningModule,
        batch: Any = None,
        batch_idx: int = 0,
        dataloader_idx: int = 0,
    ) -> None:
        title = self.sanity_check_description if trainer.running_sanity_check else self.validation_description
        self._follow_loader("val", title, dataloader_idx)

    def on_validation_batch_end(self, trainer: Trainer, pl_module: LightningModule, *_: Any, **__: Any) -> None:
        super().on_validation_batch_end(trainer, pl_module)
        count, total = self.val_batch_idx, self.total_val_batches
        if undrawn := self._undrawn(self.val_progress_bar, count, total):
            self.val_progress_bar.update(undrawn)
        if undrawn := self._undrawn_in_epoch(count, total):
            self.main_progress_bar.update(undrawn)

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.reset_dataloader_idx_tracker()
        if self.val_progress_bar is not None and not trainer.running_sanity_check:
            self.val_progress_bar.close()
            self._show_metrics()

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._show_metrics(refresh=False)
        self._log_finished_epoch()
        self.main_progress_bar.close()

    def on_test_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        super().on_test_start(trainer, pl_module)
        self.test_progress_bar = self.init_test_tqdm()
        self.test_progress_bar.total = convert_inf(self.total_test_batches) or None

    def on_test_batch_start(
        self,
        trainer: Trainer,
        pl_module: LightningModule,
        batch: Any = None,
        batch_idx: int = 0,
        dataloader_idx: int = 0,
    ) -> None:
        self._follow_loader("test", self.test_description, dataloader_idx)

    def on_test_batch_end(self, trainer: Trainer, pl_module: LightningModule, *_: Any, **__: Any) -> None:
        super().on_test_batch_end(trainer, pl_module)
        if undrawn := self._undrawn(self.test_progress_bar, self.test_batch_idx, self.total_test_batches):
            self.test_progress_bar.update(undrawn)

    def on_test_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.reset_dataloader_idx_tracker()
        self.test_progress_bar.close()

    def on_predict_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        super().on_predict_start(trainer, pl_module)
        self.predict_progress_bar = self.init_predict_tqdm()
        self.predict_progress_bar.total = convert_inf(self.total_predict_batches) or None

    def on_predict_batch_start(
        self,
        trainer: Trainer,
        pl_module: LightningModule,
        batch: Any = None,
        batch_idx: int = 0,
        dataloader_idx: int = 0,
    ) -> None:
        self._follow_loader("predict", self.predict_description, dataloader_idx)

    def on_predict_batch_end(self, trainer: Trainer, pl_module: LightningModule, *_: Any, **__: Any) -> None:
        super().on_predict_batch_end(trainer, pl_module)
        if undrawn := self._undrawn(self.predict_progress_bar, self.predict_batch_idx, self.total_predict_batches):
            self.predict_progress_bar.update(undrawn)

    def on_predict_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.reset_dataloader_idx_tracker()
        self.predict_progress_bar.close()


class RichProgressBar(ProgressBar):
    """Draws the plain bar. `refresh_rate_per_second` is the argument's name in 1.5."""

    def __init__(
        self, refresh_rate: int = 1, *looks: Any, refresh_rate_per_second: int | None = None, **named: Any
    ) -> None:
        super().__init__(refresh_rate if refresh_rate_per_second is None else min(refresh_rate_per_second, 1))
        if any(looks) or any(named.values()):
            warn_user("RichProgressBar is drawn as the plain bar, so its theme and other options have no effect.")


def convert_inf(x: float | None) -> int | None:
    """tqdm's word for an unknown total is None, and it shows a float as one."""
    return int(x) if x is not None and math.isfinite(x) else None


def _restart(bar: tqdm[Any], total: float) -> None:
    bar.total = convert_inf(total)
    if not bar.disable:
        bar.reset()


def _update_n(bar: tqdm[Any], value: int, refresh: bool = True) -> None:
    if not bar.disable:
        bar.n = value
        if refresh:
            bar.refresh()


def reset(bar: tqdm[Any], total: float | None = None, current: int = 0) -> None:
    """Start `bar` again at `current`."""
    if not bar.disable:
        bar.reset(convert_inf(total))
        bar.n = current
