"""`self.log` where a release filed each value under its hook, and the loop read the values at set moments."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from numbers import Number
from typing import Any

import torch
from torch import Tensor

from compat.core.distributed import floating, reduce_over_processes
from compat.core.entry import each_value
from compat.core.reducers import as_tensor, canonical, joined
from compat.core.routing import Metrics
from compat.core.values import batch_weight, is_metric_object
from compat.errors import MisconfigurationException, refusal
from compat.loop.board import Board
from compat.loop.journal_page import Page
from compat.loop.self_log import SelfLog
from compat.loop.state import TrainerState
from compat.releases import Release
from compat.rules import remark

_FIRST_OPTIONS = ("prog_bar", "logger", "on_step", "on_epoch", "reduce_fx")
_WITH_TBPTT = ("tbptt_reduce_fx", "tbptt_pad_token", "enable_graph", "sync_dist", "sync_dist_op", "sync_dist_group")
_WITHOUT_TBPTT = ("enable_graph", "sync_dist", "sync_dist_group")
_LAST_OPTIONS = ("add_dataloader_idx", "batch_size", "metric_attribute", "rank_zero_only")
# No row follows these hooks, so the releases refused what was logged there.
_TOO_LATE_OR_EARLY = ("setup", "teardown", "on_fit_", "on_predict_", "predict", "on_pretrain_", "on_sanity_")
_TOO_LATE = ("on_train_end", "on_validation_end", "on_test_end")
_Held = tuple[dict[Any, Any], float, tuple[Any, ...], Any]  # each split's value, the weight, options, splits' reduction


class Journal(SelfLog):
    def __init__(self, trainer: TrainerState, release: Release, board: Board) -> None:
        super().__init__(release)
        self._trainer, self._release, self._board = trainer, release, board
        self._is_live = release.journal_counts == "live"
        self._order = (*_FIRST_OPTIONS, *(_WITH_TBPTT if release.log_takes_tbptt_options else _WITHOUT_TBPTT))
        self._page = self._new_page(training=True)
        self._validation: Page | None = None  # where one page serves all evaluations
        self._held: dict[tuple[str, str, int | None], _Held] = {}
        self._batch: Any = None
        self._weight: float | None = 1
        self._is_first_batch = True
        self._last_hook: str | None = None
        self._has_ended = False
        self.loader_idx: int | None = None

    def _new_page(self, *, training: bool) -> Page:
        covers = self._release.epoch_values_cover_all_ranks and self._trainer.world_size > 1
        return Page(training, covers_all_ranks=covers, reads_objects_late=not self._is_live)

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
        if isinstance(value, Tensor):
            if self._is_live and (release.log_copies_float32 or value.dtype != torch.float32):
                value = value.clone()  # the row is read later, after `loss += ...` or the optimizer's step
            elif on_epoch and not self._is_live:
                self._watch(name, value)
        if reduce_fx == "default":
            reduce_fx = sync_dist_op if self._is_live and isinstance(sync_dist_op, str) else "mean"
        if reduce_fx != "mean":
            reduce_fx = canonical(reduce_fx)
        if batch_size is not None and release.batch_size_sticks:
            self._weight = batch_size
        is_weighed = on_epoch or not self._is_live
        weight = batch_size if batch_size is not None else self._batch_weight() if is_weighed else 1
        syncs = sync_dist and self._trainer.world_size > 1 and not rank_zero_only
        index = self.loader_idx if add_dataloader_idx else None
        shown = (prog_bar, logger is None or logger, on_step, on_epoch, reduce_fx, enable_graph)

        if not self._is_live:
            if syncs and isinstance(value, Tensor):
                value = reduce_over_processes(value, sync_dist_group, sync_dist_op or "mean")
            apart = self.turn if add_dataloader_idx or self.loader_idx is None else self.loader_idx
            key = (hook if apart is None else f"{hook}.{apart}", name, index)
            splits = self._held[key][0] if key in self._held else {}
            splits[self.steps_run] = value
            self._held[key] = (splits, weight, shown, tbptt_reduce_fx or torch.mean)
            return
        if self._is_first_batch and hook != self._last_hook and (self._page.training or self._validation is not None):
            self._page.start_over(hook)
        self._last_hook = hook
        line = self._page.write(
            hook, name, value, weight, (*shown, syncs, index, None, rank_zero_only), sync_dist_group
        )
        if reduce_fx == "sum" and release.sums_are_weighted and on_epoch and isinstance(value, Tensor):
            line.reducer.update(value * (weight - 1), 1)
        elif release.extremes_start_at_zero and reduce_fx in ("min", "max") and on_epoch and isinstance(value, Tensor):
            line.reducer.update(torch.zeros_like(value), 1)
            remark("quirk", f"The {reduce_fx} of `{name}` over an epoch took in a 0 that was never logged.")

    def _as_number(self, name: str, value: Any) -> Any:
        if is_metric_object(value):
            return value
        if not isinstance(value, (Tensor, Number)) and not hasattr(value, "__array__"):
            raise refusal(
                ValueError(f"`{name}` must be a number, a tensor or a metric object, not {type(value).__name__}.")
            )
        tensor = floating(as_tensor(name, value)).detach()
        return tensor.mean() if self._is_live or tensor.numel() == 1 else tensor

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
        for (hook, name, index), (splits, _, shown, over_splits) in held.items():
            weight = self._page.next_weight(hook, name, index)
            bar, logger, on_step, on_epoch, reduce_fx, graph = shown
            last = whole = [*splits.values()][-1]
            if on_epoch and isinstance(last, Tensor) and self._page.training and (len(splits) > 1 or last.dim()):
                whole = over_splits(joined([*splits.values()]))
            lines = [(name, whole if on_epoch else last, (bar, logger, on_step, on_epoch, reduce_fx), bar or logger)]
            if on_step and on_epoch:
                lines = [
                    (f"{name}_step", last, (bar, logger, True, False, reduce_fx), bar or logger),
                    (f"{name}_epoch", whole, (bar, logger, False, True, reduce_fx), bar or logger),
                    (name, whole, (False, False, False, True, "last"), True),
                ]
            for label, value, routes, is_seen in lines:
                self._page.write(hook, label, value, weight, (*routes, graph, False, index, None, False, is_seen), None)
        if held:
            self._page.order_by_source()

    # The loop's moments

    def start_epoch(self) -> None:
        self._has_ended = False

    def start_batch(self, batch: Any, *, is_first: bool) -> None:
        if self._held:
            self._file_held()
        if self._page is self._validation and self._trainer.split_idx:  # its last split's index, which is not 0
            remark("quirk", "With truncation, each validation's means covered the earlier validations too.")
            is_first = False
        self._batch, self._weight, self._is_first_batch, self.turn = batch, None, is_first, None
        self._has_ended = False

    def start_split(self, split: Any, *, is_first: bool) -> None:
        self._is_first_batch &= is_first
        if not self._release.weighs_whole_batch:
            self._batch, self._weight = split, None

    def end_loader(self) -> None:
        if self._release.evaluation_computes == "after_each_loader":
            self._page.forget_steps()
            self._page.metrics(False, style=self._release)

    def end_batches(self) -> None:
        self.catch_up()
        self._weight = self._batch_weight() if self._release.opening_hooks_lag else 1
        self._batch, self._is_first_batch, self._has_ended = None, True, True
        self.turn = self.loader_idx = None
        if not self._is_live:
            self.show()

    def end_hook(self) -> None:
        if self._has_ended and self._held:
            self.show()

    def end_training_epoch(self) -> None:
        self._page.reset_metric_objects()
        self._last_hook = None
        if not self._release.journal_outlives_epoch:
            self._page = self._new_page(training=True)

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """A fresh page, whose metric objects are reset at the end."""
        self.catch_up()
        self._file_held()
        outer = self._page, self._has_ended, self._batch, self._weight, self.turn
        self._page, self._has_ended, self._weight, self.turn = self._new_page(training=False), False, 1, None
        if self._release.journal_outlives_evaluation and not self._trainer.running_sanity_check:
            self._page = self._validation = self._validation or self._page
            self._is_first_batch, self._last_hook = True, None
        try:
            yield
        finally:
            self._page.reset_metric_objects()
            self._page, self._has_ended, self._batch, self._weight, self.turn = outer
            self._held, self._is_first_batch, self._last_hook, self.loader_idx = {}, True, None, None
            self._has_ended |= self._is_live  # until the next batch, so a plateau on steps reads the epoch's mean

    # Reading

    def catch_up(self) -> None:
        if self._is_live:
            self.show()

    def read(self) -> Metrics:
        """The step's values, or the epoch's once its batches have ended."""
        if self._held:
            self._file_held()
        return self._page.metrics(not self._has_ended, style=self._release)

    def show(self) -> Metrics:
        metrics, board = self.read(), self._board
        board.bar.update(metrics["pbar"])
        if self._page.training or self._has_ended:
            board.callback.update(metrics["callback"])
            board.logged.update(metrics["log"])
        return metrics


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
