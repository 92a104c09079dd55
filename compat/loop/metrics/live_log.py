"""`self.log` from 1.4: each call counts, and whatever reads the Trainer's metrics gets the values as they are."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from torch import Tensor

from compat.core.entry import each_value
from compat.core.routing import Metrics
from compat.core.values import batch_weight
from compat.loop.metrics.live_entries import LivePage
from compat.loop.metrics.log_v1 import Journal, Routes, of_loader
from compat.loop.metrics.store import Board, Kind
from compat.loop.state import TrainerState
from compat.releases import Release

_LOOPS = ("fit", "val", "validate", "test", "predict")  # "val" is the validation within a fit
_OPTIMIZER_HOOKS = ("backward", "optimizer_step", "optimizer_zero_grad", "")
_CLOSING_HOOKS = ("on_train_batch_end", "on_batch_end")


class _Book:
    """What lasts as long as the Trainer does."""

    def __init__(self, release: Release) -> None:
        self.pages = {loop: LivePage(release, training=loop == "fit") for loop in _LOOPS}
        self.has_ended = False  # the batches of an epoch or of an evaluation
        self.last_hook: str | None = None
        self.is_first_batch = self.is_first_split = True


class LiveJournal(Journal):
    def __init__(self, trainer: TrainerState, release: Release, board: Board) -> None:
        super().__init__(trainer, release, board)
        self._book = board.book = board.book or _Book(release)
        self._page = self._book.pages["fit"]
        self._all_ranks = release.epoch_values_cover_all_ranks and trainer.world_size > 1
        self._whole_batch: Any = None  # until the hooks that close a training batch take its size again
        self._of_loaders: list[dict[str, Any]] = []  # what the logger is due for each loader that has ended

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
        book, page, habits, hook = self._book, self._page, self._habits, self.hook
        if habits.optimizer_hooks_log_as_step and hook in _OPTIMIZER_HOOKS and self.scope == "training":
            hook = "training_step"
        if not isinstance(value, Tensor):
            value = each_value(value, self._kept)
        elif habits.logs_in_float32:
            value = self._kept(value)
        else:
            value = value.clone()  # the row is read later, after `loss += ...` or the optimizer's step
        if hook != book.last_hook and book.is_first_batch and book.is_first_split:
            page.reset(objects=False, hook=hook)
        book.last_hook = hook

        if self._whole_batch is not None and hook in _CLOSING_HOOKS:
            page.batch, page.weight, self._whole_batch = self._whole_batch, None, None
        if batch_size is None:
            batch_size = self._weight() if routes[3] else 1
        elif self._release.batch_size_sticks:
            page.weight = batch_size
        page.write(hook, name, value, batch_size, (*routes, syncs, page.loader if adds_index else None), sync_group)

    def _kept(self, value: Any) -> Any:
        if not isinstance(value, Tensor):
            return value
        if self._habits.logs_in_float32:
            value = value.float()
        return value.clone() if self._release.log_copies_float32 else value

    def _weight(self) -> float:
        page, release = self._page, self._release
        if page.weight is None:
            rule = release.training_batch_weight if page.training else release.evaluation_batch_weight
            page.weight = batch_weight(page.batch, rule)
        return page.weight

    # The loop's moments

    def start_run(self, function: str) -> None:
        self._page = self._book.pages.get(function, self._page)
        if not self._release.metrics_outlive_run:
            self._board.clear()
            self._reset()

    def _reset(self, *, numbers: bool = True) -> None:
        self._page.reset(numbers=numbers)
        self._page.end_epoch()
        self._book.is_first_batch, self._book.is_first_split, self._book.last_hook = True, True, None

    def start_epoch(self) -> None:
        self._book.has_ended = False

    def open_batch(self) -> None:
        self._book.has_ended = False

    def start_batch(self, batch: Any, *, is_first: bool) -> None:
        book, page = self._book, self._page
        book.has_ended, book.is_first_batch = False, is_first
        page.batch, page.weight, page.loader = batch, None, self.loader_idx
        if page.training and self._habits.batch_size_ends_with_steps:
            self._whole_batch = batch

    def start_split(self, split: Any, *, is_first: bool) -> None:
        self._book.is_first_split = is_first
        if not self._release.weighs_whole_batch:
            self._page.batch, self._page.weight = split, None

    def end_batch(self) -> dict[str, Any]:
        page, board = self._page, self._board
        if self._release.weighs_whole_batch:
            page.batch, page.weight = None, 1
        metrics = page.metrics(True)
        board.callback |= metrics["callback"]
        board.logged |= metrics["log"]
        board.bar |= metrics["pbar"]
        return metrics["log"]

    def end_loader(self) -> None:
        if self._release.evaluation_computes == "after_each_loader":
            self._end_reached()
            self._of_loaders.append({} if self._trainer.running_sanity_check else self.show()["log"])

    def _end_reached(self) -> None:
        book = self._book
        book.has_ended = book.is_first_batch = book.is_first_split = True

    def end_batches(self) -> None:
        page = self._page
        self._end_reached()
        if not self._release.weighs_whole_batch:
            page.weight = self._weight() if self._release.opening_hooks_lag else 1
        page.batch = page.loader = self.loader_idx = self._whole_batch = None

    def end_training_epoch(self) -> None:
        self._book.last_hook = None
        self._page.reset(numbers=not self._release.hook_log_outlives_epoch)
        self._page.end_epoch()

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """After an error or Ctrl-C, this evaluation's values stay the ones that are read."""
        outer = self._page
        self._page, self._of_loaders = self._book.pages["val"] if outer.training else outer, []
        yield
        self._page = outer

    def start_evaluation_epoch(self) -> None:
        self._book.has_ended = False

    def end_evaluation(self) -> None:
        if self._trainer.running_sanity_check and self._release.metrics_outlive_run:
            self._board.clear()
        self._reset(numbers=not self._release.hook_log_outlives_evaluation)

    @contextmanager
    def checking_sanity(self) -> Iterator[None]:
        outer, self._page = self._page, self._book.pages["val"]
        if not self._release.metrics_outlive_run:
            self._reset()
            self._board.clear()
        yield
        self._reset()
        self._board.clear()
        self._page = outer

    # Reading

    def catch_up(self, kind: Kind) -> None:
        self._board.of_kind(kind).update(self.read()[kind])

    def read(self) -> Metrics:
        return self._page.metrics(not self._book.has_ended, all_ranks=self._all_ranks)

    def show(self) -> Metrics:
        metrics, board = self.read(), self._board
        board.callback.update(metrics["callback"])
        board.logged.update(metrics["log"])
        board.bar.update(metrics["pbar"])
        return metrics

    def sum_up_evaluation(self, loaders: Sequence[int | None]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        metrics, rule = self.show(), self._habits.loader_results
        self._book.last_hook = None
        row = metrics["log"]
        if rule == "source_and_epoch":
            of_loaders = self._of_loaders or [{} for _ in loaders]
            first_wins = {name: value for each in reversed(of_loaders) for name, value in each.items()}
            return first_wins | row, [each | row for each in of_loaders]
        if rule == "source":
            read = self._page.metrics
            return row, [read(False, all_ranks=self._all_ranks, only_of=index)["callback"] for index in loaders]
        return row, [of_loader(metrics["callback"], index, rule) for index in loaders]
