"""NumPy's dtypes, scalars and arrays, from what they pickled.

NumPy's own builders believe a pickle, and can be made to read its bytes as pointers. These use
only constructors that check their arguments.
"""

from __future__ import annotations

from typing import Any

import numpy as np


def build_dtype(args: tuple[Any, ...], state: Any) -> np.dtype[Any]:
    _, byte_order, subarray, names, fields, size = state[:6]
    if subarray is not None:
        return np.dtype(subarray)
    if names is not None:
        formats, offsets = [fields[name][0] for name in names], [fields[name][1] for name in names]
        return np.dtype({"names": list(names), "formats": formats, "offsets": offsets, "itemsize": size})
    code = str(args[0])
    if code in ("M8", "m8"):
        unit, count = state[8][1][:2]
        code += f"[{count}{unit.decode()}]"
    return np.dtype(byte_order + ("O" if code.startswith("O") else code))


def build_scalar(args: tuple[Any, ...], state: Any) -> Any:
    dtype, data = args
    return _values(data, dtype)[0] if data else np.zeros((), dtype)[()]


def build_array(args: tuple[Any, ...], state: Any) -> np.ndarray[Any, Any]:
    if args[0] is not np.ndarray:
        raise TypeError(f"{args[0]!r} is not numpy.ndarray")
    _, shape, dtype, is_fortran, data = state
    if isinstance(data, list):  # objects, which are listed row by row in either layout
        return np.fromiter(data, dtype, len(data)).reshape(shape)
    flat = _values(data, dtype).copy() if data else np.zeros(0, dtype)
    return flat.reshape(shape, order="F" if is_fortran else "C")


def _values(data: bytes | str, dtype: np.dtype[Any]) -> np.ndarray[Any, Any]:
    """Python 2 pickled bytes as text. `frombuffer` refuses any dtype that holds objects."""
    return np.frombuffer(data.encode("latin1") if isinstance(data, str) else data, dtype)
