"""For a project that pins the distribution `lightning` at 1.8 or 1.9: its own `import lightning` gives that release.

Lightning 2 keeps the name in `sys.modules`, since this package and other libraries are built on it. So it is the
import statement that is redirected, by the file that it stands in.
"""

from __future__ import annotations

import builtins
import importlib
import sys
from collections.abc import Sequence
from functools import cached_property
from types import FrameType, ModuleType
from typing import Any

from compat.drift.callers import is_projects_file
from compat.drift.patching import Changes
from compat.errors import user_error
from compat.launch.name_clashes import has_own_lightning

_ROOT = "lightning"
_OLD = "pytorch_lightning"
_FROM_PYTORCH = ("Trainer", "LightningModule", "LightningDataModule", "Callback", "seed_everything", "__version__")
_FROM_LITE = ("Fabric", "LightningLite")
_CONFIG_READERS = ("hydra", "jsonargparse")  # they import what the project's files name


class UnifiedName:
    def __init__(self, lite_package: str, version: str) -> None:
        self._lite_package, self._version = lite_package, version
        self._packages = {"pytorch": _OLD, lite_package.removeprefix("lightning_"): lite_package}
        self._top = ModuleType(_ROOT)
        vars(self._top).update(__getattr__=self._attribute, __path__=[])

    def add(self, changes: Changes) -> None:
        statement, function = builtins.__import__, importlib.import_module

        def __import__(
            name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] | None = (), level: int = 0
        ) -> ModuleType:
            if level or not self._is_redirected(name, sys._getframe().f_back):
                return statement(name, globals, locals, fromlist, level)
            if name == _ROOT:
                return self._top
            module = statement(self._served_as(name), globals, locals, fromlist, 0)
            return module if fromlist else self._top

        def import_module(name: str, package: str | None = None) -> ModuleType:
            if not self._is_redirected(name, sys._getframe().f_back):
                return function(name, package)
            return self._top if name == _ROOT else function(self._served_as(name))

        changes.replace(builtins, "__import__", __import__)
        changes.replace(importlib, "import_module", import_module)

    def _is_redirected(self, name: str, caller: FrameType | None) -> bool:
        if caller is None or not isinstance(name, str) or name.partition(".")[0] != _ROOT:
            return False
        is_reader = str(caller.f_globals.get("__name__")).partition(".")[0] in _CONFIG_READERS
        return (is_reader or is_projects_file(caller.f_code.co_filename)) and not self._is_taken

    @cached_property
    def _is_taken(self) -> bool:
        return has_own_lightning()

    def _served_as(self, name: str) -> str:
        _, part, *below = name.split(".")
        if part not in self._packages:
            raise user_error(ModuleNotFoundError(self._absence(name), name=name))
        return ".".join([self._packages[part], *below])

    def _attribute(self, name: str) -> Any:
        if name in self._packages:
            return importlib.import_module(self._packages[name])
        if name in _FROM_PYTORCH or name in _FROM_LITE:
            return getattr(importlib.import_module(self._lite_package if name in _FROM_LITE else _OLD), name)
        if name == "__all__":
            return [each for each in (*_FROM_PYTORCH, *_FROM_LITE) if each[0] != "_" and hasattr(self._top, each)]
        raise user_error(AttributeError(self._absence(f"{_ROOT}.{name}")))

    def _absence(self, dotted: str) -> str:
        served = " and ".join(f"{_ROOT}.{part}" for part in self._packages)
        return (
            f"{dotted} is not supported. The project pins lightning {self._version}, of which only {served} are "
            "supported."
        )
