"""The bases that users subclass."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import torch
from lightning_utilities.core.apply_func import apply_to_collection
from torch import Tensor, nn

from compat.legacy.metrics.stateless.converters import numpy_metric, tensor_metric
from compat.releases.metrics import metric_rules

__all__ = ["Metric", "NumpyMetric", "TensorCollectionMetric", "TensorMetric"]


def _remembered(move: str) -> Any:
    """The `nn.Module` method `move`, which also tells the metric where it now is."""

    def method(self: Metric, *args: Any, **kwargs: Any) -> Any:
        self._marker = getattr(self._marker, move)(*args, **kwargs)
        return getattr(nn.Module, move)(self, *args, **kwargs)

    return method


class Metric(nn.Module, ABC):
    """A named module that knows its device and dtype, though it has no weights."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        self._marker = torch.empty(0, 0, 0, 0, device="cpu")  # four dimensions, which `memory_format` asks for

    @abstractmethod
    def forward(self, *args: Any, **kwargs: Any) -> Any: ...

    @property
    def device(self) -> torch.device:
        return self._marker.device

    @property
    def dtype(self) -> torch.dtype:
        return self._marker.dtype

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Any:
        if metric_rules().follows_owner:
            self._marker = fn(self._marker)
        return super()._apply(fn, recurse)

    to = _remembered("to")
    cpu = _remembered("cpu")
    cuda = _remembered("cuda")
    type = _remembered("type")
    half = _remembered("half")
    float = _remembered("float")
    double = _remembered("double")


class _ConvertingMetric(Metric):
    """Its result is summed over processes by default, and has the metric's device and dtype."""

    _converter = staticmethod(tensor_metric)

    def __init__(self, name: str, reduce_group: Any = None, reduce_op: Any = None) -> None:
        super().__init__(name)
        self._reduce_group, self._reduce_op = reduce_group, reduce_op

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        result = self._converter(self._reduce_group, self._reduce_op)(super().__call__)(*args, **kwargs)
        return apply_to_collection(result, Tensor, Tensor.to, self.device, self.dtype)


class TensorMetric(_ConvertingMetric):
    """`forward` gets tensors."""


class TensorCollectionMetric(_ConvertingMetric):
    """`forward` gets tensors, and returns several."""


class NumpyMetric(_ConvertingMetric):
    """`forward` gets NumPy arrays."""

    _converter = staticmethod(numpy_metric)
