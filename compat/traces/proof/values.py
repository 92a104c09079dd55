"""Describing a running program's values as JSON. `tools/analysis/runs.py` reads them back."""

from __future__ import annotations

import argparse
import numbers
import os
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

_DEEPEST = 5
_MOST_ITEMS = 512  # which the containers inside a container share
_FEWEST_ITEMS, _FEWEST_KEYS = 8, 128
_LONGEST_TEXT = 1000
_PLAIN = (type(None), bool, int, float, str)

Json = Any


def described(value: Any, arguments_of: Callable[[Any], Json]) -> Json:
    """`arguments_of` gives what an object's constructor was seen to get. Long lists are cut short."""
    return _described(value, arguments_of, _DEEPEST, _MOST_ITEMS)


def _described(value: Any, arguments_of: Callable[[Any], Json], depth: int, longest: int) -> Json:
    def inner(each: Any, longest: int = longest) -> Json:
        return _described(each, arguments_of, depth - 1, longest)

    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str | os.PathLike):
        return str.__str__(os.fsdecode(value))[:_LONGEST_TEXT]
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    if _is_array(value):
        return {"tensor": list(value.shape), "is_float": "float" in str(value.dtype)}
    if depth and isinstance(value, Mapping | argparse.Namespace):
        entries, pairs = value if isinstance(value, Mapping) else vars(value), []
        for key in islice(entries, max(longest, _FEWEST_KEYS)):
            with suppress(Exception):  # as for a value that a configuration still lacks
                pairs.append(
                    [
                        key if type(key) in _PLAIN else str(key),
                        inner(entries[key], max(longest // len(entries), _FEWEST_ITEMS)),
                    ]
                )
        return {"dict": pairs}
    if depth and (isinstance(value, list | tuple) or type(value).__name__ == "ListConfig"):
        items = [inner(each, max(longest // len(value), _FEWEST_ITEMS)) for each in islice(value, longest)]
        return {"tuple": items} if isinstance(value, tuple) else items
    held = {**getattr(value, "__dict__", {}), **(value.defaults if hasattr(type(value), "add_param_group") else {})}
    return {
        "object": str(getattr(value, "__name__", "") if _is_code(value) else type(value).__name__),
        "bases": [kind.__name__ for kind in type(value).__mro__],
        "arguments": arguments_of(value),
        "attributes": {name: inner(each) for name, each in held.items() if name[:1] != "_" and type(each) in _PLAIN},
    }


def with_range(description: Json, value: Any, earlier: Json = None) -> Json:
    """A tensor's description, with the range of its values and of those that `earlier` describes."""
    if not _is_array(value) or 0 in value.shape:
        return description
    ends = [float(value.min().item()), float(value.max().item()), *(earlier or {}).get("range", ())]
    return {**description, "range": [min(ends), max(ends)]}


def kind_of(description: Json, *, with_numbers: bool) -> Any:
    """What two descriptions share if they differ only in a batch's size or, unless `with_numbers`, in numbers."""

    def inner(each: Json) -> Any:
        return kind_of(each, with_numbers=with_numbers)

    if isinstance(description, list):
        return tuple(map(inner, description))
    if not isinstance(description, dict):
        return description if with_numbers or type(description) not in (int, float) else type(description)
    if "tensor" in description and "is_float" in description:
        return len(description["tensor"]), tuple(description["tensor"][1:]), description["is_float"]
    return tuple((name, inner(each)) for name, each in description.items() if name != "attributes")


def _is_array(value: Any) -> bool:
    kinds = [
        getattr(sys.modules.get(module), name, None) for module, name in (("torch", "Tensor"), ("numpy", "ndarray"))
    ]
    return isinstance(value, tuple(filter(None, kinds)))


def _is_code(value: Any) -> bool:
    return isinstance(value, type) or hasattr(type(value), "__get__") or type(value).__name__.endswith("method")
