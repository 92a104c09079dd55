"""What Lite's `setup` methods return. Lightning 2's wrappers cast, save and shuffle in other ways. [v1_lite]"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from copy import copy
from functools import partial
from typing import Any

import torch
from lightning.fabric.plugins.precision import Precision
from lightning.fabric.utilities.device_dtype_mixin import _DeviceDtypeModuleMixin
from lightning.fabric.utilities.distributed import DistributedSamplerWrapper
from lightning_utilities.core.apply_func import apply_to_collection
from torch import Tensor, nn
from torch.utils.data import DataLoader, DistributedSampler, IterableDataset, RandomSampler, SequentialSampler

from compat.diagnostics import add_to_summary, warn_user
from compat.legacy.utilities.apply_func import move_data_to_device
from compat.legacy.utilities.seed import pl_worker_init_function, seeds_workers
from compat.releases import active_release
from compat.runtime import samplers
from compat.runtime.distributed import Distributed
from compat.runtime.ranks import RankInfo


class LiteModule(_DeviceDtypeModuleMixin):
    """Floats go in as `input_dtype`, even in full precision, and come out as torch's default dtype."""

    def __init__(self, runner: nn.Module, original: nn.Module, precision: Precision, input_dtype: torch.dtype) -> None:
        super().__init__()
        self._prefixes = active_release().lite_module_prefixes
        for name, module in zip(self._prefixes or ("_forward_module",), (runner, original), strict=False):
            self.add_module(name, module)
        vars(self)["_original_module"] = original
        self._precision, self._input_dtype = precision, input_dtype

    @property
    def runner(self) -> nn.Module:
        """The module inside the strategy's wrapper, if that has one."""
        return next(self.children())

    @property
    def module(self) -> nn.Module:
        return self.runner if len(self._prefixes) == 1 else self._original_module

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        args, kwargs = _floats_as((args, kwargs), self._input_dtype)
        with self._precision.forward_context():
            output = self.runner(*args, **kwargs)
        return _floats_as(output, torch.get_default_dtype())

    def state_dict(self, *args: Any, **kwargs: Any) -> Any:
        method = super().state_dict if self._prefixes else self._original_module.state_dict
        return method(*args, **kwargs)

    def load_state_dict(self, *args: Any, **kwargs: Any) -> Any:
        method = super().load_state_dict if self._prefixes else self._original_module.load_state_dict
        return method(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        try:
            return super().__getattr__(name)
        except AttributeError:
            if "_original_module" not in vars(self):
                raise
            return getattr(self._original_module, name)


class BufferSharing(nn.Module):
    """Replaces torch's DDP wrapper, which would never average the gradients of a layer that is unfrozen later."""

    def __init__(self, module: nn.Module, runtime: Distributed) -> None:
        super().__init__()
        self.module, self._runtime = module, runtime

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        if self._runtime.shares_buffers and torch.is_grad_enabled():  # One rank may evaluate alone.
            self._runtime.share_buffers(self.module)
        return self.module(*args, **kwargs)


def _floats_as(value: Any, dtype: torch.dtype) -> Any:
    return apply_to_collection(value, Tensor, lambda tensor: tensor.to(dtype) if tensor.is_floating_point() else tensor)


class LiteOptimizer:
    """Wraps an optimizer. The wrapper is an instance of its class, and starts with the same groups and state."""

    def __init__(self, optimizer: Any, precision: Precision) -> None:
        self.__class__ = type(f"Lite{type(optimizer).__name__}", (LiteOptimizer, type(optimizer)), {})
        vars(self).update({name: value for name, value in vars(optimizer).items() if name not in vars(LiteOptimizer)})
        vars(self).update(_lite_parts=(optimizer, precision))

    @property
    def optimizer(self) -> Any:
        return vars(self)["_lite_parts"][0]

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        optimizer, precision = vars(self)["_lite_parts"]
        if closure is None:
            return precision.optimizer_step(optimizer)
        if getattr(precision, "scaler", None) is None:
            return precision.optimizer_step(optimizer, closure=closure)
        loss = closure()  # A loss scaler does not accept a closure.
        precision.optimizer_step(optimizer)
        return loss

    def zero_grad(self, *args: Any, **kwargs: Any) -> None:
        self.optimizer.zero_grad(*args, **kwargs)

    def state_dict(self) -> Any:
        return self.optimizer.state_dict()

    def load_state_dict(self, state_dict: Any) -> None:
        warn_user(
            f"As in Lightning {active_release().version}, `load_state_dict` on the optimizer that `setup` returned "
            "never reaches the optimizer that steps. Training ignores the loaded state, and any later change of the "
            "learning rate. Call `optimizer.load_state_dict(...)` before `setup`."
        )
        super().load_state_dict(state_dict)  # type: ignore[misc]


class LiteDataLoader:
    def __init__(self, dataloader: DataLoader[Any], device: torch.device | None = None) -> None:
        vars(self).update(vars(dataloader))
        self._dataloader, self.device, self._num_iter_calls = dataloader, device, 0

    def __len__(self) -> int:
        return len(self._dataloader)

    def __iter__(self) -> Iterator[Any]:
        sampler = self._dataloader.sampler
        if active_release().lite_sets_sampler_epoch and hasattr(sampler, "set_epoch"):
            sampler.set_epoch(self._num_iter_calls)
        self._num_iter_calls += 1
        for batch in self._dataloader:
            yield batch if self.device is None else move_data_to_device(batch, self.device)


def prepared(loader: DataLoader[Any], rank_info: RankInfo, *, shares_out: bool) -> DataLoader[Any]:
    """A copy, with this rank's share of the rows and seeds for its workers."""
    is_shared = isinstance(loader.sampler, DistributedSampler) or isinstance(loader.dataset, IterableDataset)
    if shares_out and not is_shared:
        loader = samplers.with_sampler(loader, _share_of(loader, rank_info), hides_it=True)
    else:
        loader = copy(loader)
    if loader.worker_init_fn is None and seeds_workers():
        loader.worker_init_fn = partial(pl_worker_init_function, rank=rank_info.rank)
    return loader


def _share_of(loader: DataLoader[Any], rank_info: RankInfo) -> DistributedSampler[Any]:
    release, own = active_release(), loader.sampler
    is_custom = not isinstance(own, (SequentialSampler, RandomSampler))
    if is_custom and release.lite_wraps_samplers == "none":
        raise samplers.would_drop(own, "replace_sampler")
    if release.lite_always_shuffles and isinstance(own, SequentialSampler):
        add_to_summary("quirk", "setup_dataloaders shuffled a loader that was in order, as it shared it out.")
    options: dict[str, Any] = {
        "num_replicas": rank_info.world_size,
        "rank": rank_info.rank,
        "shuffle": release.lite_always_shuffles or isinstance(own, RandomSampler),
        "seed": int(os.environ.get("PL_GLOBAL_SEED", 0)),
    }
    if is_custom or release.lite_wraps_samplers == "all":
        return DistributedSamplerWrapper(own, **options)
    return DistributedSampler(loader.dataset, **options)
