"""What the lower layers need of the upper ones, which they may not import. `compat.wiring` fills it in."""

from __future__ import annotations

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any, Literal

Entry = Literal[
    "resolve",  # the object behind a module's path below `pytorch_lightning` and a name in it
    "why_unserved",  # the reason that there is none
    "todays_name",  # the dotted name of what a stored file knows by another
    "test_tube",  # the module that stands for that package
    "old_metric",  # the metric that old torchmetrics had under a name
    "image_metrics",  # the module with the parts of SSIM
    "keep_on_cpu",  # patches torch so that a call for a GPU gives the CPU
]

_places: dict[Entry, str] = {}


def register(places: Mapping[Entry, str]) -> None:
    """A place is "module" or "module:name"."""
    _places.update(places)


def lookup(entry: Entry) -> Any:
    """It is imported only now, since most of them need torch."""
    return resolve_name(_places[entry])
