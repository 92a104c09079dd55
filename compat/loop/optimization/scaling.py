"""Loss scaling for a script that was written for torch's scaler, around its `backward` and `optimizer_step`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from torch import Tensor
from torch.nn.utils import get_total_norm

from compat.diagnostics import add_to_summary, warn_difference, warn_user
from compat.loop.context import RunContext
from compat.loop.hooks.dispatch import Function, defines, drop_extra_args
from compat.loop.optimization.gradients import dense_values, gradients_of, parameters_of
from compat.loop.optimization.overflow import refuse_lbfgs, skipping_overflows
from compat.loop.optimization.scaler import LossScaler


class LossScaling:
    """The scaler is called when the release called it, so each hook sees the gradients scaled or not as it did then.

    Where the release's calls made the scaler raise an error, training goes on with the right gradients.
    """

    def __init__(self, run: RunContext, scaler: LossScaler) -> None:
        self._run, self._scaler = run, scaler
        self._in_release = f"With precision=16, Lightning {run.release.version}"
        self._is_left_to_override = run.release.loss_is_scaled_by == "backward" and bool(run.hooks["backward"])
        self._is_in_override = self._default_backward_ran = False

    # The backward pass

    def scale(self, loss: Tensor, optimizer: Any, opt_idx: int) -> Tensor:
        run, scaler, self._default_backward_ran = self._run, self._scaler, False
        is_rerun = self._is_in_override and not run.release.steps_inside_closure
        stale = list(filter(scaler.has_unscaled, run.trainer.optimizers if optimizer is None else [optimizer]))
        if stale and not is_rerun:
            warn_difference(
                f"{self._in_release} did not update the loss scaler once it had unscaled these gradients, which "
                "mostly ended in an error. In this run it is updated, and training goes on."
            )
            self.update()
            scaler.scale_in_place(gradients_of({each for kept in stale for each in parameters_of(kept)}))
        if self._override_scales():
            return loss
        if run.release.loss_is_scaled_by == "amp_scale_loss" and defines(run.module, "amp_scale_loss"):
            return drop_extra_args(run.module.amp_scale_loss, 4)(loss, optimizer, opt_idx, run.trainer.amp_backend)
        return scaler.scale(loss)

    def _override_scales(self) -> bool:
        return self._is_left_to_override and not self._scaler.serves_plain_backward

    def scale_in_default_backward(self, loss: Tensor) -> Tensor:
        """Scale the loss when an override of `backward` calls its base's."""
        self._default_backward_ran = True
        return self._scaler.scale(loss) if self._override_scales() else loss

    def after_backward(self, optimizer: Any) -> None:
        if self._is_left_to_override and not self._scaler.has_scaled:
            warn_difference(
                f"{self._in_release} failed unless your `backward` scaled the loss. This run scales the loss before "
                "it calls `backward`, so training goes on."
            )
            self._scaler.serves_plain_backward = True
            self._scaler.scale_in_place(gradients_of(self._run.module.parameters()))

    # Unscaling and clipping

    def leaves_scaled_until_step(self) -> bool:
        """True while accumulating, and if only the base's `backward` unscaled but an override did not call it."""
        run = self._run
        if run.runtime.accumulating and run.trainer.automatic_optimization:
            return True
        skips_base = bool(run.hooks["backward"]) and not self._default_backward_ran
        return skips_base and run.release.backward_override_loses_clipping and not run.trainer.gradient_clip_val

    def unscale_after_backward(self, optimizer: Any) -> None:
        trainer = self._run.trainer
        if self._run.release.lightning_optimizer_unscales_twice and getattr(trainer, "enable_pl_optimizer", False):
            self.warn_of_tiny_gradients("unscales the gradients twice under enable_pl_optimizer")
            optimizer = trainer._wrapped(optimizer)
        self.unscale(optimizer)

    def unscale(self, optimizer: Any) -> None:
        scaler = self._scaler
        if scaler.has_scaled and not scaler.has_unscaled(optimizer) and gradients_of(parameters_of(optimizer)):
            scaler.unscale_(optimizer)

    def before_manual_clipping(self, optimizer: Any) -> None:
        """The releases that had `clip_gradients` did not unscale for it. In earlier ones it stands for the loop's."""
        if not self._run.release.clips_at_step:
            self.unscale(optimizer)
        elif not self._scaler.has_unscaled(optimizer):
            self.warn_of_tiny_gradients()

    def warn_of_tiny_gradients(self, cause: str = "clips these gradients while they are scaled") -> None:
        _warn_of_quirk(
            f"{self._in_release} {cause}, and so does this run. That leaves them tiny, so the model may barely learn. "
            "`--precision 32` avoids it."
        )

    # The step

    def step(self, optimizer: Any, **options: Any) -> Any:
        """Step unless the gradients have overflowed."""
        refuse_lbfgs(optimizer)
        self.unscale(optimizer)
        if self._scaler.has_unscaled(optimizer):
            return self._scaler.step(optimizer, **options)
        if self._scaler.has_scaled or not gradients_of(parameters_of(optimizer)):
            return None
        warn_difference(
            f"{self._in_release} failed on a step whose loss was never scaled. In this run it is taken, but small "
            "gradients may have vanished. Call self.manual_backward(loss), not loss.backward()."
        )
        return optimizer.step(**options)

    def default_step(self, optimizer: Any, closure: Function | None) -> None:
        """What the base's `optimizer_step` did up to 1.0. While it zeroed the gradients, it updated the scaler too."""
        if closure is not None:
            closure()
        self.step(optimizer)
        if self._run.release.optimizer_step_zeroes:
            self.update()

    def after_closure(self, optimizer: Any) -> None:
        """What the step of a LightningOptimizer did once its closure had run."""
        run = self._run
        self.unscale(optimizer)
        if not run.trainer.automatic_optimization and run.release.scaled_manual_step_calls_after_backward:
            run.hooks["on_after_backward"]()
            if run.release.after_backward_ends_step_for_log:
                run.self_log.leave_step()

    def finish_wrapped_step(self, optimizer: Any, loss: Any, options: dict[str, Any], *, had_closure: bool) -> None:
        release = self._run.release
        if loss is None and self._run.trainer.automatic_optimization and release.scaler_skips_empty_step:
            if had_closure:
                return
            warn_difference(
                f"{self._in_release} skipped an optimizer.step() that had no closure. This run takes the step, so the "
                "weights differ from the original run's."
            )
        if options and not release.scaled_step_takes_keywords:
            _warn_of_quirk(
                f"{self._in_release} drops the keywords of optimizer.step(), and so does this run: "
                f"`{min(options)}` has no effect. `--precision 32` avoids it."
            )
            options = {}
        self.step(optimizer, **options)
        self.update()

    def warn_of_skipped_scaler(self) -> None:
        _warn_of_quirk(
            f"{self._in_release} takes a manual step with the gradients still scaled, and so does this run. "
            "Give the Trainer enable_pl_optimizer=True, or run with `--precision 32`."
        )

    def warn_if_unscaled_twice(self) -> None:
        """The backward pass unscales for the optimizer whose turn it is, and the step for the one that is stepped."""
        if self._run.release.gradients_are_unscaled == "before_norms" and not self._run.release.clips_at_step:
            self.warn_of_tiny_gradients("unscales the gradients twice once it steps an optimizer that was replaced")

    def warn_if_closure_was_lost(self) -> None:
        if self._run.release.scaled_manual_step_loses_closure:
            warn_difference(
                f"{self._in_release} never ran the closure of a manual optimizer.step(). This run calls the closure, "
                "so the weights may differ from the original run's."
            )

    def update(self) -> None:
        if self._scaler.awaits_update:
            self._scaler.update()

    @contextmanager
    def around_override(self, optimizer: Any) -> Iterator[None]:
        """An override of `optimizer_step` may call `optimizer.step()` itself, past the scaler."""
        refuse_lbfgs(optimizer)
        own = vars(optimizer).get("step")  # A scheduler puts its counting wrapper there.
        optimizer.step = skipping_overflows(optimizer.step, partial(self._has_overflowed, optimizer))
        self._is_in_override = True
        try:
            yield
        finally:
            self._is_in_override = False
            del optimizer.step
            if own is not None:
                optimizer.step = own

    def _has_overflowed(self, optimizer: Any) -> bool:
        if get_total_norm(dense_values(gradients_of(parameters_of(optimizer))), float("inf")).isfinite():
            return False
        warn_difference(
            f"{self._in_release} let optimizer_step apply gradients that had overflowed, which made the weights NaN. "
            "In this run such a step is skipped."
        )
        return True


def _warn_of_quirk(message: str) -> None:
    warn_user(message)
    add_to_summary("quirk", message)
