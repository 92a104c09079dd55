"""Loss scaling for 16-bit floats, around whatever `backward` and `optimizer_step` the module has."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.optim import LBFGS

from compat.errors import MisconfigurationException
from compat.loop.context import RunContext
from compat.loop.hooks.dispatch import defines, drop_extra_args
from compat.loop.optimization.gradients import dense_values, parameters_of


class LossScaling:
    def __init__(self, run: RunContext, scaler: Any) -> None:
        if any(isinstance(optimizer, LBFGS) for optimizer in run.trainer.optimizers):
            raise MisconfigurationException("LBFGS cannot work with a scaled loss. Train with precision=32.")
        self._run, self._scaler = run, scaler
        self._unscaled: set[int] = set()
        # Up to 0.7 scaling was the job of `backward`, so an override from then may do it itself.
        code = getattr(inspect.unwrap(run.module.backward), "__code__", None)
        self._backward_scales = bool(run.hooks["backward"]) and "scaler" in getattr(code, "co_names", ())

    def scale(self, loss: Tensor, optimizer: Any, opt_idx: int) -> Tensor:
        module = self._run.module
        if defines(module, "amp_scale_loss"):
            return drop_extra_args(module.amp_scale_loss, 4)(loss, optimizer, opt_idx, self._run.trainer.amp_backend)
        return loss if self._backward_scales else self._scaler.scale(loss)

    def unscale(self, optimizer: Any) -> None:
        if id(optimizer) not in self._unscaled and _gradients_of(optimizer):
            self._unscaled.add(id(optimizer))
            self._scaler.unscale_(optimizer)

    def step(self, optimizer: Any, override: Callable[[], Any] | None) -> None:
        self.unscale(optimizer)
        has_gradients = id(optimizer) in self._unscaled
        if override is not None:
            with _no_step_on_overflow(optimizer), _muted(self._scaler, "update"):  # 0.7's own step updated it
                override()
        elif has_gradients:
            self._scaler.step(optimizer)
        self._unscaled.discard(id(optimizer))
        if has_gradients and not self._unscaled:
            self._scaler.update()
        if has_gradients and override is not None:  # it may have kept them, to add the next batch's scaled ones to
            for gradient in _gradients_of(optimizer):
                gradient.copy_(self._scaler.scale(gradient))


def _gradients_of(optimizer: Any) -> list[Tensor]:
    return [each.grad for each in parameters_of(optimizer) if each.grad is not None]


def _no_step_on_overflow(optimizer: Any) -> AbstractContextManager[None]:
    """An override may call `optimizer.step()` itself, and the first, too large scales would ruin the weights."""
    is_finite = torch.nn.utils.get_total_norm(dense_values(_gradients_of(optimizer)), float("inf")).isfinite()
    return nullcontext() if is_finite else _muted(optimizer, "step")


@contextmanager
def _muted(owner: Any, method: str) -> Iterator[None]:
    own = vars(owner).get(method)  # a scheduler puts its counting wrapper there
    setattr(owner, method, lambda *_, **__: None)
    try:
        yield
    finally:
        delattr(owner, method)
        if own is not None:
            setattr(owner, method, own)
