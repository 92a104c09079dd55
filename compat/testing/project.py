"""Which of the loaded modules are the tested project's own, and which of those depend on the release."""

from __future__ import annotations

import os
import site
import sys
import sysconfig
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path

from compat.diagnostics import is_library_file
from compat.testing.imports import imported_by

_SERVED = ("pytorch_lightning", "test_tube")


class Project:
    """The Python files below `roots`. `test_files` may still grow."""

    def __init__(self, roots: Iterable[Path], test_files: Collection[Path]) -> None:
        self._roots, self._test_files = tuple(map(_as_prefix, roots)), test_files

    def copyable(self, names: Iterable[str]) -> set[str]:
        """Its modules among `names`, but for those that pytest holds on to, and their packages."""
        files = self._files(names)
        held = [f"{name}." for name, file in files.items() if file.name == "conftest.py" or file in self._test_files]
        return {name for name in files if not any(each.startswith(f"{name}.") for each in held)}

    def bound_to_lightning(self) -> set[str]:
        """The present `pytorch_lightning`, and the modules that imported it, directly or not."""
        bound = served_among(sys.modules)
        others = self.copyable(sys.modules) if bound else set()
        while more := {name for name in others - bound if imported_by(sys.modules[name]) & bound}:
            bound |= with_submodules(more)
        return bound

    def in_the_way(self) -> set[str]:
        """What another release has to import afresh.

        Once one module is bound that is all of them, since another may be a registry that it wrote to.
        Only what conftest.py imported stays, so that its fixtures patch the very modules that the tests use.
        """
        bound = self.bound_to_lightning()
        if bound == served_among(bound):
            return bound
        files = self._files(sys.modules)
        kept = {name for name, file in files.items() if file.name == "conftest.py"}
        while more := files.keys() & {each for name in kept for each in imported_by(sys.modules[name])} - kept:
            kept |= more
        return bound | with_submodules(self.copyable(files) - kept)

    def _files(self, names: Iterable[str]) -> dict[str, Path]:
        found = {name: getattr(sys.modules[name], "__dict__", {}).get("__file__") for name in {*names} - {"__main__"}}
        return {name: Path(f) for name, f in found.items() if isinstance(f, str) and _is_own(f, self._roots)}


def served_among(names: Iterable[str]) -> set[str]:
    return {name for name in list(names) if name.partition(".")[0] in _SERVED}


def with_submodules(names: set[str]) -> set[str]:
    """A package that is imported afresh would lack the attribute of a submodule that is not."""
    prefixes = tuple(f"{name}." for name in names)
    return names | {name for name in list(sys.modules) if name.startswith(prefixes)}


@cache
def _is_own(file: str, roots: tuple[str, ...]) -> bool:
    """A library is never imported twice, even from a virtual environment inside the project."""
    path = os.path.realpath(file)
    return (
        path.endswith(".py") and path.startswith(roots) and not (path.startswith(_libraries()) or is_library_file(file))
    )


@cache
def _libraries() -> tuple[str, ...]:
    return tuple(map(_as_prefix, (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())))


def _as_prefix(folder: str | Path) -> str:
    return os.path.join(os.path.realpath(folder), "")
