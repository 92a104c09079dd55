"""One logged metric of a `ResultCollection`."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

import torch
from torch import Tensor

from compat.core.distributed import reduce_over_processes
from compat.core.reducers import ReduceFx, Reducer
from compat.core.values import detached, is_metric_object, step_value


@dataclass
class Options:
    """Where a metric goes. Everything here must stay the same while it is logged under one key."""

    prog_bar: bool = False
    logger: bool = True
    on_step: bool = False
    on_epoch: bool = True
    reduce_fx: ReduceFx = "mean"
    enable_graph: bool = False
    sync_dist: bool = False
    dataloader_idx: int | None = None
    metric_attribute: str | None = None
    rank_zero_only: bool = False
    callbacks: bool = True


@dataclass(eq=False)
class Entry:
    """A metric's options, its last value and its reduction over the epoch."""

    name: str
    options: Options
    value: Any = None  # as last logged
    sync_fn: Callable[..., Any] | None = None
    sync_group: Any = None
    reducer: Reducer = field(init=False)

    def __post_init__(self) -> None:
        self.reducer = Reducer(self.name, self.options.reduce_fx)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"sync_fn": None, "sync_group": None}  # a process group cannot be pickled

    def changed_options(self, options: Options, sync_fn: Any, sync_group: Any) -> list[str]:
        """The names of the options that are not those of the first time."""
        pairs = {name: (old, getattr(options, name)) for name, old in vars(self.options).items()}
        # These two are not saved, so an entry that has none takes any.
        for name, old, new in (
            ("sync_dist_fn", self.sync_fn, sync_fn),
            ("sync_dist_group", self.sync_group, sync_group),
        ):
            if old is not None:
                pairs[name] = (old, new)
        return [name for name, (old, new) in pairs.items() if old is not new and _identity(old) != _identity(new)]

    def update(self, value: Any, weight: float) -> None:
        options = self.options
        if isinstance(value, Tensor) or not holds_metric_objects(value):
            if options.on_epoch:
                self.reducer.update(value, weight)
            if options.on_step and options.sync_dist:
                operation = options.reduce_fx if isinstance(options.reduce_fx, str) else "mean"
                value = each_value(value, lambda part: self._sync(part, operation))
        self.value = value

    def on_step(self) -> Any:
        """The last step's value, or None."""
        return each_value(self.value, step_value) if self.options.on_step else None

    def on_epoch(self) -> Any:
        """The epoch's value so far, or None."""
        if not self.options.on_epoch or self.value is None:
            return None
        if holds_metric_objects(self.value):
            computed = each_value(self.value, lambda metric: metric.compute())
            return computed if self.options.enable_graph else detached(computed)
        return self.reducer.compute(sync=self._sync) if self.options.sync_dist else self.reducer.compute()

    def _sync(self, value: Tensor, operation: str) -> Any:
        if self.options.rank_zero_only:  # the other ranks would never join the reduction
            return value
        reduce = self.sync_fn or reduce_over_processes
        # A copy, because an all-reduce works in place.
        return reduce(torch.as_tensor(value).clone(), group=self.sync_group, reduce_op=operation)

    def reset(self) -> None:
        if holds_metric_objects(self.value):
            each_value(self.value, lambda metric: metric.reset())
        self.value = None
        self.reducer = type(self.reducer)(self.name, self.options.reduce_fx)

    def move(self, device: torch.device | str) -> None:
        self.value = moved(self.value, device)
        self.reducer = Reducer.from_state(self.reducer.state_dict(lambda tensor: tensor.to(device)))

    def state_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "options": asdict(self.options),
            "value": copy.deepcopy(detached(self.value)),
            "reducer": self.reducer.state_dict(Tensor.detach),
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Entry:
        entry = cls(state["name"], Options(**state["options"]), copy.deepcopy(state["value"]))
        entry.reducer = Reducer.from_state(state["reducer"])
        return entry

    def hand_state_to(self, live: Any) -> None:
        """Make the torchmetrics Metric `live` continue from the restored one that is held here."""
        live.reset()
        for name, value in self.value.to(live.device).metric_state.items():
            setattr(live, name, value)
        live._update_count = self.value.update_count
        self.value = live


def _identity(option: Any) -> Any:
    """What tells two options apart. A lambda or a partial written in the step is a new object each time."""
    if isinstance(option, partial):
        return _identity(option.func), option.args, option.keywords
    return getattr(option, "__code__", option)


def each_value(value: Any, function: Callable[[Any], Any]) -> Any:
    if isinstance(value, Mapping):
        return {key: each_value(part, function) for key, part in value.items()}
    return function(value)


def holds_metric_objects(value: Any) -> bool:
    return any(map(holds_metric_objects, value.values())) if isinstance(value, Mapping) else is_metric_object(value)


def moved(value: Any, device: torch.device | str) -> Any:
    """`value`'s tensors on `device`. A Metric stays where its owner put it, or its next update would fail."""
    return each_value(value, lambda part: part.to(device) if isinstance(part, Tensor) else part)
