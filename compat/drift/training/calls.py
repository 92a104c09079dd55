"""Deciding which calls get a function's old meaning, when torch's own layers stand between us and the caller."""

from __future__ import annotations

import os
import sys
import sysconfig
from functools import cache
from types import FrameType
from typing import Any

import torch

from compat.diagnostics import is_library_file
from compat.drift.callers import is_projects_file
from compat.drift.patching import Changes, Function
from compat.drift.rerouting import warn_of_scripting
from compat.drift.wrapping import wrap

_TORCH = os.path.dirname(torch.__file__) + os.sep
_LAYERS = os.path.join(_TORCH, "nn", "")
# These run a layer on another's behalf, as a checkpoint or a replica's thread does.
_RUNNERS = (_TORCH, os.path.join(sysconfig.get_path("stdlib"), "threading.py"))
_RUNNING_PARTS = (os.path.join(os.sep, "lightning", "fabric", ""), "typing_extensions.py")
_GRAPHS = "<eval_with_key>"  # the code that torch.fx and torch.compile write for a model


def meant_by_project() -> bool:
    """Whether the project made the call that a patch is now handling, itself or through layers of `torch.nn`."""
    if torch.compiler.is_compiling():
        return True  # there is no stack to read, and it is the project that compiles
    frame: FrameType | None = sys._getframe(1)
    through_layer = False
    while frame is not None:
        kind = _kind_of(frame.f_code.co_filename)
        if kind == "layer":
            through_layer = True
        elif kind != "ours" and not (kind == "runner" and through_layer):
            return kind == "project"
        frame = frame.f_back
    return True


@cache
def _kind_of(filename: str) -> str:
    if filename.startswith(_LAYERS):
        return "layer"
    if filename.startswith(_RUNNERS) or any(part in filename for part in _RUNNING_PARTS):
        return "runner"
    if is_library_file(filename):
        return "ours"
    return "project" if is_projects_file(filename) or filename.startswith(_GRAPHS) else "library"


def restore(changes: Changes, owner: Any, name: str, old: Function, *, for_everybody: bool = False) -> None:
    """As `wrap`, for a function of tensors and, unless it is `for_everybody`, only for the project's calls."""

    def choose(todays: Function, *args: Any, **kwargs: Any) -> Any:
        first = args[0] if args else next((each for each in kwargs.values() if torch.is_tensor(each)), None)
        if isinstance(first, torch.Tensor) and (for_everybody or meant_by_project()):  # torch.fx passes stand-ins
            return old(todays, *args, **kwargs)
        return todays(*args, **kwargs)

    wrap(changes, owner, name, choose)


def warn_when_scripted(function: Any) -> None:
    """Warn when TorchScript compiles a wrapped function whose ordinary use has other results today."""
    prepare = function.__prepare_scriptable__

    def warn_and_prepare() -> Any:
        warn_of_scripting(function.__name__)
        return prepare()

    function.__prepare_scriptable__ = warn_and_prepare
