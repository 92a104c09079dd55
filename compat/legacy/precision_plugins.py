"""The stock precision plugins, as a script gives them to a Trainer or to Lite. They hold their options."""

from __future__ import annotations

from typing import Any

import torch

from compat.diagnostics import warn_difference
from compat.errors import MisconfigurationException

_SCALER_SETTINGS = ("_init_scale", "_growth_factor", "_backoff_factor", "_growth_interval", "_init_growth_tracker")


class PrecisionPlugin:
    precision: int | str = 32
    scaler: Any = None

    def precision_on(self, device_type: str) -> int | str:
        """The precision that this plugin gives on that kind of device."""
        return self.precision

    def share_scaler(self, ours: torch.amp.GradScaler) -> None:
        """Make the script's scaler and ours two views of one state, which has the script's settings."""
        theirs = self.scaler
        if theirs is None:
            self.scaler = ours
            return
        if not type(theirs).__module__.startswith(("torch.", "compat.")):
            raise MisconfigurationException(
                f"The precision plugin's `scaler` is a {type(theirs).__name__}, and only torch's own GradScaler is "
                "supported. Pass scaler=torch.cuda.amp.GradScaler(...), or leave `scaler` out."
            )
        if theirs.is_enabled():
            vars(ours).update({name: vars(theirs)[name] for name in _SCALER_SETTINGS})
        elif torch.cuda.is_available():  # A fixed scale of 1 is like no scaler, but for skipping overflows.
            vars(ours).update(_init_scale=1.0, _growth_factor=1.0, _backoff_factor=1.0)
        else:
            warn_difference(
                "Without a GPU, torch drops a GradScaler's settings, such as `init_scale`. This run scales the loss "
                "with the default settings, so it may skip other steps after an overflow than the original run did."
            )
        theirs.__dict__ = vars(ours)


class DoublePrecisionPlugin(PrecisionPlugin):
    precision = 64


class MixedPrecisionPlugin(PrecisionPlugin):
    def __init__(self, precision: int | str = 16, device: str = "cuda", scaler: Any = None) -> None:
        if str(precision) not in ("16", "bf16"):
            raise MisconfigurationException(
                f"A mixed precision plugin takes precision=16 or 'bf16', not {precision!r}."
            )
        if scaler is not None and precision == "bf16":
            raise MisconfigurationException("bfloat16 needs no loss scaler. Leave out `scaler`, or use precision=16.")
        self.precision, self.device, self.scaler = precision, device, scaler

    def precision_on(self, device_type: str) -> int | str:
        """Autocast did nothing on another kind of device than its own, and had no float16 on the CPU."""
        is_idle = torch.device(self.device).type != device_type or (device_type == "cpu" and self.precision != "bf16")
        return 32 if is_idle else self.precision
