"""Reducing a metric over an epoch. Mean, sum, min and max keep no history."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor

from compat.errors import MisconfigurationException, refusal

ReduceFx = str | Callable[..., Any]
Sync = Callable[[Tensor, str], Tensor]

_NAMES: dict[Any, str] = {
    **{name: name for name in ("mean", "sum", "min", "max")},
    **{torch.mean: "mean", torch.sum: "sum", torch.min: "min", torch.max: "max", "avg": "mean"},
    **{builtins.sum: "sum", builtins.min: "min", builtins.max: "max"},
}


def canonical(reduce_fx: ReduceFx) -> ReduceFx:
    """The name of a reduction that needs no history, or else the callable itself."""
    if callable(reduce_fx):
        return next((name for known, name in _NAMES.items() if known is reduce_fx), reduce_fx)
    if isinstance(reduce_fx, str) and reduce_fx.lower() in _NAMES:
        return _NAMES[reduce_fx.lower()]
    raise MisconfigurationException(f'reduce_fx must be a function, "mean", "sum", "min" or "max", not {reduce_fx!r}.')


def as_tensor(name: str, value: Any, *, exact: bool = False) -> Tensor:
    """A number as a tensor. `exact` keeps a Python float's 64 bits."""
    if isinstance(value, Tensor):
        return value
    try:
        return torch.as_tensor(value, dtype=torch.float64 if exact and isinstance(value, float) else None)
    except (TypeError, ValueError, RuntimeError):
        raise refusal(
            ValueError(f"`{name}` must be a number or a tensor to be logged, not {type(value).__name__}.")
        ) from None


def joined(values: list[Any]) -> Any:
    """Scalars stacked, or tensors concatenated where their rows are alike. Anything else stays a list."""
    if not values or not all(isinstance(value, Tensor) for value in values):
        return values
    if all(value.dim() == 0 for value in values):
        return torch.stack(values)
    if all(value.dim() and value.shape[1:] == values[0].shape[1:] for value in values):
        return torch.cat(values)
    return values


class Reducer:
    """The running reduction of one metric, or of a dict of them."""

    def __init__(self, name: str, reduce_fx: ReduceFx) -> None:
        self.name = name
        self.reduce_fx = reduce_fx
        self.updates = 0
        self.dtype: torch.dtype | None = None
        # A mean keeps a total and a count for each batch weight: one tensor operation a step, and the
        # weights can still be left out at the end. The other reductions use the key 1 alone.
        self.totals: dict[float, Tensor] = {}
        self.counts: dict[float, int] = {}
        self.history: list[Tensor] = []
        self.parts: dict[str, Reducer] = {}

    def update(self, value: Any, weight: float) -> None:
        self.updates += 1
        if isinstance(value, Tensor):
            self.dtype = value.dtype if self.dtype in (None, value.dtype) else self._promoted(value.dtype)
        elif isinstance(value, Mapping):
            for key, part in value.items():
                self.parts.setdefault(key, Reducer(f"{self.name}.{key}", self.reduce_fx)).update(part, weight)
            return
        else:
            self.dtype = self._promoted(as_tensor(self.name, value).dtype)
            value = as_tensor(self.name, value, exact=True)

        if self.reduce_fx in ("mean", "sum"):
            elements = value.numel()
            if self.reduce_fx == "sum" or elements != 1:  # per-sample values weigh themselves
                weight = 1
            wide = torch.float32 if value.is_mps else torch.float64
            total = value.sum(dtype=wide) if value.dim() else value
            # Never in place: the total may carry a graph, or have been made in inference mode.
            self.totals[weight] = self.totals[weight] + total if weight in self.totals else total.to(wide, copy=True)
            self.counts[weight] = self.counts.get(weight, 0) + elements
        elif self.reduce_fx == "last":
            self.totals[1] = value
        elif self.reduce_fx == "min":
            self.totals[1] = torch.minimum(value.min(), self.totals[1]) if self.totals else value.min()
        elif self.reduce_fx == "max":
            self.totals[1] = torch.maximum(value.max(), self.totals[1]) if self.totals else value.max()
        else:
            self.history.append(value.clone())

    def _promoted(self, dtype: torch.dtype) -> torch.dtype:
        return dtype if self.dtype is None else torch.promote_types(self.dtype, dtype)

    def compute(self, *, weighted: bool = True, sync: Sync | None = None) -> Any:
        if self.dtype is None:
            return {key: part.compute(weighted=weighted, sync=sync) for key, part in self.parts.items()}
        sync = sync or (lambda value, _: value)
        if callable(self.reduce_fx):
            return sync(self.reduce_fx(joined([value.to(self.dtype) for value in self.history])), "mean")
        # Half precision is too coarse for a reduced value, and booleans cannot hold one.
        dtype = torch.promote_types(self.dtype, torch.float32 if self.dtype.is_floating_point else torch.int64)
        if self.reduce_fx != "mean":
            return sync(self.totals[1], self.reduce_fx).to(dtype)
        weights = {weight: weight if weighted else 1 for weight in self.totals}
        total = torch.stack([self.totals[key] * weight for key, weight in weights.items()]).sum()
        count = total.new_tensor(sum(self.counts[key] * weight for key, weight in weights.items()))
        mean = sync(total, "sum") / sync(count, "sum")
        return mean.to(dtype if dtype.is_floating_point else torch.get_default_dtype())

    def state_dict(self, move: Callable[[Tensor], Tensor] = lambda tensor: tensor) -> dict[str, Any]:
        return vars(self) | {
            "totals": {weight: move(total) for weight, total in self.totals.items()},
            "counts": dict(self.counts),
            "history": [move(value) for value in self.history],
            "parts": {key: part.state_dict(move) for key, part in self.parts.items()},
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Reducer:
        reducer = cls(state["name"], state["reduce_fx"])
        reducer.updates, reducer.dtype = state["updates"], state["dtype"]
        reducer.totals, reducer.counts = dict(state["totals"]), dict(state["counts"])
        reducer.history = list(state["history"])
        reducer.parts = {key: cls.from_state(part) for key, part in state["parts"].items()}
        return reducer
