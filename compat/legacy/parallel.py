"""The old wrappers whose `forward` is the module's step, and the module's hooks for ranks and mixed precision."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from compat.releases import active_release
from compat.runtime.ddp_step import is_redirected, step_through
from compat.runtime.distributed import Distributed
from compat.runtime.replicas import run_on_replicas

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer


def _current_step(module: Any) -> str:
    return "training_step" if module.training else "test_step" if module.testing else "validation_step"


class LightningDataParallel(nn.Module):
    def __init__(self, module: nn.Module, device_ids: Any = None) -> None:
        super().__init__()
        self.module = module
        self.device_ids = list(range(torch.cuda.device_count()) if device_ids is None else device_ids)

    def forward(self, *inputs: Any) -> Any:
        home = next(self.module.parameters()).device
        devices = [torch.device("cuda", index) if home.type == "cuda" else home for index in self.device_ids] or [home]
        rebuilds = active_release().dp_rebuilds_results
        return run_on_replicas(self.module, _current_step(self.module), inputs, devices, rebuilds_results=rebuilds)


class LightningDistributedDataParallel(DistributedDataParallel):
    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        if is_redirected(self.module):
            return super().forward(*inputs, **kwargs)
        step = getattr(self.module, _current_step(self.module))
        return step_through(super().forward, self.module, lambda: step(*inputs, **kwargs), has_loss=False)


class ParallelHooks:
    """What these hooks do where the user has not overridden them, or calls `super()`."""

    _holds_default_hooks = True

    if TYPE_CHECKING:  # or TorchScript would read it
        trainer: Trainer

    def init_ddp_connection(self, *_: Any, **__: Any) -> None:
        run = self.trainer._active_run
        assert run is not None and isinstance(run.runtime, Distributed)
        run.runtime.connect()

    def configure_ddp(self, model: nn.Module, device_ids: Any) -> DistributedDataParallel:
        return LightningDistributedDataParallel(model, device_ids=device_ids, find_unused_parameters=True)

    def configure_sync_batchnorm(self, model: nn.Module) -> nn.Module:
        return nn.SyncBatchNorm.convert_sync_batchnorm(model)

    def configure_apex(self, amp: Any, model: nn.Module, optimizers: Any, amp_level: str) -> Any:
        return amp.initialize(model, optimizers, opt_level=amp_level)

    def amp_scale_loss(self, unscaled_loss: Tensor, *_: Any, **__: Any) -> Tensor:
        scaler = getattr(self.trainer, "scaler", None)
        return unscaled_loss if scaler is None else scaler.scale(unscaled_loss)
