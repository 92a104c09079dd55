"""Mixed precision, on torch's own autocast and loss scaler, and double precision."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import torch
from lightning.fabric.plugins.precision import DoublePrecision, MixedPrecision

from compat.diagnostics import add_to_summary, warn_difference
from compat.errors import MisconfigurationException
from compat.loop.optimization.scaler import HiddenScaler, LossScaler
from compat.releases import Release
from compat.runtime.cpu_autocast import widen_as_cuda_does

Precision = MixedPrecision | DoublePrecision
DTYPES = {"64": torch.float64, "32": torch.float32, "16": torch.float16, "bf16": torch.bfloat16}


class _DoubleThenFloat(DoublePrecision):
    @contextmanager
    def forward_context(self) -> Iterator[None]:
        if torch.get_default_dtype() != torch.float32:
            add_to_summary("quirk", "precision=64 set torch's default dtype to float32 after its first step.")
        torch.set_default_dtype(torch.float64)
        yield
        torch.set_default_dtype(torch.float32)  # As in the releases, a step that raises an error leaves float64.


class _Half(MixedPrecision):
    def __init__(self, device: torch.device, release: Release, is_native: bool) -> None:
        super().__init__("16-mixed", device.type, (LossScaler if is_native else HiddenScaler)(device.type))
        self.skipped_steps = release.steps_without_autocast if is_native else ()

    def forward_context(self) -> AbstractContextManager[Any]:
        if self.device == "cpu":
            widen_as_cuda_does()
        return super().forward_context()


def chosen_precision(asked: str, override: int | str | None) -> str:
    """The precision to train in: `override`, from `--precision`, or else what the script asks for."""
    chosen = str(override or asked)
    if chosen != asked:
        warn_difference(
            f"--precision sets the precision to {chosen} where the script asks for {asked}, which changes its "
            "rounding. The numbers differ from the original run's."
        )
    return chosen


def mixed_precision(
    precision: int | str, device: torch.device, release: Release, *, is_native: bool
) -> Precision | None:
    """`is_native` says that the script asks for torch's own mixed precision: not apex's, and not by an override."""
    if str(precision) not in DTYPES:
        raise MisconfigurationException(
            f"precision is {precision!r}, which Lightning {release.version} does not take. Give 32, 16, 'bf16' or 64."
        )
    if str(precision) == "32":
        return None
    if str(precision) == "64":
        return _DoubleThenFloat() if release.double_steps_leave_float32 else DoublePrecision()
    return MixedPrecision("bf16-mixed", device.type) if precision == "bf16" else _Half(device, release, is_native)


def under_autocast(step: Callable[..., Any], precision: Precision) -> Callable[..., Any]:
    """Outputs keep their types, and so do batches except for 64 bits: the old releases converted nothing else."""

    def autocast_step(*arguments: Any) -> Any:
        if isinstance(precision, DoublePrecision):
            arguments = precision.convert_input(arguments)
        with precision.forward_context():
            return step(*arguments)

    return autocast_step
