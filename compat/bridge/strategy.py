"""`trainer.strategy` under the old Trainer: what callbacks, modules and Lightning 2's optimizer wrapper ask of it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import torch
from lightning.fabric.utilities import move_data_to_device
from lightning.fabric.utilities.cloud_io import get_filesystem
from lightning.pytorch.core.optimizer import LightningOptimizer
from torch import Tensor

from compat.bridge.schedulers import SchedulerConfigs, set_scheduler_configs
from compat.core.distributed import reduce_over_processes
from compat.errors import user_error
from compat.loop.descriptors import forwarded
from compat.loop.state import LoopState


def _of_trainer(name: str) -> Any:
    return property(attrgetter(f"_trainer.{name}"))


def not_served(owner: str, name: str) -> AttributeError:
    way_out = (
        "lightning-compat manages the devices and runs the steps itself. Use a module's hooks or the Trainer's "
        "arguments instead."
    )
    return user_error(AttributeError(f"trainer.{owner}.{name} is not supported. {way_out}"))


class StrategyView:
    def __init__(self, trainer: LoopState) -> None:
        self._trainer = trainer

    root_device = _of_trainer("root_device")
    model = _of_trainer("model")
    lightning_module = _of_trainer("_module")
    optimizers = forwarded("_trainer.optimizers")
    optimizer_frequencies = forwarded("_trainer.optimizer_frequencies")
    lr_schedulers = forwarded("_trainer._schedulers")
    global_rank = _of_trainer("global_rank")
    local_rank = _of_trainer("local_rank")
    node_rank = _of_trainer("node_rank")
    world_size = _of_trainer("world_size")
    num_nodes = _of_trainer("num_nodes")
    num_processes = _of_trainer("num_processes")
    is_global_zero = should_rank_save_checkpoint = _of_trainer("is_global_zero")
    on_gpu = _of_trainer("on_gpu")
    precision = _of_trainer("precision")
    _lightning_optimizers = _of_trainer("lightning_optimizers")
    on_tpu = rpc_enabled = handles_gradient_accumulation = False

    if not TYPE_CHECKING:  # or mypy would accept any attribute

        def __getattr__(self, name: str) -> Any:
            if name.startswith("__") or name == "_trainer" or hasattr(type(self), name):
                return object.__getattribute__(self, name)
            raise not_served("strategy", name)

    @property
    def lr_scheduler_configs(self) -> SchedulerConfigs:
        return SchedulerConfigs(self._trainer)

    @lr_scheduler_configs.setter
    def lr_scheduler_configs(self, configs: Iterable[Any]) -> None:
        set_scheduler_configs(self._trainer, configs)

    @property
    def _is_one_of_several(self) -> bool:
        """With spawned ranks, the process that starts them sets callbacks up and tears them down alone."""
        return self._trainer.world_size > 1 and torch.distributed.is_initialized()

    def batch_to_device(self, batch: Any, device: Any = None, dataloader_idx: int = 0) -> Any:
        return move_data_to_device(batch, device or self.root_device)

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

    def setup_optimizers(self, trainer: object = None) -> None:
        """Have the module configure its optimizers anew, and go on with those. [v1_optimizers_again]"""
        own: Any = self._trainer
        if own._is_fitting:
            holder = own.accelerator if own._release.accelerator_holds_optimizers else own
            holder.optimizers, own._schedulers, own.optimizer_frequencies = own.init_optimizers(own._module)

    def lightning_module_state_dict(self) -> dict[str, Any]:
        return self.lightning_module.state_dict()

    def optimizer_state(self, optimizer: Any) -> dict[str, Any]:
        return optimizer.state_dict()

    def process_dataloader(self, dataloader: Any) -> Any:
        return dataloader

    def model_to_device(self) -> None:
        self.lightning_module.to(self.root_device)

    def remove_checkpoint(self, filepath: Any) -> None:
        storage = get_filesystem(filepath)
        if self.is_global_zero and storage.exists(filepath):
            storage.rm_file(filepath)

    def optimizer_step(self, optimizer: Any, closure: Callable[[], Any]) -> None:
        run = self._trainer._active_run
        assert run is not None and run.manual is not None
        run.manual.step_only(optimizer, closure)

    def wrapped(self, optimizer: Any) -> LightningOptimizer:
        """`optimizer`, with a `step` that goes through the loop: its hooks, its count and the loss scaler."""
        wrapper = LightningOptimizer(optimizer)
        wrapper._strategy = self  # type: ignore[assignment]
        return wrapper
