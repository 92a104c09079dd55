"""The methods of 1.x's and Lightning 2's module that reach into its Trainer, made to work under the old one."""

from __future__ import annotations

from typing import Any

import torch
from lightning_utilities.core.apply_func import apply_to_collection

from compat.diagnostics import warn_user
from compat.legacy.signatures import idle_hook
from compat.loop.optimization import gradients
from compat.releases import active_release


def _freeze_for_good(parameters: list[torch.Tensor]) -> None:
    for parameter in (each for each in parameters if each.requires_grad):
        parameter.requires_grad = False
        warn_user(
            f"Lightning {active_release().version} permanently froze each parameter that two optimizers share while a "
            "third takes its step, and so does this run. Those parameters are not trained. To train them, use "
            "--release 1.1.8 or later."
        )


class ModernMethods:
    _holds_default_hooks = True

    on_before_optimizer_step = idle_hook()
    on_predict_epoch_end = idle_hook()
    configure_sharded_model = idle_hook()

    def toggle_optimizer(self: Any, optimizer: Any, optimizer_idx: int | None = None) -> None:
        """Up to 1.0, with an index, this is a hook that nothing undoes. Otherwise `untoggle_optimizer` does."""
        if optimizer_idx is None or active_release().unfreezes_idle_optimizers:
            if optimizer_idx is not None and not active_release().unfreezes_twice_frozen:
                _freeze_for_good(gradients.shared_by_others(self.trainer.optimizers, optimizer))
            vars(self)["_toggled"] = gradients.freeze_others(self.trainer.optimizers, optimizer)
        else:
            gradients.require_only(self, optimizer)

    def untoggle_optimizer(self: Any, optimizer_idx: Any = None, *, optimizer: Any = None) -> None:
        for parameter in vars(self).pop("_toggled", ()):
            parameter.requires_grad = True

    def log_grad_norm(self: Any, grad_norm_dict: dict[str, float]) -> None:
        self.log_dict(grad_norm_dict, on_step=True, on_epoch=True, prog_bar=active_release().grad_norms_reach_bar)

    def lr_scheduler_step(self: Any, scheduler: Any, *positional: Any, **named: Any) -> None:
        """The metric comes last, with or without an `optimizer_idx` ahead of it."""
        metric = named["metric"] if "metric" in named else positional[-1]
        scheduler.step(*(() if metric is None else (metric,)))

    def configure_gradient_clipping(self: Any, optimizer: Any, *positional: Any, **named: Any) -> None:
        has_index = "configure_gradient_clipping" in active_release().module_hooks and "optimizer_idx" not in named
        named.pop("optimizer_idx", None)
        self.clip_gradients(optimizer, *positional[has_index:], **named)

    def clip_gradients(
        self: Any, optimizer: Any, gradient_clip_val: float | None = None, gradient_clip_algorithm: str | None = None
    ) -> None:
        bound = gradient_clip_val or self.trainer.gradient_clip_val
        if bound:
            run = self._running()
            if run.manual is not None and run.optimization.scaling is not None:
                run.optimization.scaling.before_manual_clipping(getattr(optimizer, "optimizer", optimizer))
            gradients.clip_own(optimizer, bound, gradient_clip_algorithm or self.trainer.gradient_clip_algorithm)

    def all_gather(self: Any, data: Any, group: Any = None, sync_grads: bool = False) -> Any:
        def gathered(value: Any) -> Any:
            return self.trainer.strategy.all_gather(torch.as_tensor(value, device=self.device), group, sync_grads)

        return apply_to_collection(data, (torch.Tensor, int, float), gathered)
