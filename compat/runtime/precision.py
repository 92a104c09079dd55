"""Mixed precision, on torch's own autocast and loss scaler."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from lightning.fabric.plugins.precision import MixedPrecision

from compat.errors import MisconfigurationException


def mixed_precision(precision: int | str, device: torch.device) -> MixedPrecision | None:
    if str(precision) not in ("32", "16", "bf16"):
        raise MisconfigurationException(f"precision is {precision!r}. Give 32, 16 or 'bf16'.")
    if str(precision) == "32":
        return None
    return MixedPrecision("bf16-mixed" if precision == "bf16" else "16-mixed", device.type)


def under_autocast(step: Callable[..., Any], precision: MixedPrecision) -> Callable[..., Any]:
    """Batches and outputs keep their types: the old releases converted neither."""

    def autocast_step(*arguments: Any) -> Any:
        with precision.forward_context():
            return step(*arguments)

    return autocast_step
