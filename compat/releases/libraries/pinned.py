"""The versions of other libraries that the running project pins."""

from __future__ import annotations

from collections.abc import Mapping

from packaging.version import Version

_pins: dict[str, Version] = {}


def set_pins(pins: Mapping[str, str]) -> None:
    """`pins` has a version for each normalised name of a distribution."""
    _pins.clear()
    _pins.update({name: Version(version) for name, version in pins.items()})


def pinned_version(distribution: str) -> Version | None:
    return _pins.get(distribution)
