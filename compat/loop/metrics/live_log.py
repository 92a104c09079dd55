"""`self.log` from 1.4: each call counts, and whatever reads the Trainer's metrics gets the values as they are."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, cast

import torch
from torch import Tensor

from compat.core.distributed import floating
from compat.core.entry import each_value, moved
from compat.core.reducers import as_tensor
from compat.core.routing import Metrics
from compat.core.values import batch_weight, placed
from compat.errors import user_error
from compat.loop.metrics.hook_log import HookLog, of_loader
from compat.loop.metrics.live_entries import LiveEntries
from compat.loop.state import LoopState
from compat.releases import Release

_LOOPS = ("fit", "val", "validate", "test", "predict")  # "val" is the validation within a fit
_OPTIMIZER_HOOKS = ("backward", "optimizer_step", "optimizer_zero_grad", "")
_CLOSING_HOOKS = ("on_train_batch_end", "on_batch_end")


class LastingState:
    """What lasts as long as the Trainer does."""

    def __init__(self, release: Release) -> None:
        self.entries = {loop: LiveEntries(release, training=loop == "fit") for loop in _LOOPS}
        self.has_ended = False  # the batches of an epoch or of an evaluation
        self.last_hook: str | None = None
        self.is_first_batch = self.is_first_split = True


class LiveLog(HookLog):
    def __init__(self, trainer: LoopState) -> None:
        super().__init__(trainer)
        release, metrics = self._release, self._metric_store
        self._lasting = metrics.live_log_state or LastingState(release)
        metrics.live_log_state, metrics.read_live = self._lasting, self.read
        self._entries = self._lasting.entries["fit"]
        self._all_ranks = release.epoch_values_cover_all_ranks and trainer.world_size > 1
        self._is_offloaded = False
        self._whole_batch: Any = None  # until the hooks that close a training batch take its size again
        self._of_loaders: list[dict[str, Any]] = []  # what the logger is due for each loader that has ended

    def _record(self, name: str, value: Any, options: dict[str, Any]) -> None:
        lasting, entries, release, hook = self._lasting, self._entries, self._release, self.hook
        value, given, routes = self._checked(name, value, options)
        batch_size = given.batch_size
        if release.optimizer_hooks_log_as_step and hook in _OPTIMIZER_HOOKS and self.scope == "training":
            hook = "training_step"
        if not isinstance(value, Tensor):
            _refuse_nested(name, value)
            value = each_value(value, self._kept)
        elif release.logs_in_float32:
            value = self._kept(value)
        else:
            value = value.clone()  # the row is read later, after `loss += ...` or the optimizer's step
        if self.gpu is not None and release.logs_to_gpu == "everything":
            value = self._placed(value, self.gpu)
        if hook != lasting.last_hook and lasting.is_first_batch and lasting.is_first_split:
            entries.reset(objects=False, hook=hook)
        lasting.last_hook = hook

        if self._whole_batch is not None and hook in _CLOSING_HOOKS:
            entries.batch, entries.weight, self._whole_batch = self._whole_batch, None, None
        if batch_size is None:
            batch_size = self._weight() if routes[3] else 1  # only `on_epoch` needs one
        elif release.batch_size_sticks:
            entries.weight = batch_size
        syncs = given.sync_dist and self._trainer.world_size > 1 and not given.rank_zero_only
        asked = (*routes, syncs, entries.loader if given.add_dataloader_idx else None)
        entries.write(hook, name, value, batch_size, asked, given.sync_dist_group)

    def _as_tensor(self, name: str, value: Any) -> Tensor:
        tensor = floating(as_tensor(name, value)).detach()
        return tensor.reshape(()) if tensor.numel() == 1 else tensor.mean()

    def _reduction_implied_by(self, sync_dist_op: Any) -> str:
        return sync_dist_op if isinstance(sync_dist_op, str) else "mean"

    def _kept(self, value: Any) -> Any:
        if not isinstance(value, Tensor):
            return value
        if self._release.logs_in_float32:
            value = value.float()
        return value.clone() if self._release.log_copies_float32 else value

    def _placed(self, value: Any, gpu: torch.device) -> Any:
        is_covered = self._entries.training or self._release.offloads_evaluation_logs
        device = torch.device("cpu") if is_covered and self._trainer.move_metrics_to_cpu else gpu
        return each_value(value, lambda part: placed(part, device) if isinstance(part, Tensor) else part)

    def _weight(self) -> float:
        entries, release = self._entries, self._release
        if entries.weight is None:
            rule = release.training_batch_weight if entries.training else release.evaluation_batch_weight
            entries.weight = batch_weight(entries.batch, rule)
        return entries.weight

    # The loop's moments

    def start_run(self, function: str) -> None:
        self._entries = self._lasting.entries.get(function, self._entries)
        if not self._release.metrics_outlive_run:
            self._metric_store.clear()
            self._reset()

    def end_with_error(self) -> None:
        self.show()

    def offload(self) -> None:
        if not self._release.offloads_state:
            return
        store, self._is_offloaded = self._metric_store, True
        store.callback, store.logged, store.bar = (
            moved(held, "cpu") for held in (store.callback, store.logged, store.bar)
        )

    def _reset(self, *, numbers: bool = True) -> None:
        self._entries.reset(numbers=numbers)
        self._entries.end_epoch()
        self._lasting.is_first_batch = self._lasting.is_first_split = True
        self._lasting.last_hook = None

    def expect_batches(self) -> None:
        self._lasting.has_ended = False

    def start_batch(self, batch: Any, is_first: bool) -> None:
        lasting, entries = self._lasting, self._entries
        lasting.has_ended, lasting.is_first_batch = False, is_first
        entries.batch, entries.weight, entries.loader = batch, None, self.loader_idx
        if entries.training and self._release.batch_size_ends_with_steps:
            self._whole_batch = batch

    def start_split(self, split: Any, is_first: bool) -> None:
        self._lasting.is_first_split = is_first
        if not self._release.weighs_whole_batch:
            self._entries.batch, self._entries.weight = split, None

    def end_training_batch(self, returned: dict[str, Any], row_waits: bool) -> dict[str, Any]:
        self._metric_store.logged |= returned
        logged = self._end_batch()
        self._metric_store.callback |= returned
        return logged | returned

    def end_evaluation_batch(self, is_sanity: bool) -> dict[str, Any]:
        return self._end_batch()

    def _end_batch(self) -> dict[str, Any]:
        entries, store = self._entries, self._metric_store
        if self._release.weighs_whole_batch:
            entries.batch, entries.weight = None, 1
        metrics = entries.metrics(True)
        store.callback |= metrics["callback"]
        store.logged |= metrics["log"]
        store.bar |= metrics["pbar"]
        return metrics["log"]

    def end_loader(self) -> None:
        if self._release.evaluation_computes == "after_each_loader":
            self._end_reached()
            self._of_loaders.append({} if self._trainer.running_sanity_check else self.show()["log"])

    def _end_reached(self) -> None:
        lasting = self._lasting
        lasting.has_ended = lasting.is_first_batch = lasting.is_first_split = True

    def end_batches(self) -> None:
        entries = self._entries
        self._end_reached()
        if not self._release.weighs_whole_batch:
            entries.weight = self._weight() if self._release.opening_hooks_lag else 1
        entries.batch = entries.loader = self.loader_idx = self._whole_batch = None

    def end_training_epoch(self) -> None:
        self._lasting.last_hook = None
        self._entries.reset(numbers=not self._release.self_log_outlives_epoch)
        self._entries.end_epoch()

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """After an error or Ctrl-C, this evaluation's values stay the ones that are read."""
        outer = self._entries
        self._entries, self._of_loaders = self._lasting.entries["val"] if outer.training else outer, []
        yield
        self._entries = outer

    def end_evaluation(self) -> None:
        if self._trainer.running_sanity_check and self._release.metrics_outlive_run:
            self._metric_store.clear()
        self._reset(numbers=not self._release.self_log_outlives_evaluation)

    @contextmanager
    def checking_sanity(self) -> Iterator[None]:
        outer, self._entries = self._entries, self._lasting.entries["val"]
        if not self._release.metrics_outlive_run:
            self._reset()
            self._metric_store.clear()
        yield
        self._reset()
        self._metric_store.clear()
        self._entries = outer

    # Reading

    @property
    def entries(self) -> LiveEntries:
        """The entries of the loop that is running."""
        return self._entries

    def read(self) -> Metrics:
        metrics = self._entries.metrics(not self._lasting.has_ended, all_ranks=self._all_ranks)
        return cast(Metrics, moved(metrics, "cpu")) if self._is_offloaded else metrics

    def show(self) -> Metrics:
        metrics, store = self.read(), self._metric_store
        store.callback.update(metrics["callback"])
        store.logged.update(metrics["log"])
        store.bar.update(metrics["pbar"])
        return metrics

    def sum_up_evaluation(self, loaders: Sequence[int | None]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        metrics, rule = self.show(), self._release.loader_results
        self._lasting.last_hook = None
        row = metrics["log"]
        if rule == "source_and_epoch":
            of_loaders = self._of_loaders or [{} for _ in loaders]
            first_wins = {name: value for each in reversed(of_loaders) for name, value in each.items()}
            return first_wins | row, [each | row for each in of_loaders]
        if rule == "source":
            read = self._entries.metrics
            return row, [read(False, all_ranks=self._all_ranks, only_of=index)["callback"] for index in loaders]
        return row, [of_loader(metrics["callback"], index, rule) for index in loaders]


def _refuse_nested(name: str, value: Any) -> None:
    if isinstance(value, Mapping) and any(isinstance(part, Mapping) for part in value.values()):
        raise user_error(ValueError(f"`{name}` is a dict that holds a dict, which self.log cannot take. Flatten it."))
