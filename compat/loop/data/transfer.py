"""A batch's way to the device, through the hooks of the module or its data module."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from compat.loop.hooks.dispatch import Function, defines, drop_extra_args
from compat.loop.state import LoopState, Runtime

Transfer = Callable[[Any, int], Any]  # takes a batch and its loader's index


class BatchTransfer:
    def __init__(self, trainer: LoopState, module: Any, runtime: Runtime) -> None:
        self._trainer, self._module, self._runtime = trainer, module, runtime

    def hook(self, name: str, offered: int) -> Function | None:
        """The data module's wins over the module's."""
        owners = (self._trainer._transferring_datamodule, self._module)
        owner = next((each for each in owners if each is not None and defines(each, name)), None)
        return None if owner is None else drop_extra_args(getattr(owner, name), offered)

    def bound(self) -> Transfer | None:
        """None where the batch is good as it comes."""
        before, after = (self.hook(f"on_{moment}_batch_transfer", 2) for moment in ("before", "after"))
        device, move = self._runtime.device, self.hook("transfer_batch_to_device", 3)
        if self._runtime.replicas > 1:  # they scatter it themselves
            move = None
        elif move is None and device.type != "cpu":
            move = self._module.transfer_batch_to_device
        if not (before or move or after):
            return None

        def transfer(batch: Any, loader_idx: int) -> Any:
            batch = batch if before is None else before(batch, loader_idx)
            batch = batch if move is None else move(batch, device, loader_idx)
            return batch if after is None else after(batch, loader_idx)

        return transfer

    def ahead_of(self, step: Function) -> Function:
        """The releases that did it this late told the hooks of no loader but the first."""
        transfer = self.bound()
        if transfer is None:
            return step
        return lambda batch, *rest: step(transfer(batch, 0), *rest)
