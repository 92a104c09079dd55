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
from compat.loop.metrics.running_sums import Float32Sum, RunningSum
from compat.releases import Release

_OF_NOTHING = {"mean": math.nan, "sum": 0.0, "min": math.inf, "max": -math.inf}


@dataclass(eq=False)
class _Value(Entry):
    """One number or metric object. A logged dict has one for each key."""

    latest: Any = None  # the step's value as it was when logged, since a metric object moves on
    computed: Any = None  # kept, since one rank may read it more often than the others
    is_of_earlier_epoch: bool = False

    @property
    def is_object(self) -> bool:
        return self.value is not None and not isinstance(self.value, Tensor)


@dataclass(eq=False)
class _LoggedName:
    """One name, as one hook logs it."""

    hook: str
    asked: tuple[Any, ...]  # the fields of its options, which are quick to compare
    options: Options
    source: int | None  # the loader that was running
    label: str
    labels: tuple[str, str]  # for the epoch's value and for the step's
    parts: dict[Any, _Value] = field(default_factory=dict)  # a value that is no dict has the key None
    is_hidden: bool = False


class LiveEntries:
    def __init__(self, release: Release, *, training: bool) -> None:
        self.training = training
        self._release = release
        self._names: dict[tuple[str, str, int | None], _LoggedName] = {}
        self.loader: int | None = None  # the one that is running, of several
        self.batch: Any = None
        self.weight: float | None = 1  # None until it is taken from the batch

    def write(self, hook: str, name: str, value: Any, weight: float, asked: tuple[Any, ...], group: Any) -> None:
        """`asked` holds the fields of `Options`, in order."""
        key = hook, name, asked[7]
        logged = self._names.get(key)
        if logged is None or logged.asked != asked:
            logged = self._names[key] = self._new_name(hook, name, asked, logged)
        logged.source, logged.is_hidden = self.loader, False
        options, release = logged.options, self._release
        if options.reduce_fx == "sum" and not release.sums_are_weighted:
            weight = 1
        is_dict = not isinstance(value, Tensor) and isinstance(value, Mapping)
        if logged.parts and is_dict == (None in logged.parts):
            logged.parts = {}
        for key_in_dict, each in value.items() if is_dict else ((None, value),):
            part = logged.parts.get(key_in_dict)
            if part is None:
                part = logged.parts[key_in_dict] = _Value(name, options)
                part.reducer = (Float32Sum if release.logs_in_float32 else RunningSum)(name, options.reduce_fx)
            part.sync_group, part.computed = group, None
            part.update(each, weight)
            if not isinstance(each, Tensor):
                part.latest = step_value(each)
                continue
            part.latest = each if options.on_epoch and not release.syncs_forked_steps else part.value
            if part.is_of_earlier_epoch:
                part.is_of_earlier_epoch = False
                add_to_summary("quirk", f"The value of `{name}` for an epoch also covered earlier epochs or runs.")
            if options.on_epoch and options.reduce_fx in ("min", "max") and release.extremes_start_at_zero:
                part.reducer.update(torch.zeros_like(each), 1)
                add_to_summary(
                    "quirk", f"The {options.reduce_fx} of `{name}` over an epoch included a 0 that was never logged."
                )

    def _new_name(self, hook: str, name: str, asked: tuple[Any, ...], earlier: _LoggedName | None) -> _LoggedName:
        options = Options(*asked)
        suffix = "" if options.dataloader_idx is None else f"/dataloader_idx_{options.dataloader_idx}"
        step, epoch = self._release.fork_names if options.on_step and options.on_epoch else ("{}", "{}")
        labels = epoch.format(name) + suffix, step.format(name) + suffix
        logged = _LoggedName(hook, asked, options, self.loader, name + suffix, labels)
        if earlier is not None and earlier.options.reduce_fx == options.reduce_fx:
            logged.parts = earlier.parts
            for part in logged.parts.values():
                part.options = options
        return logged

    def keys(self) -> list[str]:
        """The keys of the entries, as the releases spelled them."""
        return [".".join(str(part) for part in key if part is not None) for key in self._names]

    def metrics(self, on_step: bool, *, all_ranks: bool = False, only_of: int | None = None) -> Metrics:
        """The step's values or the epoch's. It runs for each batch, so a lone tensor's step value costs no call."""
        callback, log, bar = {}, {}, {}
        is_filtered = only_of is not None or self._release.reads_current_loader
        source = self.loader if only_of is None else only_of
        for logged in self._names.values():
            options = logged.options
            if logged.is_hidden or not (options.on_step if on_step else options.on_epoch):
                continue
            if is_filtered and logged.source != source:
                continue
            value: Any
            if None in logged.parts:
                value = logged.parts[None].latest if on_step else self._epoch_value(logged.parts[None], all_ranks)
            else:
                values = {
                    key_in_dict: part.latest if on_step else self._epoch_value(part, all_ranks)
                    for key_in_dict, part in logged.parts.items()
                }
                value = {key_in_dict: each for key_in_dict, each in values.items() if each is not None} or None
            if value is None:
                continue
            label = logged.labels[on_step]
            if options.logger:
                log[label] = value
            if options.prog_bar:
                bar[label] = value
            if self.training or not on_step:
                callback[logged.label] = callback[label] = value
        return {"callback": callback, "log": log, "pbar": bar}

    def _epoch_value(self, part: _Value, all_ranks: bool) -> Any:
        if part.computed is not None:
            return part.computed
        if part.is_object:
            part.computed = part.on_epoch()
        elif part.value is None:
            return self._of_nothing(part)
        else:
            part.computed = part.reducer.compute(sync=part._sync) if all_ranks else part.on_epoch()
        return part.computed

    def _of_nothing(self, part: _Value) -> Tensor:
        """A dict stayed in sight after a reset, with what its reductions start from."""
        reduction = part.options.reduce_fx
        starts_at_zero = reduction in ("min", "max") and self._release.extremes_start_at_zero
        return torch.tensor(0.0 if starts_at_zero else _OF_NOTHING.get(str(reduction), math.nan))

    def reset(self, *, numbers: bool = True, objects: bool = True, hook: str | None = None) -> None:
        """A `hook` limits that to what it logged under a name without a loader's index."""
        for logged, part in self._parts():
            if hook is not None and (logged.hook != hook or logged.options.dataloader_idx is not None):
                continue
            if part.is_object and objects:
                part.value.reset()
            elif not part.is_object and numbers:
                part.reset()
                part.latest, part.computed, part.is_of_earlier_epoch = None, None, False
            else:
                continue
            logged.is_hidden = None in logged.parts

    def end_epoch(self) -> None:
        """Note which numbers no reset has cleared."""
        for logged, part in self._parts():
            part.is_of_earlier_epoch = logged.options.on_epoch and isinstance(part.value, Tensor)

    def _parts(self) -> Iterator[tuple[_LoggedName, _Value]]:
        return ((logged, part) for logged in self._names.values() for part in logged.parts.values())
