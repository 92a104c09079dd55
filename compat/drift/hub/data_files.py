"""A loading script of datasets finds in `self.config.data_files` what `load_dataset` was given."""

from __future__ import annotations

from types import ModuleType
from typing import Any

from compat.drift.patching import Changes, Function
from compat.releases.libraries.datasets import scripts_get_data_files_as_given


def _start(todays: Function, self: Any, *args: Any, **kwargs: Any) -> None:
    todays(self, *args, **kwargs)  # which names the cache after the resolved files
    is_script = type(self).__module__.partition(".")[0] != "datasets"
    if is_script and kwargs.get("data_files") is not None and scripts_get_data_files_as_given():
        self.config.data_files = kwargs["data_files"]


def apply(builder: ModuleType, changes: Changes) -> None:
    changes.intercept(builder.DatasetBuilder, "__init__", _start)
