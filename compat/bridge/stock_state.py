"""The stock Trainer as our batch step, and an old module's `self.trainer`, expect to see it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from lightning.pytorch import Trainer
from torch import Tensor

from compat.bridge.view import as_tensors
from compat.loop.board import Board, as_scalars
from compat.loop.optimization import Optimization
from compat.loop.run import Run
from compat.loop.state import TrainerState
from compat.releases import Release
from compat.rules import Place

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


class StockState:
    """What is not set here is read from the stock Trainer."""

    automatic_optimization = True
    track_grad_norm = -1
    terminate_on_nan = print_nan_grads = use_dp = use_ddp2 = use_tpu = use_horovod = use_amp = False
    skips_backward = False
    _transferring_datamodule = None  # the stock Trainer calls its hooks
    windows_done: Any = vars(TrainerState)["windows_done"]

    def __init__(self, stock: Trainer, release: Release, truncated_bptt_steps: int | None) -> None:
        self.stock, self._release, self.board = stock, release, Board(release)
        self.truncated_bptt_steps = truncated_bptt_steps
        self.callbacks: list[Any] = []  # the stock Trainer calls its own
        self.optimizers: list[Any] = []
        self.lr_schedulers: list[Any] = []
        self.optimizer_frequencies: list[int] = []
        self.global_step = self._windows_done = self.batch_idx = self.total_batch_idx = 0
        self._evaluation_rows: dict[Any, int] = {}
        self.split_idx = self.hiddens = None
        self.holds_rows = False
        self._active_run: Run | None = None

    def __getattr__(self, name: str) -> Any:
        if name == "stock":
            raise AttributeError(name)
        return getattr(self.stock, _RENAMED.get(name, name))

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "windows_done":
            super().__setattr__(name, value)
        elif name in _LOOP_LIMITS:
            loop = self.stock.fit_loop
            setattr(loop.epoch_loop if name.endswith("steps") else loop, name, value)
        elif name not in vars(self) and "stock" in vars(self) and _RENAMED.get(name, name) in _STOCK_SETTINGS:
            setattr(self.stock, _RENAMED.get(name, name), value)
        else:
            vars(self)[name] = value

    def _wrapped(self, optimizer: Any) -> Any:
        return optimizer

    @property
    def use_ddp(self) -> bool:
        return self.stock.world_size > 1

    @property
    def running_loss(self) -> Any:
        return self.board.running_loss

    def _own_bar_entries(self) -> dict[str, Any]:
        mean = self.board.running_loss.mean()
        return {} if mean is None else {"loss": f"{float(mean):.3f}"}

    def log_metrics(self, metrics: dict[str, Any], grad_norm_dic: dict[str, Any], step: int | None = None) -> None:
        row = as_scalars({**metrics, **grad_norm_dic})
        if step is None and self._release.step_entry_sets_x and "step" in row:
            step = row.pop("step")
        elif step is None:
            self.stock.callback_metrics.update(as_tensors(metrics))  # in Lightning 2, callbacks see all that is logged
            if self.holds_rows or not row:
                return
            step, row["epoch"] = self.windows_done, self.stock.current_epoch
        self.stock.logged_metrics.update(as_tensors(row))
        for logger in self.stock.loggers:
            logger.log_metrics(row, step)
            logger.save()

    def hand_over(self, logged: dict[str, Any]) -> None:
        """Let the stock Trainer's callbacks and bar see the metrics, those in `logged` included."""
        self.stock.callback_metrics.update(as_tensors(self.board.current() | logged))
        if self.stock.progress_bar_callback is not None:
            self.stock.progress_bar_metrics.update(self.board.bar_metrics())


class StockRuntime:
    """The stock Trainer has already placed the batch, and its strategy exchanges the gradients."""

    replicas = 1
    scaler = None
    accumulating = False

    def __init__(self, device: torch.device) -> None:
        self.device = device

    def bind_step(self, module: Any, name: str, step: Callable[..., Any]) -> Callable[..., Any]:
        return step

    def average_gradients(self, optimizer: Any) -> None:
        pass


class StockOptimization(Optimization):
    """The backward pass goes through the stock Trainer, for its precision plugin, its strategy and its callbacks."""

    def __init__(self, run: Run, origin: Place | None, adapter: Any) -> None:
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
