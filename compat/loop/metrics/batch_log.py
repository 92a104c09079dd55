"""`self.log` from 1.1 to 1.3: a hook has one value of a name for each batch, which the loop reads at set moments."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from compat.core.distributed import floating, reduce_over_processes
from compat.core.entry import moved
from compat.core.reducers import as_tensor, joined
from compat.core.routing import Metrics
from compat.core.values import batch_weight, placed
from compat.diagnostics import warn_difference
from compat.loop.hooks.dispatch import defines
from compat.loop.metrics.batch_entries import BatchEntries
from compat.loop.metrics.hook_log import HookLog, LogArguments, Routes, of_loader
from compat.loop.metrics.self_log import note_lost
from compat.loop.state import LoopState

_OF_OPTIMIZERS = ("backward", "optimizer_step", "optimizer_zero_grad", "on_before_zero_grad", "on_after_backward")
_Held = tuple[dict[Any, Any], float, Routes, Any]  # each split's value, the weight, its routes, the splits' reduction


class BatchLog(HookLog):
    def __init__(self, trainer: LoopState) -> None:
        super().__init__(trainer)
        self._numbers: set[str] = set()  # the names under which a Python number was put on the GPU
        self._entries = BatchEntries(True, self._numbers)
        self._held: dict[tuple[str, str, int | None], _Held] = {}
        self._batch: Any = None
        self._weight: float | None = 1
        self._has_ended = False
        self._is_fit = True
        self._of_opening_hooks: list[tuple[str, Any, LogArguments, Routes]] = []
        self._steps_before_batch = 0

    def _record(self, name: str, value: Any, options: dict[str, Any]) -> None:
        trainer, release = self._trainer, self._release
        is_unheard = self.scope != "epoch" and self.hook in release.hooks_that_lose_logs
        if is_unheard and self.hook in _OF_OPTIMIZERS and not trainer.automatic_optimization:
            self.hook = "training_step"  # which has called it
        is_number = not isinstance(value, Tensor)
        value, given, routes = self._checked(name, value, options)
        if given.sync_dist and release.sync_copies_value and isinstance(value, Tensor) and trainer.world_size == 1:
            value = value.to(torch.float32, copy=True)
        if self.gpu is not None and isinstance(value, Tensor):
            value = self._placed(name, value, self.gpu, is_number=is_number, is_synced=given.sync_dist)
        self._hold(name, value, given, routes)

    def _placed(self, name: str, value: Tensor, gpu: torch.device, *, is_number: bool, is_synced: bool) -> Tensor:
        if is_number and not is_synced and self._release.logs_to_gpu == "unreduced_numbers":
            self._numbers.update((name, f"{name}_epoch"))
            return placed(value, gpu)
        if self._trainer.move_metrics_to_cpu:
            return value.cpu()
        return placed(value, gpu) if is_synced and self._release.sync_copies_value else value

    def _as_tensor(self, name: str, value: Any) -> Tensor:
        """A counter was not copied, so a later change in place counts."""
        is_kept = isinstance(value, Tensor) and value.numel() == 1
        tensor = (value if is_kept else floating(as_tensor(name, value))).detach()
        return tensor.reshape(()) if tensor.numel() == 1 else tensor

    def _hold(self, name: str, value: Any, given: LogArguments, routes: Routes) -> None:
        hook, adds_index = self.hook, given.add_dataloader_idx
        if hook in self._release.hooks_that_lose_logs:
            note_lost(name, hook)
            if self._release.epoch_end_inherits_abandoned_logs:
                self._of_opening_hooks.append((name, value, given, routes))
            return
        if given.sync_dist and self._trainer.world_size > 1 and not given.rank_zero_only and isinstance(value, Tensor):
            value = reduce_over_processes(value, given.sync_dist_group, given.sync_dist_op or "mean")
        apart = self.turn if adds_index or self.loader_idx is None else self.loader_idx
        key = (hook if apart is None else f"{hook}.{apart}", name, self.loader_idx if adds_index else None)
        splits = self._held[key][0] if key in self._held else {}
        splits[self.steps_run] = value
        weight = self._batch_weight() if given.batch_size is None else given.batch_size
        self._held[key] = (splits, weight, routes, given.tbptt_reduce_fx or torch.mean)

    def _batch_weight(self) -> float:
        if self._weight is None:
            training = self._entries.training
            rule = self._release.training_batch_weight if training else self._release.evaluation_batch_weight
            self._weight = batch_weight(self._batch, rule)
        return self._weight

    def _file_held(self) -> None:
        """Count the one value that each name has for the batch. A forked name keeps the last step's."""
        held, self._held = self._held, {}
        self._entries.start_batch({(hook, index): weight for (hook, _, index), (_, weight, _, _) in held.items()})
        for (hook, name, index), (splits, _, routes, over_splits) in held.items():
            weight = self._entries.next_weight(hook, name, index)
            bar, logger, on_step, on_epoch, reduce_fx, graph = routes
            last = whole = [*splits.values()][-1]
            if on_epoch and isinstance(last, Tensor) and self._entries.training and (len(splits) > 1 or last.dim()):
                whole = over_splits(joined([floating(each) for each in splits.values()]))
            lines = [(name, whole if on_epoch else last, (bar, logger, on_step, on_epoch, reduce_fx), bar or logger)]
            if on_step and on_epoch:
                lines = [
                    (f"{name}_step", last, (bar, logger, True, False, reduce_fx), bar or logger),
                    (f"{name}_epoch", whole, (bar, logger, False, True, reduce_fx), bar or logger),
                    (name, whole, (False, False, False, True, "last"), True),
                ]
            for label, value, shown, is_seen in lines:
                self._entries.write(hook, label, value, weight, (*shown, graph, False, index, None, False, is_seen))
        if held:
            self._entries.order_by_source()
            if self._release.row_has_last_optimizer and self._entries.training:
                self._entries.keep_last_turns([hook for hook, _, _ in held])

    # The loop's moments

    def start_run(self, function: str) -> None:
        self._is_fit = function == "fit"

    def offload(self) -> None:
        """A number became a tensor when it was first read, which for a test's is once the module has left the GPU."""
        shown = self._metric_store.callback
        if not self._is_fit:
            shown.update(moved({name: shown[name] for name in self._numbers & shown.keys()}, "cpu"))

    def expect_batches(self) -> None:
        self._has_ended = False

    def start_batch(self, batch: Any, is_first: bool) -> None:
        if self._held:
            self._file_held()
        self._batch, self._weight, self.turn, self._has_ended = batch, None, None, False
        self._of_opening_hooks, self._steps_before_batch = [], self.steps_run

    def start_split(self, split: Any, is_first: bool) -> None:
        self._batch, self._weight = split, None

    def leave_step(self) -> None:
        for hook, name, _ in self._held:
            if hook.startswith("training_step"):
                warn_difference(
                    f"With precision=16, Lightning {self._release.version} lost `{name}`, since it is logged ahead of "
                    "a manual optimizer.step(). In this run it is kept."
                )
        self.hook = "training_step_end"

    def end_training_batch(self, returned: dict[str, Any], row_waits: bool) -> dict[str, Any]:
        self._metric_store.logged |= returned
        if row_waits:
            return returned
        logged = self.show()["log"]
        self._metric_store.callback |= returned
        return logged | returned

    def end_evaluation_batch(self, is_sanity: bool) -> dict[str, Any]:
        return {} if is_sanity else self.show()["log"]

    def end_batches(self) -> None:
        self._batch, self._weight, self._has_ended = None, 1, True
        self.turn = self.loader_idx = None
        if self._held:
            self._file_held()
        self.show()
        if self._of_opening_hooks and self._entries.training and self.steps_run == self._steps_before_batch:
            self._hand_to_epoch_end()

    def _hand_to_epoch_end(self) -> None:
        if defines(self._trainer._module, "training_epoch_end"):
            outer, self.hook = self.hook, "training_epoch_end"
            for arguments in self._of_opening_hooks:
                self._hold(*arguments)
            self.hook = outer

    def end_hook(self) -> None:
        if self._has_ended and self._held:
            self.show()

    def end_training_epoch(self) -> None:
        self._entries.reset_metric_objects()
        self._entries = BatchEntries(True, self._numbers)

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """Fresh entries, whose metric objects are reset at the end."""
        self._file_held()
        outer = self._entries, self._has_ended, self._batch, self._weight, self.turn
        self._entries = BatchEntries(False, self._numbers)
        self._has_ended, self._weight, self.turn = False, 1, None
        try:
            yield
        finally:
            self._entries.reset_metric_objects()
            self._entries, self._has_ended, self._batch, self._weight, self.turn = outer
            self._held, self.loader_idx = {}, None

    # Reading

    def read(self) -> Metrics:
        if self._held:
            self._file_held()
        if self._has_ended and self._release.epoch_value_has_last_optimizer and self._entries.training:
            self._entries.order_by_optimizer()
        return self._entries.metrics(not self._has_ended, style=self._release)

    def show(self) -> Metrics:
        metrics, store = self.read(), self._metric_store
        store.bar.update(metrics["pbar"])
        if self._entries.training or self._has_ended:
            store.callback.update(metrics["callback"])
            store.logged.update(metrics["log"])
        if self._has_ended:
            store.logged["epoch"] = self._trainer.current_epoch
            self.report(metrics["callback"])
        if self._release.callbacks_lose_epoch:
            store.callback.pop("epoch", None)
        return metrics

    def report(self, metrics: dict[str, Any]) -> None:
        if not self._entries.training and (not self._is_fit or self._release.test_reports_validation):
            self._metric_store.reported.update(metrics)

    def sum_up_evaluation(self, loaders: Sequence[int | None]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        return self.read()["log"], [of_loader(self._metric_store.reported, index, "name_contains") for index in loaders]
