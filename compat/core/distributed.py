"""Reducing values over data-parallel replicas, and over processes."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Number
from typing import Any

import torch
from torch import Tensor

from compat.core.values import MAX_DEPTH, too_deep
from compat.errors import user_error


def reduce_distributed_output(output: Any, num_devices: int) -> Any:
    """Average what `dp` or `ddp2` gathered from `num_devices` replicas. `output` is not changed.

    In a mapping, a tensor with more rows than there are replicas holds per-sample values, and stays.
    """
    if num_devices <= 1:
        return output
    if isinstance(output, Tensor):
        return floating(output).mean()
    return _reduced(output, num_devices, 0)


def _reduced(value: Any, num_devices: int, depth: int) -> Any:
    if isinstance(value, Mapping):
        if depth >= MAX_DEPTH:
            raise too_deep()
        return {key: _reduced(item, num_devices, depth + 1) for key, item in value.items()}
    if isinstance(value, Tensor):
        return floating(value).mean() if value.dim() and 0 < len(value) <= num_devices else value
    if isinstance(value, list) and value and all(map(_is_scalar, value)):
        return sum(value) / len(value)
    return value


def _is_scalar(value: Any) -> bool:
    return isinstance(value, Number) or (isinstance(value, Tensor) and value.dim() == 0)


def floating(tensor: Tensor) -> Tensor:
    """`tensor` in a type that has a mean."""
    return tensor if tensor.is_floating_point() or tensor.is_complex() else tensor.to(torch.get_default_dtype())


def reduce_over_processes(value: Any, group: Any = None, reduce_op: Any = None) -> Any:
    """All-reduce `value` where a process group exists. `reduce_op` is a `ReduceOp` or a name; the default sums."""
    distributed = torch.distributed
    if not (distributed.is_available() and distributed.is_initialized()):
        return value
    tensor = torch.as_tensor(value).detach().clone()
    if distributed.get_backend(group) == "nccl":
        tensor = tensor.cuda()
    name = reduce_op.lower() if isinstance(reduce_op, str) else None
    operations = {"min": distributed.ReduceOp.MIN, "max": distributed.ReduceOp.MAX}
    if name not in (None, "mean", "avg", "sum", *operations):
        raise user_error(
            ValueError(f"Values cannot be reduced over processes with {reduce_op!r}. Use mean, sum, min or max.")
        )
    if name is not None or reduce_op is None:
        reduce_op = operations.get(name or "sum", distributed.ReduceOp.SUM)
    distributed.all_reduce(tensor, op=reduce_op, group=group)
    return tensor / distributed.get_world_size(group) if name in ("mean", "avg") else tensor
