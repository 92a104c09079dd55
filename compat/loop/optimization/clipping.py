"""What a run does with the gradients ahead of a step: tracking their norms, and clipping them."""

from __future__ import annotations

import inspect
from typing import Any

from torch.nn.utils import clip_grad_value_

from compat.diagnostics import warn_difference, warn_user
from compat.loop.context import RunContext
from compat.loop.hooks.dispatch import positional_range
from compat.loop.optimization import gradients


class Clipping:
    def __init__(self, run: RunContext) -> None:
        self._run, trainer, release = run, run.trainer, run.release
        self._epsilon = 1e-6 if run.runtime.scaler is None else release.half_clipping_epsilon
        own = run.hooks.module_override("configure_gradient_clipping") if trainer.automatic_optimization else None
        self.override = own
        self._takes_index = own is not None and (
            "optimizer_idx" in inspect.signature(own).parameters or positional_range(own)[1] == 4
        )
        if trainer.gradient_clip_val and run.hooks["backward"] and release.backward_override_loses_clipping:
            warn_difference(
                f"Lightning {release.version} clipped gradients only if your override of `backward` called "
                "super().backward. This run always clips them, so the weights may differ if your override lacks that "
                "call."
            )

    def clip(self, optimizer: Any, opt_idx: int) -> None:
        """Without `optimizer`, all of the module's gradients are clipped."""
        run, release = self._run, self._run.release
        bound, algorithm = run.trainer.gradient_clip_val or None, run.trainer.gradient_clip_algorithm
        if self.override is not None:
            self.override(optimizer, *[opt_idx] * self._takes_index, bound, algorithm)
        elif bound and bound > 0:
            is_alone = release.clips_each_optimizer_alone and optimizer is not None
            if is_alone and algorithm != "value" and release.clipping_norm is not None:
                gradients.clip_gradients(gradients.parameters_of(optimizer), bound, release, self._epsilon)
            elif is_alone:
                gradients.clip_own(optimizer, bound, algorithm)
            elif algorithm == "value":
                clip_grad_value_(run.module.parameters(), bound)
            else:
                gradients.clip_gradients(run.module.parameters(), bound, release, self._epsilon)


def track_norms(run: RunContext, opt_idx: int) -> dict[str, float] | None:
    """Log the norms if they are due, or return them in the releases where they join the batch's row."""
    trainer, rule = run.trainer, run.release.grad_norms_go_to
    if rule == "row":
        return run.module.grad_norm(trainer.track_grad_norm) if _norms_are_due(run) else None
    ends_interval = (trainer.global_step + 1) % trainer.row_log_interval == 0
    if opt_idx == 0 if rule == "log" else ends_interval:
        outer = run.self_log.hook
        run.self_log.hook = "on_before_optimizer_step" if rule == "log" else "on_after_backward"
        run.module.log_grad_norm(gradients.gradient_norms(run.module, trainer.track_grad_norm, run.release))
        if rule == "log" or trainer.automatic_optimization:  # 1.4 kept that hook for the rest of a manual step
            run.self_log.hook = outer
    return None


def _norms_are_due(run: RunContext) -> bool:
    """A row that a stop forces has no norms. [v1_streams_and_stops]"""
    rule = run.release.grad_norms_are_taken
    if rule != "by_batch_index":
        return rule == "by_row_interval" and run.row_is_due(may_be_forced=False)
    is_due = run.trainer.batch_idx % run.trainer.row_log_interval == 0
    if is_due and not run.row_is_due():
        warn_user(
            f"Lightning {run.release.version} logs gradient norms only with row_log_interval=1, as does this run."
        )
    return is_due
