"""Loading weights that lack `num_batches_tracked` set it to zero. With `momentum=None` it weighs each later batch."""

from __future__ import annotations

from types import ModuleType
from typing import Any

from compat.drift.patching import Changes, Function
from compat.drift.wrapping import wrap
from compat.releases.libraries.torch import TorchBehaviour

_FIRST_WITH_COUNT = 2  # a version of the layer's saved form


def _load(todays: Function, self: Any, state_dict: Any, prefix: str, local_metadata: Any, *args: Any) -> None:
    count = getattr(self, "num_batches_tracked", None)
    if count is not None and self.track_running_stats and (local_metadata.get("version") or 0) < _FIRST_WITH_COUNT:
        state_dict.setdefault(f"{prefix}num_batches_tracked", count.new_zeros((), device="cpu"))
    todays(self, state_dict, prefix, local_metadata, *args)


def apply(torch: ModuleType, changes: Changes, old_torch: TorchBehaviour) -> None:
    if old_torch.loading_resets_batch_count:
        wrap(changes, torch.nn.modules.batchnorm._NormBase, "_load_from_state_dict", _load)
