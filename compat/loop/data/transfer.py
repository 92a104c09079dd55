"""A batch's way to the device, through the hooks of the module or its data module."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable
from copy import copy
from typing import Any

import torch
from torch import Tensor

from compat.loop.hooks.dispatch import Function, defines, drop_extra_args, positional_range
from compat.loop.state import LoopState, Runtime
from compat.releases import Release

Transfer = Callable[[Any, int], Any]  # takes a batch and its loader's index


def has_new_transfer(module: Any) -> bool:
    name = "transfer_batch_to_device"
    return defines(module, name) and 3 <= positional_range(getattr(module, name))[1] < math.inf


class BatchTransfer:
    def __init__(self, trainer: LoopState, module: Any, runtime: Runtime) -> None:
        self._trainer, self._module, self._runtime = trainer, module, runtime

    @property
    def is_left_to_wrapper(self) -> bool:
        """Up to 1.1, `dp` and `ddp` moved the batch as torch's wrappers do."""
        trainer = self._trainer
        is_wrapped = trainer.use_dp or trainer.use_ddp or self._runtime.replicas > 1
        return is_wrapped and trainer._release.transfer_hooks == "never"

    @property
    def has_new_hooks(self) -> bool:
        """Whether hooks that were written for Lightning 2 need the batch moved in its way, which the bridge does."""
        awaits_move = self.hook("on_after_batch_transfer", 2) is not None and self._runtime.device.type != "cpu"
        return awaits_move or has_new_transfer(self._module)

    def hook(self, name: str, offered: int) -> Function | None:
        """The data module's wins over the module's."""
        owners = (self._trainer._transferring_datamodule, self._module)
        owner = next((each for each in owners if each is not None and defines(each, name)), None)
        return None if owner is None else drop_extra_args(getattr(owner, name), offered)

    def bound(self) -> Transfer | None:
        """The function that moves a batch, or None if a batch needs no moving."""
        before, after = (self.hook(f"on_{moment}_batch_transfer", 2) for moment in ("before", "after"))
        device, move = self._runtime.device, self.hook("transfer_batch_to_device", 3)
        if self._runtime.replicas > 1:  # they scatter it themselves
            move = None
        elif move is None and (device.type != "cpu" or self._asks_for_gpu or torch.cuda.is_initialized()):
            move = self._module.transfer_batch_to_device
        if not (before or move or after):
            return None

        def transfer(batch: Any, loader_idx: int) -> Any:
            batch = batch if before is None else before(batch, loader_idx)
            batch = batch if move is None else move(batch, device, loader_idx)
            return batch if after is None else after(batch, loader_idx)

        return transfer

    @property
    def _asks_for_gpu(self) -> bool:
        return bool(self._trainer.data_parallel_device_ids)

    def ahead_of(self, step: Function) -> Function:
        """The releases that did it this late told the hooks of no loader but the first."""
        transfer = self.bound()
        if transfer is None:
            return step
        return lambda batch, *rest: step(transfer(batch, 0), *rest)

    def to_gpu_ahead_of(self, step: Function, *, training: bool) -> Function:
        """Up to 1.1 only a script that asked for a GPU had its batches moved. [data_prepare_and_reload]"""
        if not self._asks_for_gpu or self.is_left_to_wrapper:
            return step
        release, device, hook = self._trainer._release, self._runtime.device, self._module.transfer_batch_to_device
        if release.moves_batches_in_place:
            copies = training and release.copies_training_batch
            return lambda batch, *rest: step(_moved_in_place(copy(batch) if copies else batch, device, release), *rest)
        target = device.index if release.transfer_gets_gpu_number and device.type == "cuda" else device
        return lambda batch, *rest: step(hook(batch, target), *rest)


def _moved_in_place(batch: Any, device: torch.device, release: Release) -> Any:
    if isinstance(batch, Tensor):
        return batch.to(device, non_blocking=device.type == "cuda")
    for name in release.moves_objects_with:
        if callable(method := getattr(batch, name, None)) and (name == "to" or device.type == "cuda"):
            return moved_object(batch, method, device if name == "to" else device.index, release)
    if isinstance(batch, tuple):
        return getattr(batch, "_make", tuple)([_moved_in_place(part, device, release) for part in batch])
    if isinstance(batch, (list, dict)):
        for key, part in batch.items() if isinstance(batch, dict) else enumerate(batch):
            batch[key] = _moved_in_place(part, device, release)
    return batch


def moved_object(value: Any, method: Function, device: Any, release: Release) -> Any:
    """`value`, once its own `method` has moved it, whether that returns a copy or nothing."""
    is_told = release.moves_objects_without_blocking and "non_blocking" in inspect.signature(method).parameters
    result = method(device, non_blocking=True) if is_told else method(device)
    return value if result is None else result
