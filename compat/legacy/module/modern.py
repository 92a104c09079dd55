"""The methods of Lightning 2's module that reach into its Trainer, made to work under the old one."""

from __future__ import annotations

from typing import Any

import lightning.pytorch
import torch
from lightning_utilities.core.apply_func import apply_to_collection
from torch import nn

from compat.loop import gradients


class ModernMethods:
    _holds_default_hooks = True

    def toggle_optimizer(self: Any, optimizer: Any, optimizer_idx: int | None = None) -> None:
        """With an index this is the old hook, which nothing undoes. Without, `untoggle_optimizer` does."""
        if optimizer_idx is None:
            lightning.pytorch.LightningModule.toggle_optimizer(self, optimizer)
        else:
            gradients.require_only(self, optimizer)

    def clip_gradients(
        self: Any, optimizer: Any, gradient_clip_val: float | None = None, gradient_clip_algorithm: str | None = None
    ) -> None:
        bound = gradient_clip_val or self.trainer.gradient_clip_val
        by_value = (gradient_clip_algorithm or self.trainer.gradient_clip_algorithm) == "value"
        parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
        if bound:
            if self._running().manual is not None:
                self._running().manual.unscale(getattr(optimizer, "optimizer", optimizer))
            (nn.utils.clip_grad_value_ if by_value else nn.utils.clip_grad_norm_)(parameters, bound)

    def all_gather(self: Any, data: Any, group: Any = None, sync_grads: bool = False) -> Any:
        def gathered(value: Any) -> Any:
            return self.trainer.strategy.all_gather(torch.as_tensor(value, device=self.device), group, sync_grads)

        return apply_to_collection(data, (torch.Tensor, int, float), gathered)
