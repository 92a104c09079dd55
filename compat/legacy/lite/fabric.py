"""`LightningLite` and `Fabric`. Under every release they have all the methods of 1.9. [v1_lite, v1_lite_ranks]"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property, partial
from itertools import chain
from typing import Any

import torch
from lightning.fabric.utilities.apply_func import convert_tensors_to_scalars, convert_to_tensors
from lightning_utilities.core.apply_func import apply_to_collection
from torch import Tensor, nn
from torch.utils.data import DataLoader

from compat.checkpoints.loading import load_object
from compat.diagnostics import warn_difference, warn_user
from compat.errors import MisconfigurationException, user_error
from compat.legacy.checkpoint_io import TorchCheckpointIO
from compat.legacy.lite.connector import Connector
from compat.legacy.lite.wrappers import BufferSharing, LiteDataLoader, LiteModule, LiteOptimizer, prepared
from compat.legacy.signatures import as_list
from compat.legacy.strategies import Strategy
from compat.legacy.utilities.apply_func import move_data_to_device
from compat.legacy.utilities.seed import seed_everything
from compat.loop.descriptors import forwarded
from compat.releases import active_release
from compat.runtime.precision import DTYPES
from compat.runtime.shards import are_distinct_gpus


class Fabric:
    device = forwarded("_connector.root_device")
    global_rank = forwarded("_connector.global_rank")
    local_rank = forwarded("_connector.local_rank")
    node_rank = forwarded("_connector.node_rank")
    world_size = forwarded("_connector.world_size")
    is_global_zero = forwarded("_connector.is_global_zero")

    def __init__(
        self,
        accelerator: Any = None,
        strategy: Any = None,
        devices: Any = None,
        num_nodes: int = 1,
        precision: int | str = 32,
        plugins: Any = None,
        callbacks: Any = None,
        loggers: Any = None,
    ) -> None:
        hardware = {"accelerator": accelerator, "strategy": strategy, "devices": devices, "num_nodes": num_nodes}
        self._connector = connector = Connector(hardware | {"precision": precision, "plugins": plugins})
        self._strategy, self._accelerator = connector.strategy, connector.strategy.accelerator
        self._precision = self._precision_plugin = connector.precision_plugin
        self._callbacks, self._loggers = as_list(callbacks), as_list(loggers)
        self._unwrapped: dict[nn.Module, bool] = {}  # The modules whose gradients `backward` averages, if True.
        vars(self)["run"] = partial(connector.launch, type(self).run, self)

    # These came with 1.9, so an earlier subclass may assign attributes of the same names.

    @cached_property
    def strategy(self) -> Strategy:
        return self._strategy

    @cached_property
    def accelerator(self) -> Any:
        return self._accelerator

    @cached_property
    def loggers(self) -> list[Any]:
        return self._loggers

    @cached_property
    def logger(self) -> Any:
        if not self._loggers:
            raise user_error(
                AttributeError(
                    "There is no `logger`, since no `loggers` were given. Pass one, as in Fabric(loggers=...)."
                )
            )
        return self._loggers[0]

    # Starting the ranks

    def run(self, *args: Any, **kwargs: Any) -> Any:
        """A subclass's `run` is called on each rank."""

    def launch(self, function: Callable[..., Any] | None = None, *args: Any, **kwargs: Any) -> Any:
        if function is None and self._connector.spawns:
            raise user_error(
                TypeError('Spawned ranks need a function to run. Call `launch(function)`, or use strategy="ddp".')
            )
        return self._connector.launch(function or Fabric.run, self, *args, **kwargs)

    @staticmethod
    def seed_everything(seed: Any = None, workers: bool | None = None) -> int:
        return seed_everything(seed, workers is None or workers)

    # Modules, optimizers and loaders

    def setup(self, model: Any = None, *optimizers: Any, move_to_device: bool = True, module: Any = None) -> Any:
        """1.9 renamed `model` to `module`."""
        original = module if model is None else model
        _require_fresh(original, *optimizers)
        _require_separate(optimizers)
        ready = Fabric.setup_module(self, original, move_to_device)
        if original in self._unwrapped and (runtime := self._connector.sharding_runtime) is not None:
            runtime.follow(optimizers)  # for a script that calls the loss's own `backward`
        self._connector.shard(optimizers, original)
        wrapped = [LiteOptimizer(optimizer, self._connector.precision_plugin) for optimizer in optimizers]
        if hasattr(original, "_fabric"):
            original._fabric_optimizers = wrapped
        if not wrapped:
            return ready
        return (ready, *wrapped) if active_release().lite_setup_returns_tuple else [ready, *wrapped]

    def setup_module(self, module: nn.Module, move_to_device: bool = True) -> LiteModule:
        _require_fresh(module)
        connector = self._connector
        if connector.precision == "64" and active_release().lite_doubles_module:
            module.double()
        if move_to_device:
            self.to_device(module)
        for tensor in chain(module.parameters(), module.buffers()) if connector.is_spawned else ():
            if tensor.device.type == "cpu" and tensor.is_shared():  # or the ranks would race to update one copy
                tensor.data = tensor.data.clone()
        ready = LiteModule(self._runner_for(module), module, connector.precision_plugin, DTYPES[connector.precision])
        if hasattr(module, "_fabric") and active_release().modules_know_their_fabric:
            vars(module)["_fabric"] = self
        return ready.to(self.device) if move_to_device else ready

    def _runner_for(self, module: nn.Module) -> nn.Module:
        connector, runtime = self._connector, self._connector.sharding_runtime
        if connector.plan.mode == "dp":
            return _replicated(module, connector)
        if runtime is None or runtime.can_wrap(module):
            return connector.backend.setup_module(module)
        runtime.copy_from_first_rank(module)
        self._unwrapped[module] = True
        return BufferSharing(module, runtime)

    def setup_optimizers(self, *optimizers: Any) -> Any:
        _require_fresh(*optimizers)
        _require_separate(optimizers)
        wrapped = tuple(LiteOptimizer(optimizer, self._connector.precision_plugin) for optimizer in optimizers)
        return wrapped[0] if len(wrapped) == 1 else wrapped

    def setup_dataloaders(self, *dataloaders: Any, replace_sampler: bool = True, move_to_device: bool = True) -> Any:
        _require_fresh(*dataloaders)
        if wrong := [type(each).__name__ for each in dataloaders if not isinstance(each, DataLoader)]:
            raise user_error(TypeError(f"setup_dataloaders takes DataLoaders, not a {wrong[0]}."))
        connector, device = self._connector, self.device if move_to_device else None
        shares_out = replace_sampler and connector.is_distributed
        ready = [
            LiteDataLoader(prepared(each, connector.rank_info, shares_out=shares_out), device) for each in dataloaders
        ]
        return ready[0] if len(ready) == 1 else ready

    def to_device(self, obj: Any) -> Any:
        if not isinstance(obj, nn.Module):
            return move_data_to_device(obj, self.device)
        if self.device.type == "cuda":
            torch.cuda.set_device(self.device)
        return obj.to(self.device)

    # A step

    def autocast(self) -> AbstractContextManager[Any]:
        return self._connector.precision_plugin.forward_context()

    def backward(self, tensor: Tensor, *args: Any, model: Any = None, **kwargs: Any) -> None:
        self._connector.precision_plugin.backward(tensor, model, *args, **kwargs)
        if (runtime := self._connector.sharding_runtime) is not None:
            for module in filter(self._unwrapped.get, self._unwrapped):
                runtime.average(list(module.parameters()))

    def no_backward_sync(self, module: LiteModule, enabled: bool = True) -> AbstractContextManager[Any]:
        if not isinstance(module, LiteModule):
            raise user_error(TypeError("no_backward_sync takes the module that `setup` returned."))
        runner = module.runner
        if enabled and isinstance(runner, nn.parallel.DistributedDataParallel):
            return runner.no_sync()
        if enabled and isinstance(runner, BufferSharing):
            return self._without_averaging(runner.module)
        if enabled and self._connector.plan.mode == "dp":
            warn_user('no_backward_sync has no effect under "dp", which exchanges no gradients. You can remove it.')
        return nullcontext()

    @contextmanager
    def _without_averaging(self, module: nn.Module) -> Iterator[None]:
        before, self._unwrapped[module] = self._unwrapped[module], False
        try:
            yield
        finally:
            self._unwrapped[module] = before

    def sharded_model(self) -> AbstractContextManager[None]:
        return nullcontext()

    # The other ranks

    def print(self, *args: Any, **kwargs: Any) -> None:
        if self.local_rank == 0:
            print(*args, **kwargs)

    def barrier(self, name: str | None = None) -> None:
        self._connector.strategy.barrier(name)

    def broadcast(self, obj: Any, src: int = 0) -> Any:
        return self._connector.strategy.broadcast(obj, src)

    def all_gather(self, data: Any, group: Any = None, sync_grads: bool = False) -> Any:
        gather = partial(self._connector.backend.all_gather, group=group, sync_grads=sync_grads)
        return apply_to_collection(convert_to_tensors(data, self.device), Tensor, gather)

    # Files, callbacks and loggers

    def save(self, content: Any, filepath: Any) -> None:
        if isinstance(content, str | os.PathLike) and isinstance(filepath, Mapping):
            raise user_error(TypeError("Before Lightning 2, `save` takes the content first: save(content, filepath)."))
        self._connector.strategy.save_checkpoint(content, filepath)

    def load(self, filepath: Any) -> Any:
        strategy = self._connector.strategy
        is_stock = type(strategy.checkpoint_io) is TorchCheckpointIO  # That plugin loads only dicts.
        return load_object(filepath, "cpu") if is_stock else strategy.load_checkpoint(filepath)

    def call(self, hook_name: str, *args: Any, **kwargs: Any) -> None:
        for callback in self._callbacks:
            if callable(hook := getattr(callback, hook_name, None)):
                hook(*args, **kwargs)
            elif hook is not None:
                warn_user(f"{type(callback).__name__}.{hook_name} is not callable, so that callback is skipped.")

    def log(self, name: str, value: Any, step: int | None = None) -> None:
        self.log_dict({name: value}, step)

    def log_dict(self, metrics: Mapping[str, Any], step: int | None = None) -> None:
        scalars = convert_tensors_to_scalars(metrics)
        for logger in self._loggers:
            logger.log_metrics(metrics=scalars, step=step)


class LightningLite(Fabric):
    def __init__(
        self,
        accelerator: Any = None,
        strategy: Any = None,
        devices: Any = None,
        num_nodes: int = 1,
        precision: int | str = 32,
        plugins: Any = None,
        gpus: Any = None,
        tpu_cores: Any = None,
    ) -> None:
        if tpu_cores:
            raise MisconfigurationException("TPUs are not supported. Leave out tpu_cores to train on a GPU or the CPU.")
        if gpus and gpus != "0" and accelerator != "cpu":
            accelerator, devices = "gpu", gpus
        super().__init__(accelerator, strategy, devices, num_nodes, precision, plugins)


def _require_fresh(*given: Any) -> None:
    wrappers = (LiteModule, LiteOptimizer, LiteDataLoader)
    if given_again := [type(each).__name__ for each in given if isinstance(each, wrappers)]:
        raise user_error(
            ValueError(
                f"A module, an optimizer or a loader can be set up only once, and this {given_again[0]} came from an "
                "earlier call. Use it as it is, and remove the second `setup` or `setup_dataloaders` call."
            )
        )


def _require_separate(optimizers: tuple[Any, ...]) -> None:
    if any(isinstance(each, list | tuple) for each in optimizers):
        raise user_error(TypeError("Pass each optimizer as its own argument, not in a list: write `*optimizers`."))


def _replicated(module: nn.Module, connector: Connector) -> nn.Module:
    devices = connector.plan.devices
    if len(devices) > 1 and not are_distinct_gpus(devices):
        warn_difference(
            f'The script asks for strategy="dp" on {len(devices)} devices. Without that many GPUs, Lite runs each '
            "batch whole on one device, so batch-norm statistics and dropout differ from the original run's."
        )
        devices = devices[:1]
    if devices[0].type == "cuda":
        return nn.DataParallel(module, list(devices))
    replicated = nn.DataParallel.__new__(nn.DataParallel)  # its constructor would take the machine's GPUs
    nn.Module.__init__(replicated)
    replicated.module, replicated.device_ids = module, []
    return replicated
