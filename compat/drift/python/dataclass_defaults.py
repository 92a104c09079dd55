"""Python 3.11 refuses any unhashable default in a dataclass. 3.8 refused only a list, dict or set.

Hydra before 1.3, and configurations written for it, nest one dataclass in another that way.
"""

from __future__ import annotations

import dataclasses
from types import ModuleType
from typing import Any

from compat.drift.patching import Changes


def _is_newly_refused(default: object) -> bool:
    return type(default).__hash__ is None and not isinstance(default, list | dict | set)


def apply(module: ModuleType, changes: Changes) -> None:
    todays = getattr(module, "_get_field", None)
    if todays is None:  # a private name, which a later Python may drop
        return

    def _get_field(cls: type, name: str, *args: Any) -> Any:
        try:
            return todays(cls, name, *args)
        except ValueError:
            declared = getattr(cls, name, None)
            field: Any = declared if isinstance(declared, dataclasses.Field) else dataclasses.field(default=declared)
            default = field.default
            if not _is_newly_refused(default):
                raise
        field.default = None  # only to get past the check
        setattr(cls, name, field)
        try:
            return todays(cls, name, *args)
        finally:
            field.default = default

    changes.replace(module, "_get_field", _get_field)
