"""The order and defaults of a function's parameters, and how each version revised them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from compat.releases.timeline import REMOVED, words


@dataclass(frozen=True)
class Signature:
    """`names` is the positional order. `defaults` may hold further names, accepted by keyword alone."""

    names: tuple[str, ...]
    defaults: Mapping[str, Any]


Revision = Callable[[Signature], Signature]


def revised(change: str | Mapping[str, str] | None = None, /, *, without: str = "", **defaults: Any) -> Revision:
    """`change` is a whole new order, or maps runs of names to what takes their place, one after the other."""

    def revise(earlier: Signature) -> Signature:
        order = change if isinstance(change, str) else _replaced(earlier.names, change or {})
        names = tuple(name for name in words(order) if name not in words(without))
        merged = {**earlier.defaults, **defaults}
        return Signature(names, {name: value for name, value in merged.items() if value is not REMOVED})

    return revise


def _replaced(names: tuple[str, ...], runs: Mapping[str, str]) -> str:
    order = f" {' '.join(names)} "
    for old, new in runs.items():
        if f" {old} " not in order:
            raise LookupError(old)
        order = order.replace(f" {old} ", f" {new} ")
    return order


def history(revisions: Mapping[str, Revision]) -> dict[str, Signature]:
    """The signature of each version that revised it."""
    signature = Signature((), {})
    return {version: (signature := revise(signature)) for version, revise in revisions.items()}


def each(default: Any, names: str) -> dict[str, Any]:
    return dict.fromkeys(words(names), default)
