"""Telling the project's own code from libraries, which rely on what torch's functions mean today."""

from __future__ import annotations

import glob
import os
import sys
import sysconfig
from functools import cache
from pathlib import Path
from types import FrameType

from compat.diagnostics import is_library_file

KEPT_MODULES = "kept-modules.txt"  # at the top of an environment that `setup` built

_INSTALLED = tuple(f"{os.sep}{folder}{os.sep}" for folder in ("site-packages", "dist-packages"))
_STANDARD_LIBRARY = sysconfig.get_path("stdlib") + os.sep
_TYPED_IN = ("<string>", "<stdin>", "<ipython-input", "<python-input")  # any other such name is generated code
_OUR_PATCHES = os.path.dirname(os.path.abspath(__file__)) + os.sep


def called_by_project() -> bool:
    """Whether the project's own code made the call that a patch is now handling."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_code.co_filename.startswith(_OUR_PATCHES):
        frame = frame.f_back
    return frame is not None and is_projects_file(frame.f_code.co_filename)


@cache
def is_projects_file(filename: str) -> bool:
    """Whether it is the project's own code, or a library that `setup` kept at its old version."""
    return is_own_file(filename) or _installed_package(filename) in _kept_modules()


@cache
def _kept_modules() -> frozenset[str]:
    listing = Path(sys.prefix, KEPT_MODULES)
    return frozenset(listing.read_text("utf-8").split() if listing.is_file() else ())


@cache
def is_own_file(filename: str) -> bool:
    """Everything that is not installed is the project's, and so is the installed package whose script is running."""
    if filename.startswith("<"):
        return filename.startswith(_TYPED_IN)
    if package := _installed_package(filename):
        return package == _installed_package(getattr(sys.modules["__main__"], "__file__", None) or "")
    return not (is_library_file(filename) or filename.startswith(_STANDARD_LIBRARY))


@cache
def _installed_package(filename: str) -> str | None:
    """Outside the usual folders, as after `pip install --target`, a package is known by the record beside it."""
    for mark in _INSTALLED:
        if mark in filename:
            return filename.rpartition(mark)[2].partition(os.sep)[0]
    return next((folder.name for folder in Path(filename).parents if _has_record(folder)), None)


@cache
def _has_record(folder: Path) -> bool:
    return bool(folder.name and glob.glob(f"{glob.escape(str(folder))}-*.dist-info"))
