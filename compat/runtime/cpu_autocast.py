"""Makes the CPU's float16 autocast keep in float32 what CUDA's does. Else `exp(12)` is infinite, and nothing trains."""

from __future__ import annotations

from functools import cache, partial
from typing import Any

import torch
from torch import DispatchKey, Tensor

_IN_FLOAT32 = """acos asin cosh erfinv exp expm1 log log10 log2 log1p reciprocal rsqrt sinh tan pow softplus layer_norm
native_layer_norm group_norm frobenius_norm nuclear_norm cosine_similarity dist pdist renorm logsumexp softmax
log_softmax cumprod cumsum sum norm linalg_vector_norm linalg_matrix_norm"""


@cache  # The kernels stay registered only while the library object lives.
def widen_as_cuda_does() -> torch.library.Library:
    library = torch.library.Library("aten", "IMPL")
    for packet in (getattr(torch.ops.aten, name) for name in _IN_FLOAT32.split()):
        for operator in (getattr(packet, overload) for overload in packet.overloads()):
            if _has_rule(operator, DispatchKey.AutocastCUDA) and not _has_rule(operator, DispatchKey.AutocastCPU):
                library.impl(operator, partial(_in_float32, operator), "AutocastCPU")
    return library


def _has_rule(operator: Any, key: DispatchKey) -> bool:
    try:
        return operator.has_kernel_for_dispatch_key(key)
    except RuntimeError:  # The overload is TorchScript's own.
        return False


def _in_float32(operator: Any, *positional: Any, **named: Any) -> Any:
    if torch.get_autocast_dtype("cpu") == torch.float16:  # The releases did run bfloat16 on the CPU.
        positional = tuple(_widened(each) for each in positional)
    with torch.autocast("cpu", enabled=False):
        return operator(*positional, **named)


def _widened(value: Any) -> Any:
    return value.float() if isinstance(value, Tensor) and value.dtype == torch.float16 else value
