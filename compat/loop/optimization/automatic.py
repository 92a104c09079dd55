"""From a loss to new weights: backward, clipping, the optimizer's step and zeroing, with the module's overrides."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.optim import LBFGS

from compat.core.closure import profiled
from compat.diagnostics import Place, add_to_summary, warn_user
from compat.errors import attach_location, user_error
from compat.loop.context import RunContext
from compat.loop.hooks.dispatch import Function, positional_range
from compat.loop.optimization import gradients
from compat.loop.optimization.clipping import Clipping, track_norms
from compat.loop.optimization.hidden_scaling import HiddenLossScaling
from compat.loop.optimization.scaler import HiddenScaler
from compat.loop.optimization.scaling import LossScaling

OPTIMIZER_STEP_ARGUMENTS = ("epoch", "batch_idx", "optimizer", "optimizer_idx", "optimizer_closure")
_STEP_FLAGS = ("on_tpu", "using_native_amp", "using_lbfgs")


class Optimization:
    def __init__(self, run: RunContext, origin: Place | None) -> None:
        self._run, self._origin = run, origin
        trainer, release, is_automatic = run.trainer, run.release, run.trainer.automatic_optimization
        self._zeroing: dict[int, Callable[[], Any]] = {}
        self._default_step = profiled(gradients.step_optimizer, "optimizer_step", run.profiler)
        self._step_itself = profiled(_step_with_closure, "optimizer_step", run.profiler)
        self.grad_norms: dict[str, float] = {}
        self._clipping, scaler = Clipping(run), run.runtime.scaler
        self.scaling = None if scaler is None or isinstance(scaler, HiddenScaler) else LossScaling(run, scaler)
        self._any_scaling = HiddenLossScaling(run, scaler) if isinstance(scaler, HiddenScaler) else self.scaling
        self._is_distributed = trainer.world_size > 1
        self._synchronizes = any(hasattr(optimizer, "synchronize") for optimizer in trainer.optimizers)

        self._override = override = run.hooks.module_override("optimizer_step")
        parameters = {} if override is None else inspect.signature(override).parameters
        takes_keywords = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
        self._flags = [flag for flag in _STEP_FLAGS if takes_keywords or flag in parameters]
        self.zeroes_after_step = not (release.lightning_optimizer_zeroes or release.zeroes_before_backward)
        stepper = "manual" if not is_automatic else "override" if override else "loop"
        is_plain = stepper in release.unwrapped_step_sites and not getattr(trainer, "enable_pl_optimizer", False)
        self._skips_scaler = is_plain and not is_automatic and release.manual_step_skips_scaler
        self._lightning_optimizer_zeroes = release.lightning_optimizer_zeroes and not is_plain
        # An override in the older form never runs the closure, so the step must have run ahead of it.
        by_name, offered = release.closure_is_passed_by_name, len(OPTIMIZER_STEP_ARGUMENTS)
        takes_closure = takes_keywords or ("optimizer_closure" in parameters if by_name else len(parameters) >= offered)
        runs_closure = override is None or takes_closure or release.wraps_optimizers
        self.inside_closure = release.steps_inside_closure and runs_closure
        self._by_keyword = by_name and self.inside_closure and override is not None and _binds_by_keyword(override)
        if override is not None:
            fewest, most = positional_range(override)
            passed = release.module_hooks["optimizer_step"] or ()
            self._positional = int(min(max(len(passed), fewest), most, offered))

    def toggle(self, optimizer: Any, opt_idx: int) -> None:
        if self._run.hooks["toggle_optimizer"]:
            self._run.hooks["toggle_optimizer"](optimizer, opt_idx)
        elif self._run.release.unfreezes_idle_optimizers:
            self._run.module.toggle_optimizer(optimizer, opt_idx)
        elif self._run.release.freezes_idle_optimizers:
            gradients.require_only(self._run.module, optimizer)

    def untoggle(self, opt_idx: int) -> None:
        if self._run.runtime.accumulating and not self._run.release.unfreezes_while_accumulating:
            warn_user(
                f"With several optimizers and accumulation, Lightning {self._run.release.version} leaves frozen each "
                "parameter that the optimizers do not share, and so does this run. To train those parameters, use "
                "--release 1.4.0 or later."
            )
        elif self._run.release.unfreezes_idle_optimizers:
            self._run.module.untoggle_optimizer(opt_idx)

    def backward(self, loss: Tensor, optimizer: Any, opt_idx: int | None, instead: Function | None = None) -> None:
        run, unscaled = self._run, loss
        if self._any_scaling is not None:
            loss = self._any_scaling.scale(loss, optimizer, opt_idx or 0)
            if instead is None and loss is not unscaled:
                loss = torch.atleast_1d(loss)  # as the old torch's scale was
        if run.hooks["on_before_backward"]:
            run.hooks["on_before_backward"](unscaled if self.scaling is None else loss)
        if instead is not None:
            instead(loss)
        elif run.hooks["backward"]:
            run.hooks["backward"](run.trainer.use_amp, loss.clone(), optimizer, opt_idx)  # which it may change in place
        elif loss.requires_grad and loss.numel() == 1:
            loss.backward()
        else:
            error = _unusable_loss(loss)
            attach_location(error, self._origin)
            raise error
        if self._any_scaling is not None:
            self._any_scaling.after_backward(optimizer)
        if self._is_distributed:
            for each in run.trainer.optimizers if optimizer is None else (optimizer,):
                run.runtime.average_gradients(each)
        if self._synchronizes and hasattr(optimizer, "synchronize"):  # as Horovod's optimizers have
            optimizer.synchronize()
        if run.release.after_backward_is_immediate and run.hooks["on_after_backward"]:
            run.hooks["on_after_backward"]()

    def measure_and_clip(self, optimizer: Any) -> None:
        """Without `optimizer`, all of the module's gradients are clipped, and scaled ones stay scaled."""
        run, trainer, scaling = self._run, self._run.trainer, self.scaling
        announces = run.hooks["on_before_optimizer_step"] and self._announces_step_here()
        unscales = None
        if scaling is not None and optimizer is not None:
            if scaling.leaves_scaled_until_step():
                return
            unscales = "before_norms" if announces else run.release.gradients_are_unscaled
            if unscales == "before_norms":
                scaling.unscale_after_backward(optimizer)
        if announces:
            run.hooks["on_before_optimizer_step"](optimizer, self.index_of(optimizer))
        if trainer.track_grad_norm > 0 and (trainer.automatic_optimization or run.release.manual_backward_measures):
            norms = track_norms(run, self.index_of(optimizer))
            self.grad_norms = self.grad_norms if norms is None else norms
            if scaling is not None and unscales != "before_norms":
                add_to_summary("quirk", "Gradient norms were measured while the gradients were scaled for 16 bits.")
        if scaling is not None and unscales == "after_norms":
            scaling.unscale(optimizer)
        elif scaling is not None and unscales != "before_norms" and trainer.gradient_clip_val:
            scaling.warn_of_tiny_gradients()
        if trainer.gradient_clip_val or self._clipping.override is not None:
            self._clipping.clip(optimizer, self.index_of(optimizer))

    def _announces_step_here(self) -> bool:
        """1.4 announced a step ahead of its closure, and so of the backward pass."""
        run = self._run
        if "on_before_optimizer_step" in run.release.module_hooks:
            return run.release.clips_at_step
        return run.trainer.automatic_optimization and not run.runtime.accumulating

    def measure_for_row(self) -> None:
        """The first releases measured once the step had zeroed the gradients."""
        self.grad_norms = self._run.module.grad_norm(self._run.trainer.track_grad_norm)
        add_to_summary(
            "quirk",
            "Gradient norms were measured after each step had zeroed the gradients, so the logged norms say nothing "
            "about training.",
        )

    def index_of(self, optimizer: Any) -> int:
        return next((index for index, each in enumerate(self._run.trainer.optimizers) if each is optimizer), 0)

    def unscale(self, optimizer: Any) -> None:
        if self.scaling is not None:
            self.scaling.unscale(optimizer)

    def step(self, optimizer: Any, opt_idx: int | None, closure: Function) -> None:
        run = self._run
        if run.release.wraps_optimizers:
            if opt_idx is not None:
                in_turn, optimizer = optimizer, run.trainer._stepped_optimizer(opt_idx)
                if self.scaling is not None and in_turn is not optimizer:
                    self.scaling.warn_if_unscaled_twice()
            if self._override is None or not run.trainer.automatic_optimization:
                self.step_wrapped(optimizer, closure, True, {})
            else:
                self._call_override(self._override, run.trainer._wrapped(optimizer), opt_idx, closure)
            if run.trainer.automatic_optimization:
                run.counters.optimizer_stepped()
        elif self.scaling is not None:
            self._scaled_step(self.scaling, optimizer, opt_idx, closure)
        elif self._override is None:
            self._default_step(optimizer, closure, run.release)
        else:
            self._call_override(self._override, optimizer, opt_idx, closure)

    def step_wrapped(
        self, optimizer: Any, closure: Function | None, is_due: bool | None, options: dict[str, Any]
    ) -> Any:
        """What `step` of a LightningOptimizer does. Left unset, `is_due` follows the accumulation."""
        run, release = self._run, self._run.release
        if self._lightning_optimizer_zeroes and (run.runtime.accumulating if is_due is None else not is_due):
            return None if closure is None else closure()
        announces_first = "on_before_optimizer_step" in release.module_hooks or not run.trainer.automatic_optimization
        announces = announces_first and not release.clips_at_step

        def completed() -> Any:
            loss = None if closure is None else closure()
            if release.clips_at_step:
                self.measure_and_clip(optimizer)
            return loss

        if self.scaling is not None and self._skips_scaler:
            self.scaling.warn_of_skipped_scaler()
        scaling = None if self._skips_scaler else self.scaling
        if scaling is not None:
            loss = completed()  # first, since the scaler has to see the gradients
            scaling.after_closure(optimizer)
        if announces:
            run.hooks["on_before_optimizer_step"](optimizer, self.index_of(optimizer))
        if scaling is not None:
            scaling.finish_wrapped_step(optimizer, loss, options, had_closure=closure is not None)
        else:
            loss = self._step_itself(optimizer, completed, options)
        if self._lightning_optimizer_zeroes:
            self.zero(optimizer, self.index_of(optimizer))
        if not run.trainer.automatic_optimization:
            run.counters.optimizer_stepped()
        return loss

    def _scaled_step(self, scaling: LossScaling, optimizer: Any, opt_idx: int | None, closure: Function) -> None:
        is_automatic = self._run.trainer.automatic_optimization
        if self._override is None:
            scaling.default_step(optimizer, closure if self.inside_closure or not is_automatic else None)
        else:
            with scaling.around_override(optimizer):
                self._call_override(self._override, optimizer, opt_idx, closure)
        if not self._run.release.optimizer_step_zeroes:
            scaling.update()

    def _call_override(self, override: Function, optimizer: Any, opt_idx: int | None, closure: Function) -> None:
        trainer = self._run.trainer
        values = (trainer.current_epoch, trainer.batch_idx, optimizer, opt_idx, closure)
        flags = {
            "on_tpu": False,
            "using_native_amp": self.scaling is not None,
            "using_lbfgs": isinstance(optimizer, LBFGS),
        }
        flags = {flag: flags[flag] for flag in self._flags}
        if self._by_keyword:
            override(**dict(zip(OPTIMIZER_STEP_ARGUMENTS, values, strict=True)), **flags)
        else:
            override(*values[: self._positional], **flags)

    def zero(self, optimizer: Any, opt_idx: int, announced: bool = True) -> None:
        run = self._run
        if self._override is not None and run.release.optimizer_step_zeroes:
            return
        if announced and run.hooks["on_before_zero_grad"]:
            run.hooks["on_before_zero_grad"](optimizer)
        if run.hooks["optimizer_zero_grad"]:
            run.hooks["optimizer_zero_grad"](run.trainer.current_epoch, run.trainer.batch_idx, optimizer, opt_idx)
            return
        if id(optimizer) not in self._zeroing:
            self._zeroing[id(optimizer)] = gradients.zeroing(optimizer)
        self._zeroing[id(optimizer)]()


def _step_with_closure(optimizer: Any, closure: Function, options: dict[str, Any]) -> Any:
    return optimizer.step(closure=closure, **options)


def _binds_by_keyword(function: Function) -> bool:
    try:
        inspect.signature(function).bind_partial(**dict.fromkeys(OPTIMIZER_STEP_ARGUMENTS))
    except TypeError:
        return False
    parameters = inspect.signature(function).parameters.values()
    required = [p.name for p in parameters if p.default is p.empty and p.kind is p.POSITIONAL_OR_KEYWORD]
    return set(required) <= {*OPTIMIZER_STEP_ARGUMENTS, *_STEP_FLAGS}


def _unusable_loss(loss: Tensor) -> RuntimeError:
    if loss.numel() != 1:
        problem = f"has shape {list(loss.shape)}, but must be one number. Reduce it, with .mean() for example"
    else:
        problem = "has no autograd graph. Do not detach it, and compute it from parameters that require gradients"
    return user_error(RuntimeError(f"The loss from training_step {problem}."))
