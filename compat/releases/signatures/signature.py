"""The order and defaults of a function's parameters."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Signature:
    """`names` is the positional order. `defaults` may hold further names, accepted by keyword alone."""

    names: tuple[str, ...]
    defaults: Mapping[str, Any]

    def changed(self, names: str | None = None, /, **defaults: Any) -> Signature:
        return Signature(self.names if names is None else tuple(names.split()), {**self.defaults, **defaults})

    def swapped(self, old: str, new: str, /, **defaults: Any) -> Signature:
        """With the run of names `old` replaced by the run `new`."""
        before, found, after = f" {' '.join(self.names)} ".partition(f" {old} ")
        if not found:
            raise LookupError(old)
        return self.changed(f"{before} {new} {after}", **defaults)

    def without(self, names: str) -> Signature:
        return Signature(tuple(name for name in self.names if name not in names.split()), self.defaults)


def each(default: Any, names: str) -> dict[str, Any]:
    return dict.fromkeys(names.split(), default)
