"""`yaml.load` without a `Loader`, which meant `FullLoader` until PyYAML 6 demanded one."""

from __future__ import annotations

from types import ModuleType
from typing import Any

from compat.drift.patching import Changes, Function


def apply(yaml: ModuleType, changes: Changes) -> None:
    def load(todays: Function, stream: Any, Loader: Any = None) -> Any:
        return todays(stream, Loader or yaml.FullLoader)

    changes.intercept(yaml, "load", load)
    changes.intercept(yaml, "load_all", load)
    changes.add(yaml, "YAMLLoadWarning", type("YAMLLoadWarning", (RuntimeWarning,), {}))  # scripts silence it by name
