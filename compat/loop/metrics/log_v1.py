"""`self.log` where a release filed each value under its hook, and the loop read the values at set moments."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from numbers import Number
from typing import Any

import torch
from torch import Tensor

from compat.core.distributed import floating
from compat.core.entry import each_value
from compat.core.reducers import ReduceFx, as_tensor, canonical
from compat.core.routing import Metrics
from compat.core.values import is_metric_object
from compat.errors import MisconfigurationException, user_error
from compat.loop.metrics.log_v0 import SelfLog
from compat.loop.metrics.store import Board, Kind
from compat.loop.state import TrainerState
from compat.releases import Release
from compat.releases.behaviour.self_log import LoaderResults

_FIRST_OPTIONS = ("prog_bar", "logger", "on_step", "on_epoch", "reduce_fx")
_WITH_TBPTT = ("tbptt_reduce_fx", "tbptt_pad_token", "enable_graph", "sync_dist", "sync_dist_op", "sync_dist_group")
_WITHOUT_TBPTT = ("enable_graph", "sync_dist", "sync_dist_group")
_LAST_OPTIONS = ("add_dataloader_idx", "batch_size", "metric_attribute", "rank_zero_only")
# No row follows these hooks, so the releases refused what was logged there.
_TOO_LATE_OR_EARLY = ("setup", "teardown", "on_fit_", "on_predict_", "predict", "on_pretrain_", "on_sanity_")
_TOO_LATE = ("on_train_end", "on_validation_end", "on_test_end")
_OF_OPTIMIZERS = ("backward", "optimizer_step", "optimizer_zero_grad", "on_before_zero_grad", "on_after_backward")
# The first fields of `Options`: prog_bar, logger, on_step, on_epoch, reduce_fx and enable_graph.
Routes = tuple[bool, bool, bool, bool, ReduceFx, bool]


class Journal(SelfLog, ABC):
    """Reads the arguments of `self.log`, and names the moments of which the loop tells a journal."""

    def __init__(self, trainer: TrainerState, release: Release, board: Board) -> None:
        super().__init__(release)
        self._trainer, self._release, self._board = trainer, release, board
        self._is_live = release.hook_log_counts == "live"
        self._order = (*_FIRST_OPTIONS, *(_WITH_TBPTT if release.log_takes_tbptt_options else _WITHOUT_TBPTT))
        self.loader_idx: int | None = None

    # Writing

    def log(self, name: str, value: Any, positional: Sequence[Any], named: Mapping[str, Any]) -> None:
        if positional:
            named = dict(zip((*self._order, *_LAST_OPTIONS), positional, strict=False), **named)
        if self._from_replicas is None:
            self._write(name, value, **named)
        else:
            self._from_replicas.setdefault(name, ([], dict(named)))[0].append(value)

    def _record(self, name: str, value: Any, options: dict[str, Any]) -> None:
        self._write(name, value, **options)

    def _write(
        self,
        name: str,
        value: Any,
        prog_bar: bool = False,
        logger: bool | None = True,
        on_step: bool | None = None,
        on_epoch: bool | None = None,
        reduce_fx: Any = "default",
        enable_graph: bool = False,
        sync_dist: bool = False,
        sync_dist_op: Any = None,
        sync_dist_group: Any = None,
        add_dataloader_idx: bool = True,
        batch_size: float | None = None,
        metric_attribute: str | None = None,
        rank_zero_only: bool | None = False,
        tbptt_reduce_fx: Any = None,
        tbptt_pad_token: Any = None,
    ) -> None:
        hook, release = self.hook, self._release
        if self.scope == "epoch":
            _check_outside_batch(name, hook, on_step, on_epoch)
        elif hook in self._habits.unheard_hooks and hook in _OF_OPTIMIZERS and not self._trainer.automatic_optimization:
            hook = self.hook = "training_step"  # which has called it
        step_hooks = release.hooks_that_log_steps
        is_for_step = self.scope == "training" and (step_hooks is None or hook in step_hooks)
        on_step, on_epoch = (
            is_for_step if on_step is None else on_step,
            not is_for_step if on_epoch is None else on_epoch,
        )
        if not isinstance(value, Tensor) or value.dim() or not value.is_floating_point():
            value = each_value(value, partial(self._as_number, name))
        if not enable_graph and isinstance(value, Tensor) and value.requires_grad:
            value = value.detach()
        if sync_dist and self._habits.sync_copies_value and isinstance(value, Tensor):
            value = value.to(torch.float32, copy=True) if self._trainer.world_size == 1 else value
        if reduce_fx == "default":
            reduce_fx = sync_dist_op if self._is_live and isinstance(sync_dist_op, str) else "mean"
        if reduce_fx != "mean":
            reduce_fx = canonical(reduce_fx)
        syncs = sync_dist and self._trainer.world_size > 1 and not rank_zero_only
        routes = (prog_bar, logger is None or logger, on_step, on_epoch, reduce_fx, enable_graph)
        self._file(
            name, value, routes, batch_size, syncs, sync_dist_op, sync_dist_group, add_dataloader_idx, tbptt_reduce_fx
        )

    @abstractmethod
    def _file(
        self,
        name: str,
        value: Any,
        routes: Routes,
        batch_size: float | None,
        syncs: bool,
        sync_op: Any,
        sync_group: Any,
        adds_index: bool,
        over_splits: Any,
    ) -> None: ...

    def _as_number(self, name: str, value: Any) -> Any:
        if is_metric_object(value):
            return value
        if not isinstance(value, (Tensor, Number)) and not hasattr(value, "__array__"):
            raise user_error(
                ValueError(f"`{name}` must be a number, a tensor or a metric object, not {type(value).__name__}.")
            )
        # Up to 1.3 a counter was not copied, so a later change in place counts.
        is_kept = isinstance(value, Tensor) and not self._is_live and value.numel() == 1
        tensor = (value if is_kept else floating(as_tensor(name, value))).detach()
        if tensor.numel() == 1:
            return tensor.reshape(())
        return tensor.mean() if self._is_live else tensor

    # The loop's moments

    @abstractmethod
    def start_run(self, function: str) -> None:
        """`function` is the Trainer's method that runs."""

    @abstractmethod
    def start_epoch(self) -> None: ...

    def open_batch(self) -> None:
        """Ahead of a training batch's opening hooks, in the releases that call `start_batch` after them."""

    @abstractmethod
    def start_batch(self, batch: Any, *, is_first: bool) -> None: ...

    @abstractmethod
    def start_split(self, split: Any, *, is_first: bool) -> None: ...

    @abstractmethod
    def end_batch(self) -> dict[str, Any]:
        """Put the step's values on the board, and return those for the logger."""

    def end_loader(self) -> None:
        """After the batches of each evaluation loader."""

    @abstractmethod
    def end_batches(self) -> None: ...

    def end_hook(self) -> None:
        """After each hook that lies outside the batches."""

    @abstractmethod
    def end_training_epoch(self) -> None: ...

    @abstractmethod
    def evaluating(self) -> AbstractContextManager[None]: ...

    def start_evaluation_epoch(self) -> None:
        """After `on_validation_start` or `on_test_start`."""

    def end_evaluation(self) -> None:
        """After `on_validation_end` or `on_test_end`."""

    def checking_sanity(self) -> AbstractContextManager[None]:
        return nullcontext()

    # Reading

    def catch_up(self, kind: Kind) -> None:
        """Something is about to read that part of the board."""

    @abstractmethod
    def read(self) -> Metrics:
        """The step's values, or the epoch's once its batches have ended."""

    @abstractmethod
    def show(self) -> Metrics:
        """Read the values, and put them on the board."""

    def report(self, metrics: dict[str, Any]) -> None:
        """Add to what `test` and `validate` return, in the releases that read an evaluation's returned dicts."""

    @abstractmethod
    def sum_up_evaluation(self, loaders: Sequence[int | None]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        """The row for the logger, and the result of each loader."""


def of_loader(metrics: Mapping[str, Any], index: int | None, rule: LoaderResults) -> dict[str, Any]:
    """`metrics` without the names of other loaders."""
    mark = f"dataloader_idx_{index or 0}"
    return {
        name: value
        for name, value in metrics.items()
        if "dataloader_idx" not in name or (name.endswith(mark) if rule == "name_ends" else mark in name)
    }


def _check_outside_batch(name: str, hook: str, on_step: bool | None, on_epoch: bool | None) -> None:
    if hook in _TOO_LATE or hook.startswith(_TOO_LATE_OR_EARLY):
        raise MisconfigurationException(
            f"self.log({name!r}) cannot be called in {hook}, since no row follows it. Use self.logger.log_metrics."
        )
    if hook.endswith("epoch_end") and (on_step or on_epoch is False):
        raise MisconfigurationException(
            f"self.log({name!r}) was called in {hook}, where there is only the epoch's value. "
            "Leave out on_step and on_epoch."
        )
