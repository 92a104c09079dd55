"""An attribute that is another name for one that is kept elsewhere."""

from __future__ import annotations

from operator import attrgetter
from typing import Any


def forwarded(path: str) -> Any:
    """A property that reads and writes the attribute at `path`, which may have dots."""
    holder, _, name = path.rpartition(".")

    def write(owner: Any, value: Any) -> None:
        setattr(attrgetter(holder)(owner) if holder else owner, name, value)

    return property(attrgetter(path), write)
