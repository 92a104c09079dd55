"""An attribute that is another name for one that is kept elsewhere."""

from __future__ import annotations

from operator import attrgetter
from typing import Any


def forwarded(path: str) -> Any:
    """A property that reads and writes the attribute at `path`, which may have dots."""
    holder, _, name = path.rpartition(".")
    holder_of = attrgetter(holder) if holder else lambda owner: owner
    return property(
        attrgetter(path),
        lambda owner, value: setattr(holder_of(owner), name, value),
        lambda owner: delattr(holder_of(owner), name),  # which `mock.patch.object` does, before it assigns again
    )
