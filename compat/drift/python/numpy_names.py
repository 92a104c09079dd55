"""The names that NumPy has removed since 1.19, where they had a plain meaning."""

from __future__ import annotations

import math
import warnings
from operator import attrgetter
from types import ModuleType
from typing import Any

import numpy as np

from compat.drift.patching import Changes
from compat.releases.libraries.torch import TorchBehaviour

_VALUES = {
    **{kind.__name__: kind for kind in (bool, complex, float, int, object, str)},
    "long": int,
    "unicode": str,
    **dict.fromkeys(("Inf", "Infinity", "infty", "PINF"), math.inf),
    **dict.fromkeys(("NaN", "NAN"), math.nan),
    "NINF": -math.inf,
    "PZERO": 0.0,
    "NZERO": -0.0,
    "math": math,
    "warnings": warnings,
}

# Today's name, and the old ones.
_RENAMED = {
    "all": "alltrue",
    "any": "sometrue",
    "asmatrix": "mat",
    "bool_": "bool8",
    "bytes_": "string_ bytes0",
    "clongdouble": "clongfloat longcomplex",
    "complex128": "complex_ cfloat",
    "complex64": "singlecomplex",
    "cumprod": "cumproduct",
    "exceptions.AxisError": "AxisError",
    "exceptions.ComplexWarning": "ComplexWarning",
    "exceptions.ModuleDeprecationWarning": "ModuleDeprecationWarning",
    "exceptions.RankWarning": "RankWarning",
    "exceptions.TooHardError": "TooHardError",
    "exceptions.VisibleDeprecationWarning": "VisibleDeprecationWarning",
    "float64": "float_",
    "intp": "int0",
    "longdouble": "longfloat",
    "object_": "object0",
    "prod": "product",
    "round": "round_",
    "sctypeDict": "typeDict",
    "str_": "unicode_ str0",
    "trapezoid": "trapz",
    "uintp": "uint0",
    "void": "void0",
    "vstack": "row_stack",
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


def apply(numpy: ModuleType, changes: Changes, habits: TorchBehaviour) -> None:
    for name, value in _VALUES.items():
        changes.add(numpy, name, value)
    for todays, old_names in _RENAMED.items():
        for name in old_names.split():
            if name not in vars(numpy):  # NumPy 1 has the old name, and may lack the new
                changes.add(numpy, name, attrgetter(todays)(numpy))
    for function in asscalar, alen, asfarray, msort, in1d:
        changes.add(numpy, function.__name__, function)
    sctypes = {
        "int": [np.int8, np.int16, np.int32, np.int64],
        "uint": [np.uint8, np.uint16, np.uint32, np.uint64],
        "float": [np.float16, np.float32, np.float64, np.longdouble],
        "complex": [np.complex64, np.complex128, np.clongdouble],
        "others": [bool, object, bytes, str, np.void],
    }
    changes.add(numpy, "sctypes", sctypes)
