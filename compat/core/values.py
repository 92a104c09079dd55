"""Small operations on the values that steps return."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import fields, is_dataclass
from typing import Any

import torch
from torch import Tensor

from compat.errors import user_error
from compat.releases.behaviour.outputs import BatchWeight

MAX_DEPTH = 64
_LEAVES = frozenset({float, int, str, bool, type(None)})


def too_deep() -> ValueError:
    return user_error(
        ValueError(
            f"A step's output is nested more than {MAX_DEPTH} levels deep, or contains itself. "
            "Return plain dicts and lists of values."
        )
    )


def detached(value: Any, depth: int = 0) -> Any:
    """`value` without autograd graphs, at any depth. A container with none in it is returned as it is."""
    if isinstance(value, Tensor):
        return value.detach() if value.requires_grad else value
    if isinstance(value, Mapping):
        items = detached_items(value, depth)
        return value if all(items[key] is item for key, item in value.items()) else items
    if not isinstance(value, (list, tuple)):
        return value
    if depth >= MAX_DEPTH:
        raise too_deep()
    parts = [part if type(part) in _LEAVES else detached(part, depth + 1) for part in value]
    if all(new is old for new, old in zip(parts, value, strict=True)):
        return value
    if isinstance(value, list):
        return parts
    # A named tuple has `_make`; what torch.max and its kin return has `n_fields`.
    return getattr(value, "_make", type(value) if hasattr(value, "n_fields") else tuple)(parts)


def detached_items(mapping: Mapping[Any, Any], depth: int = 0) -> dict[Any, Any]:
    """A new dict of `mapping`'s detached values. It runs on every step, so plain values cost no call."""
    if depth >= MAX_DEPTH:
        raise too_deep()
    items = {}
    for key, value in mapping.items():
        if isinstance(value, Tensor):
            items[key] = value.detach() if value.requires_grad else value
        else:
            items[key] = value if type(value) in _LEAVES else detached(value, depth + 1)
    return items


def placed(tensor: Tensor, device: torch.device) -> Tensor:
    """`tensor` on `device`. A scalar of the CPU is made anew there, since copying it would wait for the GPU."""
    if tensor.is_cpu and device.type != "cpu" and not tensor.dim() and not tensor.requires_grad:
        return torch.full((), tensor.item(), dtype=tensor.dtype, device=device)
    return tensor.to(device)


def on_one_device(tensors: Sequence[Tensor]) -> list[Tensor]:
    """Put the tensors on one device. A step may give a CPU tensor for a batch that it skips, and GPU ones otherwise."""
    device = next((tensor.device for tensor in tensors if not tensor.is_cpu), None)
    return list(tensors) if device is None else [placed(tensor, device) for tensor in tensors]


def flattened(mapping: Mapping[str, Any]) -> dict[str, Any]:
    """The values of nested mappings under their innermost names."""
    flat = {}
    for name, value in mapping.items():
        flat.update(flattened(value) if isinstance(value, Mapping) else {name: value})
    return flat


def batch_rows(batch: Any) -> int:
    """The rows of the first tensor in `batch`. A string counts its characters, as it did in 0.10."""
    for _ in range(MAX_DEPTH):
        if isinstance(batch, Tensor):
            return batch.shape[0] if batch.dim() else 1
        if isinstance(batch, str):
            return len(batch)
        if not isinstance(batch, Iterable) or getattr(batch, "ndim", None) == 0:
            break
        batch = next(iter(batch.values() if isinstance(batch, dict) else batch), None)
    return 1


def _first_tensor_rows(batch: Any, depth: int = 0) -> int | None:
    if isinstance(batch, Tensor):
        return batch.shape[0] if batch.dim() else 1
    if is_dataclass(batch) and not isinstance(batch, Iterable):
        batch = [getattr(batch, each.name) for each in fields(batch)]
    if depth >= MAX_DEPTH or isinstance(batch, str) or not isinstance(batch, Iterable) or hasattr(batch, "ndim"):
        return None
    for part in batch.values() if isinstance(batch, Mapping) else batch:
        rows = _first_tensor_rows(part, depth + 1)
        if rows is not None:
            return rows
    return None


def batch_weight(batch: Any, rule: BatchWeight) -> int:
    """How much `batch` counts in an epoch mean."""
    if rule == "rows":
        return batch_rows(batch)
    if rule == "first_tensor":
        rows = _first_tensor_rows(batch)
        return 1 if rows is None else rows
    return len(batch) if rule == "length" and isinstance(batch, Sized) else 1


def is_metric_object(value: Any) -> bool:
    """True for a torchmetrics `Metric` and for those of old Lightning, without importing either."""
    return isinstance(value, torch.nn.Module) and hasattr(value, "compute") and hasattr(value, "reset")


def step_value(value: Any) -> Any:
    """What a logged value shows for the current step. A metric object gives its last forward result."""
    return detached(value._forward_cache) if is_metric_object(value) else value
