"""`pkg_resources`, which setuptools no longer has."""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path

from compat.drift.patching import Changes

_NAME = "pkg_resources"
_SOURCE = Path(__file__).with_name("resources.py")


class _LastResort:
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return spec_from_file_location(name, _SOURCE) if name == _NAME else None


def apply(changes: Changes) -> None:
    finder = _LastResort()
    sys.meta_path.append(finder)  # so a real one is found first

    def remove() -> None:
        if finder in sys.meta_path:
            sys.meta_path.remove(finder)
        if getattr(sys.modules.get(_NAME), "__file__", None) == str(_SOURCE):
            del sys.modules[_NAME]

    changes.on_undo(remove)
