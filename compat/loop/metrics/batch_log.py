"""`self.log` from 1.1 to 1.3: a hook has one value of a name for each batch, which the loop reads at set moments."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from compat.core.distributed import floating, reduce_over_processes
from compat.core.reducers import joined
from compat.core.routing import Metrics
from compat.core.values import batch_weight
from compat.loop.hooks.dispatch import defines
from compat.loop.metrics.batch_entries import Page
from compat.loop.metrics.log_v0 import note_lost
from compat.loop.metrics.log_v1 import Journal, Routes, of_loader
from compat.loop.metrics.store import Board
from compat.loop.state import TrainerState
from compat.releases import Release

_Held = tuple[dict[Any, Any], float, Routes, Any]  # each split's value, the weight, its routes, the splits' reduction


class BatchJournal(Journal):
    def __init__(self, trainer: TrainerState, release: Release, board: Board) -> None:
        super().__init__(trainer, release, board)
        self._page = Page(training=True)
        self._held: dict[tuple[str, str, int | None], _Held] = {}
        self._batch: Any = None
        self._weight: float | None = 1
        self._has_ended = False
        self._is_fit = True
        self._of_opening_hooks: list[tuple[Any, ...]] = []
        self._steps_before_batch = 0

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
    ) -> None:
        hook = self.hook
        if hook in self._habits.unheard_hooks:
            note_lost(name, hook)
            if self._habits.epoch_end_inherits_abandoned_logs:
                self._of_opening_hooks.append(
                    (name, value, routes, batch_size, syncs, sync_op, sync_group, adds_index, over_splits)
                )
            return
        if syncs and isinstance(value, Tensor):
            value = reduce_over_processes(value, sync_group, sync_op or "mean")
        apart = self.turn if adds_index or self.loader_idx is None else self.loader_idx
        key = (hook if apart is None else f"{hook}.{apart}", name, self.loader_idx if adds_index else None)
        splits = self._held[key][0] if key in self._held else {}
        splits[self.steps_run] = value
        weight = self._batch_weight() if batch_size is None else batch_size
        self._held[key] = (splits, weight, routes, over_splits or torch.mean)

    def _batch_weight(self) -> float:
        if self._weight is None:
            training = self._page.training
            rule = self._release.training_batch_weight if training else self._release.evaluation_batch_weight
            self._weight = batch_weight(self._batch, rule)
        return self._weight

    def _file_held(self) -> None:
        """Count the one value that each name has for the batch. A forked name keeps the last step's."""
        held, self._held = self._held, {}
        self._page.start_batch({(hook, index): weight for (hook, _, index), (_, weight, _, _) in held.items()})
        for (hook, name, index), (splits, _, routes, over_splits) in held.items():
            weight = self._page.next_weight(hook, name, index)
            bar, logger, on_step, on_epoch, reduce_fx, graph = routes
            last = whole = [*splits.values()][-1]
            if on_epoch and isinstance(last, Tensor) and self._page.training and (len(splits) > 1 or last.dim()):
                whole = over_splits(joined([floating(each) for each in splits.values()]))
            lines = [(name, whole if on_epoch else last, (bar, logger, on_step, on_epoch, reduce_fx), bar or logger)]
            if on_step and on_epoch:
                lines = [
                    (f"{name}_step", last, (bar, logger, True, False, reduce_fx), bar or logger),
                    (f"{name}_epoch", whole, (bar, logger, False, True, reduce_fx), bar or logger),
                    (name, whole, (False, False, False, True, "last"), True),
                ]
            for label, value, shown, is_seen in lines:
                self._page.write(hook, label, value, weight, (*shown, graph, False, index, None, False, is_seen))
        if held:
            self._page.order_by_source()
            if self._habits.row_has_last_optimizer and self._page.training:
                self._page.keep_last_turns([hook for hook, _, _ in held])

    # The loop's moments

    def start_run(self, function: str) -> None:
        self._is_fit = function == "fit"

    def start_epoch(self) -> None:
        self._has_ended = False

    def start_batch(self, batch: Any, *, is_first: bool) -> None:
        if self._held:
            self._file_held()
        self._batch, self._weight, self.turn, self._has_ended = batch, None, None, False
        self._of_opening_hooks, self._steps_before_batch = [], self.steps_run

    def start_split(self, split: Any, *, is_first: bool) -> None:
        self._batch, self._weight = split, None

    def end_batch(self) -> dict[str, Any]:
        return self.show()["log"]

    def end_batches(self) -> None:
        self._batch, self._weight, self._has_ended = None, 1, True
        self.turn = self.loader_idx = None
        if self._held:
            self._file_held()
        if self._habits.epoch_value_is_last_optimizers and self._page.training:
            self._page.order_by_optimizer()
        self.show()
        if self._of_opening_hooks and self._page.training and self.steps_run == self._steps_before_batch:
            self._hand_to_epoch_end()

    def _hand_to_epoch_end(self) -> None:
        if defines(getattr(self._trainer, "_module", None), "training_epoch_end"):
            outer, self.hook = self.hook, "training_epoch_end"
            for arguments in self._of_opening_hooks:
                self._file(*arguments)
            self.hook = outer

    def end_hook(self) -> None:
        if self._has_ended and self._held:
            self.show()

    def end_training_epoch(self) -> None:
        self._page.reset_metric_objects()
        self._page = Page(training=True)

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """A fresh page, whose metric objects are reset at the end."""
        self._file_held()
        outer = self._page, self._has_ended, self._batch, self._weight, self.turn
        self._page, self._has_ended, self._weight, self.turn = Page(training=False), False, 1, None
        try:
            yield
        finally:
            self._page.reset_metric_objects()
            self._page, self._has_ended, self._batch, self._weight, self.turn = outer
            self._held, self.loader_idx = {}, None

    # Reading

    def read(self) -> Metrics:
        if self._held:
            self._file_held()
        return self._page.metrics(not self._has_ended, style=self._release)

    def show(self) -> Metrics:
        metrics, board = self.read(), self._board
        board.bar.update(metrics["pbar"])
        if self._page.training or self._has_ended:
            board.callback.update(metrics["callback"])
            board.logged.update(metrics["log"])
        if self._has_ended:
            board.logged["epoch"] = self._trainer.current_epoch
            self.report(metrics["callback"])
        if self._habits.callbacks_lose_epoch:
            board.callback.pop("epoch", None)
        return metrics

    def report(self, metrics: dict[str, Any]) -> None:
        if not self._page.training and (not self._is_fit or self._habits.test_reports_validation):
            self._board.reported.update(metrics)

    def sum_up_evaluation(self, loaders: Sequence[int | None]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        return self.read()["log"], [of_loader(self._board.reported, index, "name_contains") for index in loaders]
