"""`yaml.load` without a `Loader`, which meant `FullLoader` until PyYAML 6 demanded one."""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any

from compat.drift.patching import Changes
from compat.releases.libraries.torch import TorchBehaviour


def apply(yaml: ModuleType, changes: Changes, habits: TorchBehaviour) -> None:
    def with_default(todays: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(todays)
        def load(stream: Any, Loader: Any = None) -> Any:
            return todays(stream, Loader or yaml.FullLoader)

        return load

    changes.replace(yaml, "load", with_default(yaml.load))
    changes.replace(yaml, "load_all", with_default(yaml.load_all))
    changes.add(yaml, "YAMLLoadWarning", type("YAMLLoadWarning", (RuntimeWarning,), {}))  # scripts silence it by name
