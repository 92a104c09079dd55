"""What `self.log` was given in one of a Trainer's loops, from 1.4: training, its validation, `validate` or `test`."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from compat.core.entry import Entry, Options
from compat.core.routing import Metrics
from compat.core.values import step_value
from compat.diagnostics import add_to_summary
from compat.releases import Release

_OF_NOTHING = {"mean": math.nan, "sum": 0.0, "min": math.inf, "max": -math.inf}


@dataclass(eq=False)
class _Cell(Entry):
    """One number or metric object. A logged dict has one for each key."""

    latest: Any = None  # the step's value as it was when logged, since a metric object moves on
    computed: Any = None  # kept, since one rank may read it more often than the others
    is_of_earlier_epoch: bool = False

    @property
    def is_object(self) -> bool:
        return self.value is not None and not isinstance(self.value, Tensor)


@dataclass(eq=False)
class _Line:
    """One name, as one hook logs it."""

    hook: str
    asked: tuple[Any, ...]  # the fields of its options, which are quick to compare
    options: Options
    source: int | None  # the loader that was running
    label: str
    labels: tuple[str, str]  # for the epoch's value and for the step's
    cells: dict[Any, _Cell] = field(default_factory=dict)  # a value that is no dict has the key None
    is_hidden: bool = False


class LivePage:
    def __init__(self, release: Release, *, training: bool) -> None:
        self.training = training
        self._release, self._habits = release, release
        self._lines: dict[tuple[str, str, int | None], _Line] = {}
        self.loader: int | None = None  # the one that is running, of several
        self.batch: Any = None
        self.weight: float | None = 1  # None until it is taken from the batch

    def write(self, hook: str, name: str, value: Any, weight: float, asked: tuple[Any, ...], group: Any) -> None:
        """`asked` holds the fields of `Options`, in order."""
        key = hook, name, asked[7]
        line = self._lines.get(key)
        if line is None or line.asked != asked:
            line = self._lines[key] = self._new_line(hook, name, asked, line)
        line.source, line.is_hidden = self.loader, False
        options, release = line.options, self._release
        is_dict = not isinstance(value, Tensor) and isinstance(value, Mapping)
        if line.cells and is_dict == (None in line.cells):
            line.cells = {}
        for part, each in value.items() if is_dict else ((None, value),):
            cell = line.cells.get(part)
            if cell is None:
                cell = line.cells[part] = _Cell(name, options)
            cell.sync_group, cell.computed = group, None
            cell.update(each, weight)
            if not isinstance(each, Tensor):
                cell.latest = step_value(each)
                continue
            cell.latest = each if options.on_epoch and not self._habits.syncs_forked_steps else cell.value
            if cell.is_of_earlier_epoch:
                cell.is_of_earlier_epoch = False
                add_to_summary("quirk", f"The value of `{name}` for an epoch also covered earlier epochs or runs.")
            if options.on_epoch and options.reduce_fx != "mean":
                if options.reduce_fx == "sum" and release.sums_are_weighted:
                    cell.reducer.update(each * (weight - 1), 1)
                elif options.reduce_fx in ("min", "max") and release.extremes_start_at_zero:
                    cell.reducer.update(torch.zeros_like(each), 1)
                    add_to_summary(
                        "quirk", f"The {options.reduce_fx} of `{name}` over an epoch took in a 0 that was never logged."
                    )

    def _new_line(self, hook: str, name: str, asked: tuple[Any, ...], earlier: _Line | None) -> _Line:
        options = Options(*asked)
        suffix = "" if options.dataloader_idx is None else f"/dataloader_idx_{options.dataloader_idx}"
        step, epoch = self._release.fork_names if options.on_step and options.on_epoch else ("{}", "{}")
        labels = epoch.format(name) + suffix, step.format(name) + suffix
        line = _Line(hook, asked, options, self.loader, name + suffix, labels)
        if earlier is not None and earlier.options.reduce_fx == options.reduce_fx:
            line.cells = earlier.cells
            for cell in line.cells.values():
                cell.options = options
        return line

    def metrics(self, on_step: bool, *, all_ranks: bool = False, only_of: int | None = None) -> Metrics:
        """The step's values or the epoch's. It runs for each batch, so a lone tensor's step value costs no call."""
        callback, log, bar = {}, {}, {}
        is_filtered = only_of is not None or self._habits.reads_current_loader
        source = self.loader if only_of is None else only_of
        for line in self._lines.values():
            options = line.options
            if line.is_hidden or not (options.on_step if on_step else options.on_epoch):
                continue
            if is_filtered and line.source != source:
                continue
            value: Any
            if None in line.cells:
                value = line.cells[None].latest if on_step else self._epoch_value(line.cells[None], all_ranks)
            else:
                parts = {
                    part: cell.latest if on_step else self._epoch_value(cell, all_ranks)
                    for part, cell in line.cells.items()
                }
                value = {part: each for part, each in parts.items() if each is not None} or None
            if value is None:
                continue
            label = line.labels[on_step]
            if options.logger:
                log[label] = value
            if options.prog_bar:
                bar[label] = value
            if self.training or not on_step:
                callback[line.label] = callback[label] = value
        return {"callback": callback, "log": log, "pbar": bar}

    def _epoch_value(self, cell: _Cell, all_ranks: bool) -> Any:
        if cell.computed is not None:
            return cell.computed
        if cell.is_object:
            cell.computed = cell.on_epoch()
        elif cell.value is None:
            return self._of_nothing(cell)
        else:
            cell.reducer.in_float32 = self._habits.logs_in_float32
            cell.computed = cell.reducer.compute(sync=cell._sync) if all_ranks else cell.on_epoch()
        return cell.computed

    def _of_nothing(self, cell: _Cell) -> Tensor:
        """A dict stayed in sight after a reset, with what its reductions start from."""
        reduction = cell.options.reduce_fx
        starts_at_zero = reduction in ("min", "max") and self._release.extremes_start_at_zero
        return torch.tensor(0.0 if starts_at_zero else _OF_NOTHING.get(str(reduction), math.nan))

    def reset(self, *, numbers: bool = True, objects: bool = True, hook: str | None = None) -> None:
        """A `hook` limits that to what it logged under a name without a loader's index."""
        for line, cell in self._cells():
            if hook is not None and (line.hook != hook or line.options.dataloader_idx is not None):
                continue
            if cell.is_object and objects:
                cell.value.reset()
            elif not cell.is_object and numbers:
                cell.reset()
                cell.latest, cell.computed, cell.is_of_earlier_epoch = None, None, False
            else:
                continue
            line.is_hidden = None in line.cells

    def end_epoch(self) -> None:
        """Note which numbers no reset has cleared."""
        for line, cell in self._cells():
            cell.is_of_earlier_epoch = line.options.on_epoch and isinstance(cell.value, Tensor)

    def _cells(self) -> Iterator[tuple[_Line, _Cell]]:
        return ((line, cell) for line in self._lines.values() for cell in line.cells.values())
