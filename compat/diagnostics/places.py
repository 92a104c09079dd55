"""Finding the user's own line."""

from __future__ import annotations

import inspect
import os
import sys
from collections.abc import Callable
from functools import lru_cache
from types import FrameType
from typing import Any

Place = tuple[str, int]  # a file and a line

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__))) + os.sep
# torch.nn.Module.__setattr__ and Optimizer.step stand between the user's code and ours.
_PASSED_THROUGH = (
    "torch.",
    "lightning.fabric.",
    "lightning.pytorch.",
    "lightning_utilities.",
    "hydra._internal.instantiate.",
    "contextlib.",
    "functools.",
    "runpy.",
    "importlib.",
)


def is_library_file(filename: str) -> bool:
    return filename.startswith((_PACKAGE, "<frozen "))


def is_users_frame(frame: FrameType) -> bool:
    return _is_users_code(frame.f_code.co_filename, frame.f_globals.get("__name__"))


@lru_cache(maxsize=1024)
def _is_users_code(filename: str, module: str | None) -> bool:
    return not (filename.startswith(_PACKAGE) or f"{module}.".startswith(_PASSED_THROUGH))


def user_place() -> Place:
    """The innermost line on the stack that is not this package's."""
    frame: FrameType = sys._getframe(2)  # only this package calls it, so the search starts above the caller
    while not _is_users_code(frame.f_code.co_filename, frame.f_globals.get("__name__")) and frame.f_back is not None:
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno


def definition_of(function: Callable[..., Any]) -> Place | None:
    """Where `function` is defined: the place to blame for what it returned."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    return None if code is None else (code.co_filename, code.co_firstlineno)
