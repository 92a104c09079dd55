"""The stock Trainer as our batch step, and an old module's `self.trainer`, expect to see it."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

from lightning.pytorch import LightningModule, Trainer
from torch import Tensor

from compat.bridge.new_parts.trainer_view import as_tensors
from compat.bridge.optimizer import LightningOptimizer
from compat.diagnostics import Place
from compat.errors import MisconfigurationException
from compat.loop import limits, observers
from compat.loop.context import RunContext
from compat.loop.counters import Counters
from compat.loop.descriptors import forwarded
from compat.loop.metrics.store import as_scalars
from compat.loop.optimization.automatic import Optimization
from compat.loop.state import LoopState, OwnCallbacks
from compat.releases import Release

_RENAMED = {
    "running_sanity_check": "sanity_checking",
    "proc_rank": "global_rank",
    "row_log_interval": "log_every_n_steps",
}
_LOOP_LIMITS = ("max_steps", "min_steps", "max_epochs", "min_epochs")
_STOCK_SETTINGS = (
    *("should_stop", "accumulate_grad_batches", "gradient_clip_val", "check_val_every_n_epoch", "log_every_n_steps"),
    *("val_check_interval", "val_check_batch", "limit_train_batches", "limit_val_batches", "limit_test_batches"),
)


def require_automatic(is_automatic: bool) -> None:
    if not is_automatic:
        raise MisconfigurationException(
            "This module optimizes manually, which compat.adapt does not support. Train it with the old Trainer, or "
            "derive it from lightning.pytorch.LightningModule."
        )


class _StockCounters(Counters):
    """`current_epoch` is the stock Trainer's until our own first epoch begins."""

    def __init__(self, release: Release, stock: Trainer) -> None:
        super().__init__(release)
        self._stock = stock
        self.move_to_step(stock.global_step)
        del self.current_epoch

    def __getattr__(self, name: str) -> int:
        if name != "current_epoch":
            raise AttributeError(name)
        return self._stock.current_epoch


class _StockCallbacks(OwnCallbacks):
    """The stock Trainer's callbacks choose their own moments."""

    def __init__(self, state: StockState) -> None:
        self._state = state

    def set_accumulation(self) -> None:
        vars(self._state).pop("accumulate_grad_batches", None)
        if self._state.stock.current_epoch < self._state._release.accumulation_delay:
            vars(self._state)["accumulate_grad_batches"] = 1


class StockState(LoopState):
    """What is not set here is read from the stock Trainer."""

    automatic_optimization = True
    track_grad_norm = -1
    terminate_on_nan = print_nan_grads = use_dp = use_ddp2 = use_tpu = use_horovod = use_amp = False
    _transferring_datamodule = None  # the stock Trainer calls its hooks
    batch_nb = forwarded("batch_idx")
    total_batch_nb = forwarded("total_batch_idx")
    running_loss = forwarded("_metric_store.running_loss")

    def __init__(self, stock: Trainer, release: Release, truncated_bptt_steps: int | None) -> None:
        super().__init__(release)
        for name in vars(self).keys() - {"optimizers"}:
            if hasattr(stock, _RENAMED.get(name, name)):
                del vars(self)[name]
        self.stock = stock
        self._counters, self._callback_setup = _StockCounters(release, stock), _StockCallbacks(self)
        self.truncated_bptt_steps = truncated_bptt_steps
        self.callbacks: list[Any] = []  # the stock Trainer calls its own
        self.use_ddp = stock.world_size > 1
        self.holds_rows = False  # back from the loggers, while the stock Trainer is about to log them itself
        self.stock_optimizers: list[Any] = []  # as they were when last read
        self.stock_schedulers: list[Any] = []
        self._wrappers: dict[int, LightningOptimizer] = {}

    def __getattr__(self, name: str) -> Any:
        if name == "stock":
            raise AttributeError(name)
        value = getattr(self.stock, _RENAMED.get(name, name))
        return None if name in _LOOP_LIMITS and value == -1 and not self._release.minus_one_is_no_limit else value

    def __setattr__(self, name: str, value: Any) -> None:
        if "stock" not in vars(self):
            super().__setattr__(name, value)
        elif name == "automatic_optimization":
            require_automatic(value)
        elif name in _LOOP_LIMITS:
            loop = self.stock.fit_loop
            setattr(loop.epoch_loop if name.endswith("steps") else loop, name, value)
        elif name not in vars(self) and _RENAMED.get(name, name) in _STOCK_SETTINGS:
            setattr(self.stock, _RENAMED.get(name, name), value)
            if (
                name == "should_stop"
                and (run := self._active_run) is not None
                and run.release.resets_should_stop == "always"
            ):
                limits.drop_stop(run)
        else:
            super().__setattr__(name, value)

    def lend_loaders(self, module: Any) -> ExitStack:
        """Note the data that the stock Trainer was given. Closing the result gives `module` its own methods back."""
        stock, lent = self.stock, ExitStack()
        fit = stock.fit_loop
        loops: dict[str, Any] = {"train": fit, "val": fit.epoch_loop.val_loop, "test": stock.test_loop}
        for split, loop in loops.items():
            source, name = loop._data_source, f"{split}_dataloader"
            if source.is_defined() and source.instance is not stock.lightning_module:
                self._loader_sources[split] = source.dataloader
                if self._release.given_loaders_replace_methods != "never":
                    lent.callback(vars(module).update, {name: vars(module)[name]} if name in vars(module) else {})
                    lent.callback(vars(module).pop, name, None)
                    vars(module)[name] = source.dataloader
        return lent

    @property
    def progress_bar_dict(self) -> dict[str, Any]:
        return {**self._own_bar_entries(), **self._metric_store.bar_metrics()}

    def _wrapped(self, optimizer: Any) -> Any:
        """Wrap `optimizer`, so that its step clips and zeroes as the release did, then reaches the stock Trainer."""
        if id(optimizer) not in self._wrappers:
            wrapper = self._wrappers[id(optimizer)] = LightningOptimizer(optimizer.optimizer)
            wrapper._trainer, wrapper._optimizer = self, optimizer
        return self._wrappers[id(optimizer)]

    def _own_bar_entries(self) -> dict[str, Any]:
        mean = self._metric_store.running_loss.mean()
        return {} if mean is None else {"loss": f"{float(mean):.3f}"}

    def log_metrics(self, metrics: dict[str, Any], grad_norm_dic: dict[str, Any], step: int | None = None) -> None:
        with observers.reporting_row(metrics):
            stock, row = self.stock, as_scalars({**metrics, **grad_norm_dic})
            if step is None and self._release.logged_step_moves_row and "step" in row:
                step = row.pop("step")
            elif step is None:
                stock.callback_metrics.update(as_tensors(metrics))  # in Lightning 2, callbacks see all that is logged
                if self.holds_rows or not row:
                    return
                step, row["epoch"] = self._counters.accumulated_steps, stock.current_epoch
            stock.logged_metrics.update(as_tensors(row))
            for logger in stock.loggers:
                logger.log_metrics(row, step)
                logger.save()

    def hand_over(self, logged: dict[str, Any]) -> None:
        """Let the stock Trainer's callbacks and bar see the metrics, those in `logged` included."""
        self.stock.callback_metrics.update(as_tensors(self._metric_store.current() | logged))
        if self.stock.progress_bar_callback is not None:
            self.stock.progress_bar_metrics.update(self._metric_store.bar_metrics())


class StockOptimization(Optimization):
    """The backward pass goes through the stock Trainer, for its precision plugin, its strategy and its callbacks."""

    def __init__(self, run: RunContext, origin: Place | None, adapter: LightningModule) -> None:
        super().__init__(run, origin)
        self._adapter = adapter
        self._turn: tuple[Any, int | None] = (None, 0)
        self._is_scaled = getattr(adapter.trainer.precision_plugin, "scaler", None) is not None

    def backward(self, loss: Tensor, optimizer: Any, opt_idx: int | None, instead: Any = None) -> None:
        self._turn = optimizer, opt_idx
        self._adapter.manual_backward(loss)

    def old_backward(self, loss: Tensor) -> None:
        super().backward(loss, *self._turn)

    def measure_and_clip(self, optimizer: Any) -> None:
        if not self._is_scaled:
            super().measure_and_clip(optimizer)

    def clip_once_unscaled(self, optimizer: Any) -> None:
        if self._is_scaled:
            super().measure_and_clip(optimizer)
