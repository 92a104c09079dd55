"""`trainer.strategy` under the old Trainer: what callbacks, modules and Lightning 2's optimizer wrapper ask of it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from lightning.fabric.utilities.cloud_io import get_filesystem
from lightning.pytorch.core.optimizer import LightningOptimizer
from torch import Tensor

from compat.core.distributed import reduce_over_processes


class StrategyView:
    def __init__(self, trainer: Any) -> None:
        self._trainer = trainer
        self.root_device = trainer.root_device
        self.lightning_module = trainer.get_model()
        self.global_rank, self.world_size = trainer.global_rank, trainer.world_size
        self.is_global_zero = trainer.is_global_zero
        # With spawned ranks, the process that starts them sets callbacks up and tears them down alone.
        self._is_one_of_several = trainer.world_size > 1 and torch.distributed.is_initialized()

    def broadcast(self, obj: Any, src: int = 0) -> Any:
        box = [obj]
        if self._is_one_of_several:
            torch.distributed.broadcast_object_list(box, src)
        return box[0]

    def barrier(self, name: str | None = None) -> None:
        if self._is_one_of_several:
            torch.distributed.barrier()

    def reduce(self, tensor: Any, group: Any = None, reduce_op: Any = "mean") -> Any:
        return reduce_over_processes(tensor, group, reduce_op) if self._is_one_of_several else tensor

    def reduce_boolean_decision(self, decision: bool, all: bool = True) -> bool:
        return bool(self.reduce(int(decision), reduce_op="min" if all else "max"))

    def all_gather(self, tensor: Tensor, group: Any = None, sync_grads: bool = False) -> Tensor:
        if not self._is_one_of_several:
            return tensor
        from torch.distributed.nn.functional import all_gather

        with torch.set_grad_enabled(sync_grads and torch.is_grad_enabled()):
            return torch.stack(all_gather(tensor.contiguous(), group or torch.distributed.group.WORLD))

    def remove_checkpoint(self, filepath: Any) -> None:
        storage = get_filesystem(filepath)
        if self.is_global_zero and storage.exists(filepath):
            storage.rm_file(filepath)

    def optimizer_step(self, optimizer: Any, closure: Callable[[], Any]) -> None:
        self._trainer._active_run.manual.step_only(optimizer, closure)

    def wrapped(self, optimizer: Any) -> LightningOptimizer:
        """`optimizer`, with a `step` that goes through the loop: its hooks, its count and the loss scaler."""
        wrapper = LightningOptimizer(optimizer)
        wrapper._strategy = self  # type: ignore[assignment]
        return wrapper
