"""What the loop needs of a trainer and of the hardware."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import deepcopy
from typing import Any, Protocol

import torch
from torch import nn

from compat.diagnostics import add_to_summary
from compat.loop.optimization.held_optimizers import HeldOptimizers
from compat.releases import Release


class Runtime(Protocol):
    """Where the work runs."""

    device: torch.device
    replicas: int  # how many outputs a step's output is gathered from
    scaler: Any
    moves_batches: bool  # set by the loop: false where its own hooks have put the batch on the device
    accumulating: bool  # set by the loop: no step follows this batch, so ranks need not exchange its gradients

    def setup(self, module: nn.Module) -> None: ...

    def teardown(self, module: nn.Module) -> None: ...

    def bind_step(self, module: nn.Module, name: str, step: Callable[..., Any]) -> Callable[..., Any]:
        """`step`, which is the module's method `name`, made to take a batch as the loader gives it."""

    def share_out(self, loader: Any, *, training: bool) -> Any:
        """This rank's part of `loader`."""

    def average_gradients(self, optimizer: Any) -> None:
        """Average over the ranks, unless the backward pass has."""

    def agree(self, decision: bool, *, unanimous: bool) -> bool:
        """Whether all ranks, or any, have decided so."""


class TrainerState(ABC):
    """The old Trainer's attributes. Scripts read and write them during a run, so the loop keeps no copies."""

    _release: Release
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
    global_rank: int
    world_size: int

    callbacks: list[Any]
    logger: Any
    profiler: Any
    _has_ended_a_fit = False  # on the class, so that what a tuner's trial restores leaves it set

    def __init__(self) -> None:
        self.current_epoch = 0
        self.global_step = 0
        self._windows_done = 0
        self._steps_in_other_mode = 0  # of optimization, automatic or manual
        self.batch_idx = 0
        # What a checkpoint of 1.6 or later says of the progress.
        self.epochs_started = self.epochs_done = self.batches_done = 0
        self.has_validated = False
        self.resumed_validated_loaders = 0  # as the file had it, until this Trainer validates
        self.is_last_batch = False  # of the loader, where that is known
        self.resumed_batches: int | None = None  # of the epoch that a resumed fit goes on with
        self._resumed_epoch: int | None = None  # `current_epoch` becomes this once the sanity check is over
        self.owes_validation = False  # a fit that restarts ahead of its first one may begin with it
        self.skips_backward = False  # in weight averaging's last epoch, which only refreshes batch norm
        self.total_batch_idx = 0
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
        return getattr(self, "datamodule", None)

    @property
    def lr_schedulers(self) -> list[Any]:
        if not self._release.lists_copies_of_schedulers:
            return self._schedulers
        # The release copied the weights and the optimizers' states too, which would only cost time here.
        groups = [group for optimizer in self.optimizers for group in optimizer.param_groups]
        shared = [
            self,
            getattr(self, "_module", None),
            *(each.state for each in self.optimizers),
            *(each for g in groups for each in g["params"]),
        ]
        add_to_summary("quirk", "trainer.lr_schedulers gave copies, so a change to them had no effect.")
        return deepcopy(self._schedulers, {id(each): each for each in shared})

    @lr_schedulers.setter
    def lr_schedulers(self, entries: list[Any]) -> None:
        self._schedulers = entries

    def _stepped_optimizer(self, index: int) -> Any:
        if self._release.holds_optimizers == "never":
            return self.optimizers[index]
        return self._held_optimizers.stepped_for(self.optimizers, index, self._release)

    @property
    def windows_done(self) -> int:
        """The x of the curves. It is `global_step`, until that came to count each optimizer's steps."""
        return self._windows_done if self._release.step_counts == "optimizer_steps" else self.global_step

    @windows_done.setter
    def windows_done(self, count: int) -> None:
        setattr(self, "_windows_done" if self._release.step_counts == "optimizer_steps" else "global_step", count)

    @abstractmethod
    def log_metrics(self, metrics: dict[str, Any], grad_norm_dic: dict[str, Any], step: int | None = None) -> None:
        """Send one row to the logger."""

    @abstractmethod
    def _flush_loggers(self) -> None: ...

    @property
    @abstractmethod
    def progress_bar_dict(self) -> dict[str, Any]: ...

    @abstractmethod
    def _set_accumulation(self) -> None:
        """Set `accumulate_grad_batches` for the current epoch."""

    @abstractmethod
    def _offer_checkpoint(self) -> None:
        """Let the checkpoint callbacks decide whether to save."""

    def _has_checkpoint(self) -> bool:
        """Whether a checkpoint callback has a best file."""
        return False

    def _offer_early_stopping(self) -> None:  # noqa: B027
        """Let the early-stopping callbacks count an epoch that had no validation."""

    @abstractmethod
    def _wrapped(self, optimizer: Any) -> Any:
        """`optimizer` as a LightningOptimizer."""

    @abstractmethod
    def _agree_to_stop(self, wants_to: bool) -> bool:
        """What the ranks decide together. Each must ask at the same moments."""

    @abstractmethod
    def _ask_early_stopping(self) -> bool:
        """Let an early-stopping callback that is not among `callbacks` count this moment. True means stop."""
