"""What the loop needs of a trainer and of the hardware."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from typing import TYPE_CHECKING, Any

import torch
from torch import nn

from compat.diagnostics import add_to_summary
from compat.loop.counters import Counters
from compat.loop.descriptors import forwarded
from compat.loop.metrics.store import MetricStore
from compat.loop.optimization.gradients import parameters_of
from compat.loop.optimization.held_optimizers import HeldOptimizers
from compat.loop.optimization.scaler import LossScaler
from compat.releases import Release

if TYPE_CHECKING:
    from compat.loop.context import RunContext


class Runtime:
    """Where the work runs. This base does nothing, which suits `adapt`: there the stock Trainer sees to all of it."""

    replicas = 1  # how many outputs a step's output is gathered from
    scaler: LossScaler | None = None
    scatters_batches = False  # set by the loop: it leaves moving the batch to `dp` or `ddp`, which call no hook
    accumulating = False  # set by the loop: no step follows this batch, so ranks need not exchange its gradients

    def __init__(self, device: torch.device) -> None:
        self.device = device

    def setup(self, module: nn.Module) -> None: ...

    def bind_step(self, module: nn.Module, name: str, step: Callable[..., Any]) -> Callable[..., Any]:
        """`step`, which is the module's method `name`, made to take a batch as the loader gives it."""
        return step

    def under_precision(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """`function`, made to run under autocast or in 64 bits as a step does."""
        return function

    def building_loaders(self) -> AbstractContextManager[None]:
        """A context for the script's code that makes the loaders for `share_out`."""
        return nullcontext()

    def share_out(self, loader: Any, *, training: bool) -> Any:
        """This rank's part of `loader`."""
        return loader

    def average_gradients(self, optimizer: Any) -> None:
        """Average over the ranks, unless the backward pass has."""

    def agree(self, decision: bool, *, unanimous: bool) -> bool:
        """Whether all ranks, or any, have decided so."""
        return decision


class OwnCallbacks:
    """The callbacks that a Trainer calls itself, at moments that are no hook's. This base has none."""

    def set_accumulation(self) -> None:
        """Set `accumulate_grad_batches` for the current epoch."""

    def offer_checkpoint(self) -> None:
        """Let the checkpoint callbacks decide whether to save."""

    def has_checkpoint(self) -> bool:
        """Whether a checkpoint callback has a best file."""
        return False

    def offer_early_stopping(self) -> None:
        """Let the early-stopping callbacks count an epoch that had no validation."""

    def ask_early_stopping(self) -> bool:
        """Let an early-stopping callback that is not among `callbacks` count this moment. True means stop."""
        return False

    def agree_to_stop(self, wants_to: bool) -> bool:
        """What the ranks decide together. Each must ask at the same moments."""
        return wants_to


class LoopState(ABC):
    """The old Trainer's attributes. Scripts read and write them during a run, so the loop keeps no copies."""

    max_epochs: int | None
    min_epochs: int | None
    max_steps: int | None
    min_steps: int | None
    limit_train_batches: float
    limit_val_batches: float
    limit_test_batches: float
    limit_predict_batches: float
    overfit_batches: float
    val_check_interval: float
    check_val_every_n_epoch: int | None
    num_sanity_val_steps: float
    fast_dev_run: bool
    reload_dataloaders_every_epoch: bool
    reload_dataloaders_every_n_epochs: int
    multiple_trainloader_mode: str
    accumulate_grad_batches: int
    gradient_clip_val: float
    gradient_clip_algorithm: str | None
    track_grad_norm: float
    terminate_on_nan: bool
    print_nan_grads: bool
    truncated_bptt_steps: int | None
    automatic_optimization: bool
    row_log_interval: int
    log_save_interval: int
    use_amp: bool
    amp_backend: Any
    use_dp: bool
    use_ddp: bool
    use_horovod: bool
    data_parallel_device_ids: list[int] | None = None  # the GPUs that the script asks for, whatever stands in for them
    move_metrics_to_cpu = False
    global_rank: int
    world_size: int

    callbacks: list[Any]
    logger: Any
    profiler: Any
    datamodule: Any
    _callback_setup: OwnCallbacks
    _module: Any = None
    _active_run: RunContext | None = None
    _has_ended_a_fit = False  # on the class, so that what a tuner's trial restores leaves it set

    global_step: int = forwarded("_counters.global_step")
    current_epoch: int = forwarded("_counters.current_epoch")
    batch_idx: int = forwarded("_counters.batch_idx")
    total_batch_idx: int = forwarded("_counters.total_batch_idx")

    def __init__(self, release: Release) -> None:
        self._release = release
        self._counters = Counters(release)
        self._metric_store = MetricStore(release)
        self.is_last_batch = False  # of the loader, where that is known
        self.skips_backward = False  # in weight averaging's last epoch, which only refreshes batch norm
        self.split_idx: int | None = None
        self.hiddens: Any = None
        self.should_stop = False
        self.interrupted = False
        self.testing = False
        self.running_sanity_check = False
        self._running_stage: str | None = None

        self.optimizers: list[Any] = []
        self._held_optimizers = HeldOptimizers()
        self._schedulers: list[Any] = []
        self.optimizer_frequencies: list[int] = []

        self.train_dataloader: Any = None
        self.val_dataloaders: list[Any] | None = None
        self.test_dataloaders: list[Any] | None = None
        self.num_training_batches: float = 0
        self.val_check_batch: float = 1
        # One number for all loaders in the releases that pooled them, a list in the others.
        self.num_val_batches: Any = []
        self.num_test_batches: Any = []
        self.num_sanity_val_batches: list[float] = []
        self.predict_dataloaders: list[Any] | None = None
        self.num_predict_batches: list[float] = []
        self.predicted_indices: list[list[list[int]]] = []  # [loader][batch]
        self._loader_sources: dict[str, Callable[[], Any]] = {}  # by split, where they do not replace methods
        self._loaded_in_epoch: dict[str, int] = {}
        self._evaluation_rows: dict[tuple[str, int | None], int] = {}

    @property
    def _transferring_datamodule(self) -> Any:
        """The data module whose transfer hooks are the loop's to call."""
        return self.datamodule

    @property
    def lr_schedulers(self) -> list[Any]:
        if not self._release.lists_copies_of_schedulers:
            return self._schedulers
        # The release copied the weights and the optimizers' states too, which would only cost time here.
        weights = [parameter for each in self.optimizers for parameter in parameters_of(each)]
        shared = [self, self._module, *weights, *(each.state for each in self.optimizers)]
        add_to_summary("quirk", "trainer.lr_schedulers gave copies, so a change to them had no effect.")
        return deepcopy(self._schedulers, {id(each): each for each in shared})

    @lr_schedulers.setter
    def lr_schedulers(self, entries: list[Any]) -> None:
        self._schedulers = entries

    def _stepped_optimizer(self, index: int) -> Any:
        if self._release.holds_optimizers == "never":
            return self.optimizers[index]
        return self._held_optimizers.stepped_for(self.optimizers, index, self._release)

    @abstractmethod
    def log_metrics(self, metrics: dict[str, Any], grad_norm_dic: dict[str, Any], step: int | None = None) -> None:
        """Send one row to the logger."""

    def _flush_loggers(self) -> None:  # noqa: B027
        """Have the loggers write what they hold."""

    @property
    @abstractmethod
    def progress_bar_dict(self) -> dict[str, Any]: ...

    @abstractmethod
    def _wrapped(self, optimizer: Any) -> Any:
        """`optimizer` as a LightningOptimizer."""
