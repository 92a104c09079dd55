"""A few numbers that stand for many.

A sketch is a vector's length, then its products with fixed random directions. The distance between two sketches
estimates that between the vectors, so they compare with a tolerance, which hashes cannot.
"""

from __future__ import annotations

import numbers
import zlib
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import torch

_DIRECTIONS = 4
_WEIGHTS_SAMPLED = 512  # of each tensor, at each step
_BATCH_SAMPLED = 4096
_BLOCK = 1 << 16
_MOST_PARTS = 8
_DEEPEST = 6


def weights_of(module: Any) -> list[Any]:
    """Parameters and normalisation statistics. A port may well add other buffers, such as constants."""
    statistics = [each for name, each in module.named_buffers() if name.endswith(("running_mean", "running_var"))]
    tensors = [each for each in (*module.parameters(), *statistics) if "Uninitialized" not in type(each).__name__]
    return [each.detach() for each in tensors if each.layout == torch.strided and each.numel()]


def sampled_sketch(tensors: list[Any]) -> list[float]:
    """Its cost does not grow with the size of the tensors. Their names and order do not count."""
    return _sketch(_sample(tensor, _WEIGHTS_SAMPLED) for tensor in tensors)


def whole_sketch(tensors: list[Any]) -> list[float]:
    return _sketch(_as_array(block) for tensor in tensors for block in tensor.reshape(-1).split(_BLOCK))


def batch_sketch(batch: Any) -> list[list[float]]:
    """The size, then the sketch, of each part of `batch`."""
    parts = [(size, np.nan_to_num(values, posinf=0, neginf=0)) for size, values in _parts(batch, _DEEPEST) if size]
    if len(parts) > _MOST_PARTS:
        parts = [(sum(size for size, _ in parts), np.concatenate([values for _, values in parts])[:_BLOCK])]
    return [[size, *_sketch([values])[:3]] for size, values in parts]


def rows_in(batch: Any, depth: int = _DEEPEST) -> int:
    """The length of the first tensor, which is what Lightning weights a mean by."""
    if isinstance(batch, (torch.Tensor, np.ndarray)):
        return len(batch) if batch.ndim else 1
    return next(filter(None, (rows_in(each, depth - 1) for each in _contents(batch))), 0) if depth else 0


def scalars_in(values: Any, prefix: str = "", depth: int = _DEEPEST) -> dict[str, float]:
    """The single numbers in nested mappings, by their paths."""
    if isinstance(values, Mapping):
        inner = [scalars_in(v, f"{prefix}{name}/", depth - 1) for name, v in dict(values).items()] if depth else []
        return {name: value for each in inner for name, value in each.items()}
    if isinstance(values, torch.Tensor):
        values = values.item() if values.numel() == 1 else None
    elif isinstance(values, (np.ndarray, np.generic)):
        values = values.item() if values.size == 1 else None
    return {prefix[:-1]: float(values)} if isinstance(values, numbers.Real) else {}


def _parts(value: Any, depth: int) -> Iterator[tuple[int, Any]]:
    if isinstance(value, torch.Tensor):
        dense = value.detach().coalesce().values() if value.is_sparse else value.detach()
        if dense.layout == torch.strided:
            yield dense.numel(), _sample(dense, _BATCH_SAMPLED)
    elif isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        yield value.size, value.flat[_positions(value.size, _BATCH_SAMPLED).numpy()].astype(float)
    elif isinstance(value, (str, numbers.Real)):
        yield 1, np.array([_as_number(value)])
    elif isinstance(value, (list, tuple)) and all(isinstance(each, (str, numbers.Real)) for each in value):
        yield len(value), np.array([_as_number(each) for each in value[:_BLOCK]])
    elif depth:
        for each in _contents(value):
            yield from _parts(each, depth - 1)


def _contents(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return list(value.values())
    if isinstance(value, (list, tuple)):
        return list(value)
    # A batch class may also point at its whole data set.
    held = getattr(value, "__dict__", {}).values()
    return [each for each in held if isinstance(each, (torch.Tensor, np.ndarray, tuple, Mapping))]


def _as_number(value: Any) -> float:
    return zlib.crc32(value.encode(errors="replace")) / 2**32 if isinstance(value, str) else float(value)


def _sample(tensor: Any, most: int) -> Any:
    if tensor.numel() > most:
        positions = _positions(tensor.numel(), most).to(tensor.device)
        tensor = tensor.view(-1)[positions] if tensor.is_contiguous() else tensor.take(positions)
    return _as_array(tensor)


def _as_array(tensor: Any) -> Any:
    tensor = tensor.cpu().reshape(-1)
    return (tensor.real + tensor.imag if tensor.is_complex() else tensor).double().numpy()


@lru_cache(maxsize=512)
def _positions(size: int, most: int) -> Any:
    # NumPy promises that RandomState's streams never change.
    chosen = np.arange(size) if size <= most else np.sort(np.random.RandomState(0).randint(size, size=most))
    return torch.from_numpy(chosen).long()


@lru_cache(maxsize=1)
def _directions() -> Any:
    return np.random.RandomState(0).standard_normal((_BLOCK, _DIRECTIONS))


def _sketch(pieces: Any) -> list[float]:
    squares, products = 0.0, np.zeros(_DIRECTIONS)
    with np.errstate(all="ignore"):  # a run that diverged is recorded as it is
        for piece in pieces:
            squares += float(piece @ piece)
            products += piece @ _directions()[: len(piece)]
    return [squares**0.5, *products.tolist()]
