"""The table of what a file may hold without being trusted, beside tensors and Python's plain values."""

from __future__ import annotations

import argparse
import datetime
import decimal
import enum
import os
import pathlib
import types
import uuid
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from compat.checkpoints import lightning_names, scheduler_functions, torch_values
from compat.checkpoints.numpy_values import build_array, build_dtype, build_scalar

Builder = Callable[[tuple[Any, ...], Any], Any]  # builds an object from its pickled arguments and state


def _calling(constructor: Callable[..., Any]) -> Builder:
    return lambda args, state: constructor(*args)


_PATHLIBS = ("pathlib", "pathlib._local")
# A path of another system cannot be made a concrete one here.
_PATHS = {
    "PosixPath": pathlib.PurePosixPath if os.name == "nt" else pathlib.Path,
    "WindowsPath": pathlib.Path if os.name == "nt" else pathlib.PureWindowsPath,
    "PurePosixPath": pathlib.PurePosixPath,
    "PureWindowsPath": pathlib.PureWindowsPath,
}
_TIMES = {f"datetime.{name}": getattr(datetime, name) for name in ("date", "datetime", "time", "timedelta", "timezone")}

VALUES: dict[str, Builder] = {
    "builtins.bytes": lambda args, state: b"".join(args),  # pickle calls `bytes` only for b""
    "builtins.frozenset": lambda args, state: frozenset(list.copy(*args)),
    "builtins.range": _calling(range),
    "builtins.slice": _calling(slice),
    **{name: _calling(kind) for name, kind in _TIMES.items()},
    "decimal.Decimal": _calling(decimal.Decimal),
    "functools.partial": torch_values.build_partial,
    "uuid.UUID": lambda args, state: uuid.UUID(int=state["int"]),
    "numpy.dtype": build_dtype,
    **{f"numpy.{core}.multiarray.scalar": build_scalar for core in ("core", "_core")},
    **{f"numpy.{core}.multiarray._reconstruct": build_array for core in ("core", "_core")},
    **{f"{module}.{name}": _calling(kind) for module in _PATHLIBS for name, kind in _PATHS.items()},
}

# Objects that are nothing but their attributes.
NAMESPACES: dict[str, type] = {
    "argparse.Namespace": argparse.Namespace,
    "test_tube.argparse_hopt.TTNamespace": argparse.Namespace,
    "jsonargparse.namespace.Namespace": argparse.Namespace,
    "types.SimpleNamespace": types.SimpleNamespace,
}

# Classes that a file may name without calling them, as `hparams_type` and a defaultdict do.
_TYPES: dict[str, type] = {
    **{f"builtins.{kind.__name__}": kind for kind in (bool, dict, float, int, list, str, tuple)},
    **{f"numpy.{kind.__name__}": kind for kind in (np.float16, np.float32, np.float64, np.int32, np.int64, np.uint8)},
    **{f"{module}.{name}": getattr(pathlib, name) for module in _PATHLIBS for name in ("Path", *_PATHS)},
    **_TIMES,
    **NAMESPACES,
    "numpy.dtype": np.dtype,
    "numpy.ndarray": np.ndarray,
}


def is_mapping(name: str) -> bool:
    return name == "collections.defaultdict" or lightning_names.is_attribute_dict(name)


def empty_mapping(name: str, args: tuple[Any, ...]) -> dict[Any, Any]:
    return defaultdict(*args[:1]) if name == "collections.defaultdict" else lightning_names.attribute_dict()()


def named(name: str) -> Any:
    """The class or function that a file means by `name`, or None if looking it up needs trust."""
    in_a_table = _TYPES.get(name) or scheduler_functions.FUNCTIONS.get(name)
    return in_a_table or torch_values.named(name) or lightning_names.served(name)


def enum_member(name: str, args: tuple[Any, ...]) -> enum.Enum | None:
    """The member with that value, of an enum that the program has imported. None of the enum's code runs."""
    kind = lightning_names.already_imported(name)
    if not isinstance(kind, enum.EnumMeta) or len(args) != 1 or type(args[0]) not in (str, int, float, bool):
        return None
    member: enum.Enum | None = kind._value2member_map_.get(args[0])
    return member


def is_rebuilt_exactly(name: str) -> bool:
    """Whether `name` is a usual part of a checkpoint, which the safe reader rebuilds exactly as pickle would."""
    is_value = name in VALUES and name.startswith(
        ("pathlib.", "datetime.", "numpy.dtype", "numpy._core.multiarray.scalar")
    )
    return is_value or name in ("argparse.Namespace", "builtins.dict") or lightning_names.is_attribute_dict(name)


def is_known(name: str) -> bool:
    """Whether the safe reader usually rebuilds `name`, so that an error should blame the file's other names."""
    in_a_table = name in VALUES or name in _TYPES or is_mapping(name) or lightning_names.is_enum(name)
    return (
        in_a_table
        or torch_values.is_simple_layer(name)
        or name == "builtins.getattr"
        or name.startswith(("omegaconf.", "typing."))
    )
