"""Hyperparameters in the shapes that loggers can record."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch


def as_mapping(params: Any) -> Any:
    if params is None:
        return {}
    return vars(params) if isinstance(params, Namespace) else params


def as_dict(params: Any) -> dict[Any, Any]:
    """A dict of its own, from a mapping, an OmegaConf config or any object with attributes."""
    params = as_mapping(params)
    if is_config(params):
        return dict(resolved(params))
    if hasattr(params, "keys"):
        return dict(params)
    if hasattr(params, "_asdict"):
        return dict(params._asdict())
    return dict(vars(params) if hasattr(params, "__dict__") else params)


def is_config(value: Any) -> bool:
    omegaconf = sys.modules.get("omegaconf")  # whoever holds a config has imported it
    return omegaconf is not None and isinstance(value, omegaconf.DictConfig | omegaconf.ListConfig)


def resolved(config: Any) -> Any:
    """An OmegaConf config as plain containers, with its interpolations filled in where that is possible."""
    omegaconf = sys.modules["omegaconf"]
    try:
        return omegaconf.OmegaConf.to_container(config, resolve=True)
    except (KeyError, ValueError, omegaconf.MissingMandatoryValue):
        return omegaconf.OmegaConf.to_container(config, resolve=False)


def flatten(params: Any, delimiter: str = "/") -> dict[str, Any]:
    """`{"a": {"b": 1}}` as `{"a/b": 1}`. None becomes "None"."""
    return {delimiter.join(path): value for path, value in _leaves(params, ())}


def _leaves(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(value, Mapping | Namespace):
        for name, inner in as_dict(value).items():
            yield from _leaves(inner, (*path, str(name)))
    else:
        yield path, "None" if value is None else value


def sanitize(params: Mapping[str, Any]) -> dict[str, Any]:
    """Turn every value into text, except numbers and tensors."""
    return {name: _simple(value) for name, value in params.items()}


def _simple(value: Any) -> Any:
    if isinstance(value, np.bool_ | np.integer | np.floating):
        return value.item()
    return value if type(value) in (bool, int, float, str, torch.Tensor) else str(value)


def replace_callables(params: Mapping[str, Any]) -> dict[str, Any]:
    """Replace each callable by the plain value that it returns with no arguments, or else by its name."""
    return {name: _outcome(value) if callable(value) else value for name, value in params.items()}


def _outcome(function: Any) -> Any:
    name = getattr(function, "__name__", None)
    try:
        outcome = function()
    except Exception:
        return name
    return name if callable(outcome) else outcome


def plain_number(value: Any) -> Any:
    """The Python number in a one-element tensor or a NumPy scalar. Anything else stays as it is."""
    if isinstance(value, np.generic) or (isinstance(value, torch.Tensor) and value.numel() == 1):
        return value.item()
    return value
