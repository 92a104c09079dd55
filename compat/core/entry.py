"""One logged metric of a `ResultCollection`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from compat.core.distributed import reduce_over_processes
from compat.core.reducers import ReduceFx, Reducer
from compat.core.values import is_metric_object, step_value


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


@dataclass
class Entry:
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

    def on_epoch(self, weighted: bool = True) -> Any:
        """The epoch's value so far, or None."""
        if not self.options.on_epoch or self.value is None:
            return None
        if holds_metric_objects(self.value):
            return each_value(self.value, lambda metric: metric.compute())
        return self.reducer.compute(weighted=weighted, sync=self._sync if self.options.sync_dist else None)

    def _sync(self, value: Tensor, operation: str) -> Any:
        if self.options.rank_zero_only:  # the other ranks would never join the reduction
            return value
        return (self.sync_fn or reduce_over_processes)(value, group=self.sync_group, reduce_op=operation)

    def reset(self) -> None:
        if holds_metric_objects(self.value):
            each_value(self.value, lambda metric: metric.reset())
        self.value = None
        self.reducer = Reducer(self.name, self.options.reduce_fx)

    def move(self, device: torch.device | str) -> None:
        self.value = moved(self.value, device)
        self.reducer = Reducer.from_state(self.reducer.state_dict(lambda tensor: tensor.to(device)))


def each_value(value: Any, function: Callable[[Any], Any]) -> Any:
    if isinstance(value, Mapping):
        return {key: each_value(part, function) for key, part in value.items()}
    return function(value)


def holds_metric_objects(value: Any) -> bool:
    return any(map(holds_metric_objects, value.values())) if isinstance(value, Mapping) else is_metric_object(value)


def moved(value: Any, device: torch.device | str) -> Any:
    return each_value(value, lambda part: part.to(device) if isinstance(part, (Tensor, torch.nn.Module)) else part)
