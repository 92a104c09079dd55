"""Reducing a checkpoint's contents to what `weights_only=True` opens."""

from __future__ import annotations

import argparse
import datetime
import enum
import re
import sys
import types
from collections import Counter, OrderedDict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import PurePath
from typing import Any

import numpy as np
import torch

from compat.checkpoints import lightning_names
from compat.errors import UsageError

MAX_DEPTH = 100
_MAX_LISTED = 10

_SCALARS = (type(None), bool, int, float, complex, str)
_KEPT = (*_SCALARS, torch.Tensor, torch.nn.Parameter, torch.Size, torch.device, torch.dtype)
_NEEDS_RESOLVER = re.compile(r"\$\{[\w.]+:")
_LOST = object()


def plain(checkpoint: dict[str, Any], notes: list[str]) -> dict[str, Any]:
    reducer = _Reducer()
    reduced = reducer.reduce(checkpoint, ())
    if reducer.changed:
        notes.append(f"These values were converted to types that weights_only=True opens: {_listed(reducer.changed)}.")
    if reducer.lost:
        notes.append(
            f"These values were left out, since loading them would run code: {_listed(reducer.lost)}. "
            "Build them in your own code, and pass any hyperparameter as load_from_checkpoint(path, name=value)."
        )
    return reduced


def _listed(entries: list[str]) -> str:
    more = len(entries) - _MAX_LISTED
    return ", ".join(entries[:_MAX_LISTED]) + (f" and {more} more" if more > 0 else "")


def entries_of(value: Any) -> dict[Any, Any]:
    """A namespace, a configuration or a mapping as a dict."""
    if isinstance(value, argparse.Namespace | types.SimpleNamespace):
        return dict(vars(value))
    return _config_entries(value) if _is_config(value) else dict(value)


def _is_config(value: Any) -> bool:
    return "omegaconf" in sys.modules and sys.modules["omegaconf"].OmegaConf.is_config(value)


def _config_entries(config: Any) -> Any:
    """With `${a.b}` filled in. `${oc.env:KEY}` stays as text: this machine's secrets do not belong in the file."""
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    entries: Any = OmegaConf.to_container(config, resolve=False)
    for key in range(len(entries)) if isinstance(entries, list) else entries:
        if not (isinstance(entries[key], str) and _NEEDS_RESOLVER.search(entries[key])):
            with suppress(OmegaConfBaseException):  # a missing value stays `???`
                entries[key] = config[key]
    return entries


class _Reducer:
    def __init__(self) -> None:
        self.changed: list[str] = []
        self.lost: list[str] = []
        self._seen: dict[int, tuple[Any, Any]] = {}  # holds each value too, so that its id is not used again

    def reduce(self, value: Any, path: tuple[Any, ...]) -> Any:
        if type(value) in _KEPT or (type(value) is bytes and value):
            return value
        if len(path) > MAX_DEPTH:
            raise UsageError(
                f"the checkpoint's entry `{path[0]}` holds itself, or is nested more than {MAX_DEPTH} deep, so it "
                "cannot be upgraded. Remove that entry from a copy that you read with compat.load_checkpoint."
            )
        if id(value) not in self._seen:
            self._seen[id(value)] = value, self._rebuilt(value, path)
        reduced = self._seen[id(value)][1]
        if reduced is _LOST:
            self.lost.append(f"{_dotted(path)} ({getattr(value, '__name__', type(value).__name__)})")
        return reduced

    def _rebuilt(self, value: Any, path: tuple[Any, ...]) -> Any:
        if type(value) in (list, tuple, set):
            items = (self.reduce(item, (*path, index)) for index, item in enumerate(value))
            return type(value)(None if item is _LOST else item for item in items)
        if type(value) in (dict, OrderedDict, Counter):
            return self._mapping(value, path)
        if isinstance(value, np.number | np.bool_ | np.str_):
            return self.reduce(value.item(), (*path, "item"))
        if callable(value) and lightning_names.is_argument_default(
            f"{value.__module__}.{getattr(value, '__name__', '')}"
        ):
            return None  # an absent --gpus
        simpler = _simpler(value)
        if simpler is _LOST:
            return _LOST
        self.changed.append(f"{_dotted(path)} ({type(value).__name__} to {type(simpler).__name__})")
        return self.reduce(simpler, path)

    def _mapping(self, mapping: dict[Any, Any], path: tuple[Any, ...]) -> dict[Any, Any]:
        reduced = type(mapping)()
        for key, value in mapping.items():
            pair = self.reduce(key, (*path, key)), self.reduce(value, (*path, key))
            if all(part is not _LOST for part in pair):
                reduced[pair[0]] = pair[1]
        if hasattr(mapping, "_metadata"):  # the layers' versions, by which `load_state_dict` reads old weights
            vars(reduced)["_metadata"] = self.reduce(mapping._metadata, (*path, "_metadata"))
        return reduced


def _simpler(value: Any) -> Any:
    if _is_config(value) or isinstance(value, Mapping | argparse.Namespace | types.SimpleNamespace):
        return entries_of(value)
    if isinstance(value, torch.Tensor):
        return value.as_subclass(torch.Tensor)
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "biufc":
            return torch.from_numpy(value.astype(value.dtype.newbyteorder("="), order="C"))
        return value.tolist()
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, PurePath | datetime.date):
        return str(value)
    if isinstance(value, frozenset | tuple):
        return tuple(value)
    if isinstance(value, list) or (isinstance(value, range) and not value[1_000_000:]):
        return list(value)
    return _LOST


def _dotted(path: tuple[Any, ...]) -> str:
    return ".".join(map(str, path))
