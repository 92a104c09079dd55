"""The import hook for the second package of a wheel: `lightning_lite` in 1.8, and `lightning_fabric` in 1.9."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from compat import releases
from compat.drift.patching import Changes
from compat.errors import user_error
from compat.registry import lookup, under_our_name


@cache
def _names_by_path(package: str) -> dict[str, list[str]]:
    listed = json.loads(Path(releases.__file__).with_name("lite_names.json").read_text(encoding="utf-8"))
    return {path: names.split() for path, names in listed[package].items()}


class LitePackageFinder:
    def __init__(self, package: str, version: str) -> None:
        self._package, self._version = package, version

    def add(self, changes: Changes) -> None:
        changes.on_undo(self._forget_modules)
        changes.add_finder(self)

    def _forget_modules(self) -> None:
        for name in [name for name in sys.modules if name.partition(".")[0] == self._package]:
            if getattr(sys.modules[name], "__loader__", None) is self:
                del sys.modules[name]

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        root, _, below = name.partition(".")
        # A package that has folders is Lightning 2's, which was imported before `install`.
        if root != self._package or path or below not in _names_by_path(root):
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        import_module("pytorch_lightning")  # for what is set up as a release is imported
        path = module.__name__.partition(".")[2]
        vars(module)["__getattr__"] = partial(self._attribute, module, path)
        if not path:
            vars(module)["__version__"] = self._version

    def _attribute(self, module: ModuleType, path: str, name: str) -> Any:
        listed, dotted = _names_by_path(self._package), f"{module.__name__}.{name}"
        if name == "__all__":
            return [each for each in listed[path] if not each.startswith("_") and hasattr(module, each)]
        if f"{path}.{name}".lstrip(".") in listed:
            return import_module(dotted)
        if name not in listed[path]:
            raise user_error(AttributeError(f"Lightning {self._version} has no {dotted}."))
        with suppress(LookupError), under_our_name():
            return vars(module).setdefault(name, lookup("resolve_lite")(path, name))
        raise user_error(AttributeError(f"{dotted} is not supported. {lookup('why_unserved')(path, name)}"))
