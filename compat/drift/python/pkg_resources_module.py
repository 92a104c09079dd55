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


def _forget_ours() -> None:
    if getattr(sys.modules.get(_NAME), "__file__", None) == str(_SOURCE):
        del sys.modules[_NAME]


def apply(changes: Changes) -> None:
    changes.add_finder(_LastResort(), last=True)  # so a real one is found first
    changes.on_undo(_forget_ours)
