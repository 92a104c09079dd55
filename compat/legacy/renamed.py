"""An attribute that releases knew by more than one name."""

from __future__ import annotations

from typing import Any


def also_named(name: str) -> Any:
    """A property that reads and writes the attribute `name`."""
    return property(lambda owner: getattr(owner, name), lambda owner, value: setattr(owner, name, value))
