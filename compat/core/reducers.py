"""Reducing a metric over an epoch. Mean, sum, min and max keep no history."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import torch
from torch import Tensor

from compat.core.values import on_one_device, placed
from compat.errors import MisconfigurationException, user_error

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


def as_tensor(name: str, value: Any) -> Tensor:
    """A number as a tensor."""
    if isinstance(value, Tensor):
        return value
    try:
        return torch.as_tensor(value)
    except (TypeError, ValueError, RuntimeError):
        raise user_error(
            ValueError(f"`{name}` must be a number or a tensor to be logged, not {type(value).__name__}.")
        ) from None


def joined(values: list[Any]) -> Any:
    """Scalars stacked, or tensors concatenated where their rows are alike. Anything else stays a list."""
    if not values or not all(isinstance(value, Tensor) for value in values):
        return values
    if all(value.dim() == 0 for value in values):
        return torch.stack(on_one_device(values))
    if all(value.dim() and value.shape[1:] == values[0].shape[1:] for value in values):
        return torch.cat(on_one_device(values))
    return values


@dataclass(eq=False)
class Reducer:
    """The running reduction of one metric, or of a dict of them.

    No tensor is changed in place: it may carry a graph, or have been made in inference mode.
    """

    name: str
    reduce_fx: ReduceFx  # a callable, or "mean", "sum", "min", "max" or "last"
    updates: int = 0
    dtype: torch.dtype | None = None
    running: Any = None  # the sum, least, greatest or last value so far
    count: int = 0
    weighted_sum: Any = None  # None while all weights are equal, which saves two tensor operations a step
    weight: Any = 0
    history: list[Any] = field(default_factory=list)  # for a callable alone
    parts: dict[str, Reducer] = field(default_factory=dict)

    in_float32 = False  # the sum behind a mean is, and so it can overflow. That is no part of a saved state.

    def update(self, value: Any, weight: float) -> None:
        is_mapping = not isinstance(value, Tensor) and isinstance(value, Mapping)
        if self.updates and is_mapping != (self.running is None and not self.history):
            raise user_error(
                ValueError(f"`{self.name}` was logged both as a dict and as one value. Give each a name of its own.")
            )
        if is_mapping:
            for key, part in value.items():
                self.parts.setdefault(key, Reducer(f"{self.name}.{key}", self.reduce_fx)).update(part, weight)
        elif callable(self.reduce_fx):
            self.history.append(value.clone() if isinstance(value, Tensor) else value)
        else:
            self._fold(value, weight)
        self.updates += 1

    def _fold(self, value: Any, weight: float) -> None:
        tensor = value if isinstance(value, Tensor) else as_tensor(self.name, value)
        if tensor.dtype != self.dtype:
            self.dtype = torch.promote_types(self.dtype or tensor.dtype, tensor.dtype)
        if isinstance(value, float):
            tensor = torch.tensor(value, dtype=torch.float64)
        is_first = self.running is None
        if self.reduce_fx == "last":
            self.running = tensor
        elif self.reduce_fx == "min":
            self.running = tensor.min() if is_first else torch.minimum(self.running, tensor.min())
        elif self.reduce_fx == "max":
            self.running = tensor.max() if is_first else torch.maximum(self.running, tensor.max())
        else:
            elements = tensor.numel()
            if is_first or tensor.dim():
                tensor = tensor.sum(dtype=torch.float32 if tensor.is_mps else torch.float64)
            weight = weight if elements == 1 else 1  # per-sample values weigh themselves
            if self.reduce_fx == "mean" and (self.weighted_sum is not None or weight * self.count != self.weight):
                self.weighted_sum = self._weighted_sum() + tensor.to(self.running.dtype) * weight
            self.running = tensor if is_first else self.running + tensor
            self.count += elements
            self.weight = self.weight + (weight * elements if self.reduce_fx == "mean" else 0)

    def _weighted_sum(self) -> Any:
        return self.running * (self.weight / max(self.count, 1)) if self.weighted_sum is None else self.weighted_sum

    def _total(self) -> Any:
        return self._weighted_sum() if self.reduce_fx == "mean" else self.running

    def compute(self, *, sync: Sync = lambda value, _: value) -> Any:
        """The reduction so far. `sync(value, operation)` combines a value with the other processes'."""
        if callable(self.reduce_fx) and self.history:
            return sync(self.reduce_fx(self._joined_history()), "mean")
        if self.dtype is None:
            return {key: part.compute(sync=sync) for key, part in self.parts.items()}
        # Half precision is too coarse for a reduced value, and booleans cannot hold one.
        dtype = torch.promote_types(self.dtype, torch.float32 if self.dtype.is_floating_point else torch.int64)
        if self.reduce_fx != "mean":
            return sync(self._total(), str(self.reduce_fx)).to(dtype, copy=True)
        total, weight = self._total(), self.weight
        if self.in_float32:
            total = total.float()
        mean = sync(total, "sum") / sync(placed(torch.as_tensor(weight, dtype=total.dtype), total.device), "sum")
        return mean.to(dtype if dtype.is_floating_point else torch.get_default_dtype())

    def _joined_history(self) -> Any:
        # The releases passed other values than tensors as a list, which np.mean needs and torch's functions refuse.
        if str(getattr(self.reduce_fx, "__module__", "")).partition(".")[0] == "torch":
            return joined([as_tensor(self.name, value) for value in self.history])
        return joined(list(self.history))

    def state_dict(self, convert: Callable[[Tensor], Tensor]) -> dict[str, Any]:
        """The fields in new containers, with `convert` applied to each tensor."""

        def converted(value: Any) -> Any:
            return convert(value) if isinstance(value, Tensor) else value

        return {name: converted(value) for name, value in vars(self).items()} | {
            "weighted_sum": converted(self._weighted_sum()) if self.reduce_fx == "mean" and self.count else None,
            "history": [converted(value) for value in self.history],
            "parts": {key: part.state_dict(convert) for key, part in self.parts.items()},
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Reducer:
        values = {each.name: state[each.name] for each in fields(cls)}
        values["history"] = list(state["history"])
        values["parts"] = {key: cls.from_state(part) for key, part in state["parts"].items()}
        return cls(**values)
