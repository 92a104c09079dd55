"""The bases that users subclass."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any

import torch
from lightning_utilities.core.apply_func import apply_to_collection
from torch import Tensor, nn
from torch.utils._pytree import tree_map

from compat.diagnostics import warn_difference
from compat.legacy.metrics.v0_8.converters import numpy_metric, tensor_metric
from compat.legacy.utilities.distributed import distributed_available
from compat.releases import active_release

_STAGES = ("input_convert", "output_convert", "ddp_sync", "aggregate")  # in the release candidates of 0.9.1


def _tracking(move: str) -> Any:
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

    @cached_property
    def _step_vals(self) -> list[Any]:
        return []

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        release = active_release()
        if not release.metric_objects_have_stages:
            return self._converted(*args, **kwargs)
        result = self._converted(*self._cast(args), **kwargs)
        if unserved := [name for name in _STAGES if hasattr(self, name)]:
            warn_difference(
                f"The original Lightning called `{unserved[0]}` of {type(self).__name__}. This run does not, so the "
                "metric's value may differ."
            )
        if release.metric_objects_aggregate:
            if distributed_available():
                warn_difference(
                    "The original Lightning gathered a metric's results from all processes. In this run they are "
                    "summed, so the metric's value may differ."
                )
            result = apply_to_collection(result, Tensor, torch.atleast_1d)
            self._step_vals.append(apply_to_collection(result, Tensor, Tensor.detach))
            result = self._mean_of([result])
        return self._finished(args, result)

    def _converted(self, *args: Any, **kwargs: Any) -> Any:
        return super().__call__(*args, **kwargs)

    def _cast(self, args: tuple[Any, ...]) -> tuple[Any, ...]:
        return args

    def _finished(self, args: Any, result: Any) -> Any:
        """A subclass declared `compute` as a static method, which was given the metric all the same."""
        return self.compute(self, args, result) if hasattr(self, "compute") else result

    def _mean_of(self, results: list[Any]) -> Any:
        if isinstance(results[0], Tensor) and self.name != "confusion_matrix":
            return torch.cat(results).mean(0)
        return tree_map(lambda *parts: torch.stack(parts).mean(0), *results)

    def __getattr__(self, name: str) -> Any:
        """`aggregated` is the mean of the results since it was last read. In other releases the name is free."""
        if name == "aggregated" and active_release().metric_objects_aggregate:
            results, self._step_vals = self._step_vals, []
            return self._finished(None, self._mean_of(results))
        if name == "reset" and active_release().metric_objects_aggregate:
            return self._step_vals.clear
        return super().__getattr__(name)

    @abstractmethod
    def forward(self, *args: Any, **kwargs: Any) -> Any: ...

    @property
    def device(self) -> torch.device:
        return self._marker.device

    @property
    def dtype(self) -> torch.dtype:
        return self._marker.dtype

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Any:
        if active_release().metrics_follow_owner:
            self._marker = fn(self._marker)
        return super()._apply(fn, recurse)

    to = _tracking("to")
    cpu = _tracking("cpu")
    cuda = _tracking("cuda")
    type = _tracking("type")
    half = _tracking("half")
    float = _tracking("float")
    double = _tracking("double")


class _ConvertingMetric(Metric):
    """Its result is summed over processes by default, and has the metric's device and dtype."""

    _converter = staticmethod(tensor_metric)

    def __init__(self, name: str, reduce_group: Any = None, reduce_op: Any = None) -> None:
        super().__init__(name)
        self._reduce_group, self._reduce_op = reduce_group, reduce_op

    def _cast(self, args: tuple[Any, ...]) -> tuple[Any, ...]:
        return apply_to_collection(args, Tensor, Tensor.to, self.device, self.dtype)

    def _converted(self, *args: Any, **kwargs: Any) -> Any:
        result = self._converter(self._reduce_group, self._reduce_op)(super()._converted)(*args, **kwargs)
        return apply_to_collection(result, Tensor, Tensor.to, self.device, self.dtype)


class TensorMetric(_ConvertingMetric):
    """`forward` gets tensors."""


class TensorCollectionMetric(_ConvertingMetric):
    """`forward` gets tensors, and returns several."""


class NumpyMetric(_ConvertingMetric):
    """`forward` gets NumPy arrays."""

    _converter = staticmethod(numpy_metric)

    def _cast(self, args: tuple[Any, ...]) -> tuple[Any, ...]:
        return args
