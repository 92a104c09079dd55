"""The names that NumPy has removed since 1.19, where they had a plain meaning."""

from __future__ import annotations

import builtins
import math
import warnings  # noqa: F401  (`numpy.warnings` was this module)
from operator import attrgetter
from types import ModuleType
from typing import Any

import numpy as np

from compat.drift.patching import Changes
from compat.releases.libraries.numpy import BUILT_IN, RENAMED, WITHOUT_SUCCESSOR

NINF, PZERO, NZERO = -math.inf, 0.0, -0.0
sctypes = {
    "int": [np.int8, np.int16, np.int32, np.int64],
    "uint": [np.uint8, np.uint16, np.uint32, np.uint64],
    "float": [np.float16, np.float32, np.float64, np.longdouble],
    "complex": [np.complex64, np.complex128, np.clongdouble],
    "others": [bool, object, bytes, str, np.void],
}


def asscalar(a: Any) -> Any:
    return a.item()


def alen(a: Any) -> int:
    return len(np.atleast_1d(a))


def asfarray(a: Any, dtype: Any = float) -> Any:
    return np.asarray(a, dtype if np.issubdtype(dtype, np.inexact) else float)


def msort(a: Any) -> Any:
    return np.sort(a, axis=0)


def in1d(ar1: Any, ar2: Any, assume_unique: bool = False, invert: bool = False) -> Any:
    return np.isin(ar1, ar2, assume_unique, invert).ravel()


def apply(numpy: ModuleType, changes: Changes) -> None:
    for name, built_in in {**BUILT_IN, "bool": "bool", "long": "int"}.items():  # NumPy 2 has the last two again
        changes.add(numpy, name, getattr(builtins, built_in))
    for name, todays in RENAMED.items():
        if name not in vars(numpy):  # NumPy 1 has the old name, and may lack the new
            changes.add(numpy, name, attrgetter(todays)(numpy))
    for name in WITHOUT_SUCCESSOR:
        changes.add(numpy, name, globals()[name])
