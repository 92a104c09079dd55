"""Which modules and names each published release had. `tests/conformance/list-names` generates the data."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path

from compat.releases.behaviours import Release
from compat.releases.lookup import Span

TRAINER_METHODS = ":Trainer"  # stands in a module's place
# Pickles name these classes by these paths, whichever release wrote or reads them.
_PICKLED_FROM = {"callbacks.model_checkpoint": "ModelCheckpoint", "callbacks.early_stopping": "EarlyStopping"}


@cache
def _modules() -> dict[str, dict[str | None, Span]]:
    """For each path below `pytorch_lightning`, the span of each name, and under None that of the module."""
    listed = json.loads(Path(__file__).with_suffix(".json").read_text(encoding="utf-8"))["modules"]
    return {
        path: {
            None if name == "." else name: Span(*(end or None for end in ends.split("<")))
            for ends, names in groups.items()
            for name in names.split()
        }
        for path, groups in listed.items()
    }


def span_of(module: str, name: str | None = None) -> Span | None:
    """The releases that had `module` ("" is the top of the package), or `name` in it. None if no release did."""
    return _modules().get(module, {}).get(name)


def has_module(release: Release, module: str) -> bool:
    span = span_of(module)
    return span is not None and (release in span or module in _PICKLED_FROM)


def has_name(release: Release, module: str, name: str) -> bool:
    span = span_of(module, name)
    return span is not None and (release in span or _PICKLED_FROM.get(module) == name)


def names_in(release: Release, module: str) -> list[str]:
    return [name for name, span in _modules().get(module, {}).items() if name is not None and release in span]
