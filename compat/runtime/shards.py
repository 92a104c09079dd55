"""Splitting a step's arguments among replicas, and joining what they return."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from compat.core.result import Result
from compat.core.values import is_metric_object
from compat.diagnostics import warn_user
from compat.errors import user_error


def are_distinct_gpus(devices: Sequence[torch.device]) -> bool:
    return len(set(devices)) == len(devices) > 1 and all(device.type == "cuda" for device in devices)


def scattered(arguments: tuple[Any, ...], devices: Sequence[torch.device]) -> list[Any]:
    """Each replica's arguments. Tensors are cut along dimension 0, and a small batch leaves the last devices out."""
    counts: set[int] = set()

    def parts_of(value: Any) -> Sequence[Any]:
        if isinstance(value, Tensor):
            if value.dim() == 0 or len(devices) == 1:
                return [value.to(device) for device in devices]
            chunks = _chunks(value, devices)
            counts.add(len(chunks))
            return chunks
        if isinstance(value, dict | list | tuple) and value:
            members = value.items() if isinstance(value, dict) else value
            return [_like(value, row) for row in zip(*map(parts_of, members), strict=False)]
        return [value] * len(devices)

    shards = list(parts_of(arguments))
    if len(counts) > 1:
        warn_user(
            "The tensors given to this step differ in dimension 0, so they split into different numbers of shards. As "
            "in the original run under `dp`, the extra shards are left out, so some samples are not used. Make "
            "dimension 0 the batch dimension of every tensor, including `hiddens`."
        )
    return shards


def _chunks(tensor: Tensor, devices: Sequence[torch.device]) -> Sequence[Tensor]:
    if are_distinct_gpus(devices):
        return nn.parallel.scatter(tensor, devices)
    # Copies, since one replica's in-place change to a view would spoil what another has saved for backward.
    return [chunk.to(device, copy=True) for chunk, device in zip(tensor.chunk(len(devices)), devices, strict=False)]


def gathered(outputs: Sequence[Any], device: torch.device, *, rebuilds_results: bool) -> Any:
    """One output on `device`: tensors concatenated, scalars as a vector, other values as the list of all of them."""
    first = outputs[0]
    if not isinstance(first, Result):
        return _joined(outputs, device)
    values = _joined([{key: value for key, value in each.items() if key != "meta"} for each in outputs], device)
    if rebuilds_results and "minimize" in values:  # it went through the constructor, which forgot checkpoint_on=False
        values.setdefault("checkpoint_on", values["minimize"].detach())
    return type(first)._of(values, first["meta"])


def _joined(parts: Sequence[Any], device: torch.device) -> Any:
    first = parts[0]
    if first is None:
        return None
    if isinstance(first, Tensor):
        return _concatenated(parts, device)
    if isinstance(first, Mapping):
        if not all(isinstance(part, Mapping) and part.keys() == first.keys() for part in parts):
            raise _disagreement(parts)
        return _like(first, [(key, _joined([part[key] for part in parts], device)) for key in first])
    if isinstance(first, list | tuple):
        if not all(isinstance(part, list | tuple) for part in parts):
            raise _disagreement(parts)
        if len(set(map(len, parts))) > 1:
            warn_user(
                "The replicas returned lists of different lengths. As under the old `dp`, they are paired up item by "
                "item and the longer ones are cut. Return one tensor, which is concatenated whole."
            )
        return _like(first, [_joined(column, device) for column in zip(*parts, strict=False)])
    return first if is_metric_object(first) else parts


def _concatenated(parts: Sequence[Any], device: torch.device) -> Tensor:
    if not all(isinstance(part, Tensor | int | float) for part in parts):
        raise _disagreement(parts)
    rows = [torch.atleast_1d(torch.as_tensor(part)) for part in parts]
    if are_distinct_gpus([row.device for row in rows]):
        joined: Tensor = nn.parallel.gather(rows, device)
        return joined
    return torch.cat([row.to(device) for row in rows])


def _like(original: Any, members: Iterable[Any]) -> Any:
    """A container of `original`'s class where that can be built from its members, else a plain one."""
    if hasattr(type(original), "_make"):  # a named tuple
        return original._make(members)
    try:
        return type(original)(members)
    except (TypeError, ValueError):  # such as a defaultdict
        return dict(members) if isinstance(original, Mapping) else list(members)


def _disagreement(parts: Sequence[Any]) -> ValueError:
    kinds = [f"keys {list(part)}" if isinstance(part, Mapping) else type(part).__name__ for part in parts]
    return user_error(
        ValueError(
            f"The replicas' outputs cannot be gathered: they returned {'; '.join(kinds)}. "
            "Make the step return the same keys and kinds of value for every part of a batch."
        )
    )
