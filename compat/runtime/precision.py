"""Mixed precision, on torch's own autocast and loss scaler, and double precision."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from lightning.fabric.plugins.precision import DoublePrecision, MixedPrecision

from compat.errors import MisconfigurationException

Precision = MixedPrecision | DoublePrecision


def mixed_precision(precision: int | str, device: torch.device) -> Precision | None:
    if str(precision) not in ("32", "16", "bf16", "64"):
        raise MisconfigurationException(f"precision is {precision!r}. Give 32, 16, 'bf16' or 64.")
    if str(precision) == "32":
        return None
    if str(precision) == "64":
        return DoublePrecision()
    return MixedPrecision("bf16-mixed" if precision == "bf16" else "16-mixed", device.type)


def under_autocast(step: Callable[..., Any], precision: Precision) -> Callable[..., Any]:
    """Outputs keep their types, and so do batches except for 64 bits: the old releases converted nothing else."""

    def autocast_step(*arguments: Any) -> Any:
        if isinstance(precision, DoublePrecision):
            arguments = precision.convert_input(arguments)
        with precision.forward_context():
            return step(*arguments)

    return autocast_step
