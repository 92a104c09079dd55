"""One rank among several, on Fabric's DDP strategy: `ddp`, `ddp2` and `horovod`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from itertools import chain
from typing import Any

import torch
from lightning.fabric.accelerators import CPUAccelerator, CUDAAccelerator
from lightning.fabric.plugins.environments import LightningEnvironment
from lightning.fabric.strategies import DDPStrategy
from lightning.fabric.utilities import move_data_to_device
from torch import Tensor, nn

from compat.diagnostics import warn_difference
from compat.errors import MisconfigurationException
from compat.loop.hooks.dispatch import defines
from compat.loop.optimization.gradients import parameters_of
from compat.runtime import batch_samplers
from compat.runtime.ddp_step import step_through
from compat.runtime.local import Local, Step
from compat.runtime.precision import Precision
from compat.runtime.ranks import RankInfo
from compat.runtime.sharded_optimizers import ShardedOptimizers


@dataclass(frozen=True)
class DDPOptions:
    wrapper_arguments: Mapping[str, Any] = field(default_factory=dict)
    backend: str | None = None
    timeout: timedelta | None = None
    communication_hook: Callable[..., Any] | None = None
    communication_state: Any = None
    is_sharded: bool = False


class _KnownRanks(LightningEnvironment):
    def __init__(self, rank_info: RankInfo) -> None:
        super().__init__()
        self._rank_info = rank_info

    def global_rank(self) -> int:
        return self._rank_info.rank

    def local_rank(self) -> int:
        return self._rank_info.local_rank

    def node_rank(self) -> int:
        return self._rank_info.node_rank

    def world_size(self) -> int:
        return self._rank_info.world_size


class Distributed(Local):
    """Gradients are averaged by `wrapper` during the backward pass, or else by `average_gradients` after it."""

    _strategy: DDPStrategy

    def __init__(
        self,
        devices: Sequence[torch.device],
        precision: Precision | None,
        rank_info: RankInfo,
        prepare_loader: Callable[[Any, bool], Any],
        options: DDPOptions,
    ) -> None:
        super().__init__(devices, precision, prepare_loader)
        self._rank_info, self._options = rank_info, options
        self.wrapper: Any = None
        self.sharded: ShardedOptimizers | None = None
        self.shares_buffers = options.wrapper_arguments.get("broadcast_buffers", True) or not options.is_sharded
        self.exchanges_each_backward = False
        self._followed: Sequence[Any] = ()
        backend = options.backend or os.environ.get("PL_TORCH_DISTRIBUTED_BACKEND")
        if backend == "nccl" and self.device.type == "cpu":  # the CPU stands in for the script's GPUs
            backend = None
        arguments = {"find_unused_parameters": True, **options.wrapper_arguments}
        if options.timeout is not None:
            arguments["timeout"] = options.timeout
        self._strategy = DDPStrategy(
            accelerator=CUDAAccelerator() if self.device.type == "cuda" else CPUAccelerator(),
            parallel_devices=[self.device] * (rank_info.local_rank + 1),
            cluster_environment=_KnownRanks(rank_info),
            process_group_backend=backend,
            **arguments,
        )

    def connect(self) -> None:
        self._strategy.setup_environment()
        if torch.distributed.get_world_size() != self._rank_info.world_size:
            raise MisconfigurationException(
                f"This process is already one of {torch.distributed.get_world_size()} ranks, and this Trainer asks for "
                f"{self._rank_info.world_size}. Give each Trainer of a script the same number, or use 'ddp_spawn'."
            )

    def wrap(self, module: nn.Module, configure: Callable[..., Any] | None) -> None:
        if configure is not None:
            self.wrapper = configure(module, [self.device.index] if self.device.type == "cuda" else None)
        elif self.can_wrap(module):
            self.wrapper = self._strategy.setup_module(module)
        self.shares_buffers = getattr(self.wrapper, "broadcast_buffers", self.shares_buffers)

    def add_communication_hook(self) -> None:
        hook, obstacle = self._options.communication_hook, None
        if hook is not None and self.wrapper is None:
            obstacle = "under manual optimization"
        elif hook is not None:
            try:
                self.wrapper.register_comm_hook(self._options.communication_state, hook)
            except TypeError:  # torch has its bfloat16 hooks only for NCCL
                if self.device.type == "cuda":
                    raise
                obstacle = "on the CPU"
        if obstacle is not None:
            warn_difference(
                f"This ddp_comm_hook cannot be used {obstacle}. The ranks average their exact gradients instead. If "
                "the hook changes gradients, as compression does, the weights differ from the original run's."
            )

    def shard(self, optimizers: Sequence[Any], module: nn.Module) -> None:
        if self._options.is_sharded and self._rank_info.world_size > 1:
            self.sharded = self.sharded or ShardedOptimizers(self.device)
            self.sharded.add(optimizers, module)

    @contextmanager
    def ending_shards(self, was_interrupted: Callable[[], bool]) -> Iterator[None]:
        """Gather the optimizer state when the block ends, so that any rank can save after the others exit."""
        is_orderly = False
        try:
            yield
            is_orderly = not was_interrupted()
        finally:
            sharded, self.sharded = self.sharded, None
            if sharded is not None:
                sharded.end(is_orderly=is_orderly)

    def building_loaders(self) -> AbstractContextManager[None]:
        return batch_samplers.recording_arguments()

    def can_wrap(self, module: nn.Module) -> bool:
        """FairScale's wrapper also averaged the parameters that were unfrozen later, which torch's does not."""
        return (all if self._options.is_sharded else any)(each.requires_grad for each in module.parameters())

    def copy_from_first_rank(self, module: nn.Module) -> None:
        self._broadcast_tensors(chain(module.parameters(), module.buffers()))

    def share_buffers(self, module: nn.Module) -> None:
        self._broadcast_tensors(module.buffers())

    def broadcast(self, value: Any) -> Any:
        return self._strategy.broadcast(value)

    def _broadcast_tensors(self, tensors: Iterable[Tensor]) -> None:
        for tensor in tensors:
            packed = tensor.detach().contiguous()
            torch.distributed.broadcast(packed, 0)
            tensor.data.copy_(packed)  # which leaves valid a graph that an earlier forward pass has built

    def bind_step(self, module: Any, name: str, step: Step) -> Step:
        local, wrapper = super().bind_step(module, name, step), self.wrapper
        if name != "training_step" and self.shares_buffers:
            self.share_buffers(module)  # each rank evaluated with the first one's statistics
        if name != "training_step":
            return local
        if wrapper is None:
            shares = self._options.is_sharded and self.shares_buffers
            return partial(self._with_shared_buffers, module, local) if shares else local
        has_loss = not (defines(module, "training_step_end") or defines(module, "training_end"))

        def synchronised(*arguments: Any) -> Any:
            wrapper.require_forward_param_sync = True  # buffers went out on each step, accumulating or not
            with wrapper.no_sync() if self.accumulating and not self.exchanges_each_backward else nullcontext():
                return step_through(wrapper, module, lambda: local(*arguments), has_loss=has_loss)

        return synchronised

    def _with_shared_buffers(self, module: nn.Module, step: Step, *arguments: Any) -> Any:
        self.share_buffers(module)
        return step(*arguments)

    def _to_device(self, module: Any, batch: Any) -> Any:
        return move_data_to_device(batch, self.device)  # the old wrapper did this, without the module's hook

    def follow(self, optimizers: Sequence[Any]) -> None:
        """Under manual optimization any of these may step at any time, after a backward pass that we never saw."""
        self._followed = optimizers
        for optimizer in optimizers:
            optimizer.register_step_pre_hook(lambda stepping, *_: self.average(parameters_of(stepping)))

    def average_gradients(self, optimizer: Any) -> None:
        if self._followed or (self.wrapper is None and (self.exchanges_each_backward or not self.accumulating)):
            self.average(parameters_of(optimizer))

    def average(self, parameters: Sequence[Tensor]) -> None:
        used = torch.tensor([float(parameter.grad is not None) for parameter in parameters], device=self.device)
        torch.distributed.all_reduce(used)
        for parameter, count in zip(parameters, used.tolist(), strict=True):
            if count:
                parameter.grad = torch.zeros_like(parameter) if parameter.grad is None else parameter.grad
                torch.distributed.all_reduce(parameter.grad.div_(self._rank_info.world_size))

    def agree(self, decision: bool, *, unanimous: bool) -> bool:
        return self._strategy.reduce_boolean_decision(bool(decision), all=unanimous)
