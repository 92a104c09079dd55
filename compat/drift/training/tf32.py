"""Whether recent GPUs round float32 to TF32 by default, in convolutions and in products of matrices."""

from __future__ import annotations

from functools import partial
from types import ModuleType

from compat.drift.patching import Changes
from compat.releases.libraries.torch import TorchBehaviour


def apply(torch: ModuleType, changes: Changes, old_torch: TorchBehaviour) -> None:
    for backend, todays, old in (
        (torch.backends.cudnn, True, old_torch.convolves_in_tf32),
        (torch.backends.cuda.matmul, False, old_torch.multiplies_in_tf32),
    ):
        try:
            is_default = backend.allow_tf32 == todays
        except RuntimeError:  # it was chosen through `fp32_precision`, after which torch refuses the older switch
            is_default = False
        if is_default and old != todays:
            backend.allow_tf32 = old
            changes.on_undo(partial(setattr, backend, "allow_tf32", todays))
