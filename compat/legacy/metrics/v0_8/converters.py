"""Decorators that convert a metric's arguments and result, and reduce the result over processes."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from numbers import Number
from typing import Any

import numpy as np
import torch
from lightning_utilities.core.apply_func import apply_to_collection
from torch import Tensor

from compat.errors import user_error
from compat.legacy.utilities import distributed

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
_NUMERIC = (Tensor, np.ndarray, Number)


def _not_numeric(data: Any) -> TypeError:
    kind = f"an array of {data.dtype}" if isinstance(data, np.ndarray) else type(data).__name__
    return user_error(TypeError(f"A metric takes and returns tensors, numeric arrays and numbers, not {kind}."))


def _convert_to_tensor(data: Any) -> Tensor:
    """A number becomes a tensor of shape (1,)."""
    if isinstance(data, Tensor):
        return data
    if isinstance(data, Number):
        return torch.tensor([data])
    if isinstance(data, np.ndarray) and data.dtype.kind not in "OSU":
        return torch.from_numpy(data.copy() if any(stride < 0 for stride in data.strides) else data)
    raise _not_numeric(data)


def _convert_to_numpy(data: Any) -> np.ndarray[Any, Any]:
    if isinstance(data, Tensor):
        return data.numpy(force=True)
    if isinstance(data, _NUMERIC):
        return data if isinstance(data, np.ndarray) else np.array([data])
    raise _not_numeric(data)


def _sync_ddp_if_available(result: Tensor, group: Any = None, reduce_op: Any = None) -> Tensor:
    """The sum over processes, unless `reduce_op` says otherwise. Gradients reach this process's own part."""
    return distributed.sync_ddp(result.clone(), group, reduce_op) if distributed.distributed_available() else result


def sync_ddp(group: Any = None, reduce_op: Any = None) -> Decorator:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function, updated=())
        def synced(*args: Any, **kwargs: Any) -> Any:
            return apply_to_collection(function(*args, **kwargs), Tensor, _sync_ddp_if_available, group, reduce_op)

        return synced

    return decorate


def _converting(convert_argument: Callable[[Any], Any], group: Any, reduce_op: Any) -> Decorator:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function, updated=())
        def converted(*args: Any, **kwargs: Any) -> Any:
            args, kwargs = apply_to_collection((args, kwargs), _NUMERIC, convert_argument)
            return apply_to_collection(function(*args, **kwargs), _NUMERIC, _convert_to_tensor)

        return sync_ddp(group, reduce_op)(converted)

    return decorate


def tensor_metric(group: Any = None, reduce_op: Any = None) -> Decorator:
    """The function gets tensors for arrays and numbers, and its result becomes tensors."""
    return _converting(_convert_to_tensor, group, reduce_op)


def numpy_metric(group: Any = None, reduce_op: Any = None) -> Decorator:
    """The function gets arrays for tensors and numbers, and its result becomes tensors."""
    return _converting(_convert_to_numpy, group, reduce_op)


tensor_collection_metric = tensor_metric  # which takes a collection of results as well
