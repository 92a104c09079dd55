"""Keeping apart the modules that were imported under each release.

A module that says `import pytorch_lightning` at its top is bound to whichever release was installed at that moment. So
each release gets its own copies of the project's modules, which are in `sys.modules` only while it is installed.
"""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from compat.launch.install import installed
from compat.testing.project import Project, served_among, with_submodules

Modules = dict[str, ModuleType]


class IsolatedRelease:
    """One release, and what has been imported under it."""

    def __init__(self, release: str, project: Project) -> None:
        self._release, self._project = release, project
        self._modules: Modules = {}

    @property
    def names(self) -> set[str]:
        """Of its own modules, as of when it was last left."""
        return set(self._modules)

    @contextmanager
    def entered(self, **options: Any) -> Iterator[None]:
        """Install the release with `options`, and afterwards put back what was there, even the real package."""
        outer = _take(self._project.in_the_way() | (self._modules.keys() & sys.modules.keys()))
        try:
            with installed(self._release, **options):
                before = set(sys.modules)
                _put(self._modules)
                try:
                    yield
                finally:
                    new = sys.modules.keys() - before
                    if served_among(new) or new & outer.keys():  # else nothing ties them to this release
                        self._modules = _take(served_among(new) | with_submodules(self._project.copyable(new)))
        finally:
            _put(outer)


def _take(names: Collection[str]) -> Modules:
    taken = {name: sys.modules.pop(name) for name in names}
    for name, module in taken.items():
        parent, _, child = name.rpartition(".")
        if getattr(sys.modules.get(parent), "__dict__", {}).get(child, taken) is module:
            delattr(sys.modules[parent], child)  # or `from package import child` would still find it
    return taken


def _put(modules: Modules) -> None:
    sys.modules.update(modules)
    for name, module in modules.items():
        parent, _, child = name.rpartition(".")
        if parent not in modules and parent in sys.modules:
            vars(sys.modules[parent]).setdefault(child, module)
