"""A loading script of datasets finds in `self.config.data_files` what `load_dataset` was given."""

from __future__ import annotations

from functools import wraps
from types import ModuleType
from typing import Any

from compat.drift.patching import Changes
from compat.releases.libraries.datasets import scripts_get_data_files_as_given
from compat.releases.libraries.torch import TorchBehaviour


def apply(builder: ModuleType, changes: Changes, _: TorchBehaviour) -> None:
    todays = builder.DatasetBuilder.__init__

    @wraps(todays)
    def start(self: Any, *args: Any, **kwargs: Any) -> None:
        todays(self, *args, **kwargs)  # which names the cache after the resolved files
        is_script = type(self).__module__.partition(".")[0] != "datasets"
        if is_script and kwargs.get("data_files") is not None and scripts_get_data_files_as_given():
            self.config.data_files = kwargs["data_files"]

    changes.replace(builder.DatasetBuilder, "__init__", start)
