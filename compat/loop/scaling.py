"""Loss scaling for 16-bit floats, around whatever `backward` and `optimizer_step` the module has."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.optim import LBFGS

from compat.errors import MisconfigurationException
from compat.loop.hooks import defines, taking_prefix
from compat.loop.run import Run


class LossScaling:
    def __init__(self, run: Run, scaler: Any) -> None:
        if any(isinstance(optimizer, LBFGS) for optimizer in run.trainer.optimizers):
            raise MisconfigurationException("LBFGS cannot work with a scaled loss. Train with precision=32.")
        self._run, self._scaler = run, scaler
        self._unscaled: set[int] = set()
        # Up to 0.7 scaling was the job of `backward`, so an override from then may do it itself.
        code = getattr(inspect.unwrap(run.module.backward), "__code__", None)
        self._backward_scales = bool(run.hooks.backward) and "scaler" in getattr(code, "co_names", ())

    def scale(self, loss: Tensor, optimizer: Any, opt_idx: int) -> Tensor:
        module = self._run.module
        if defines(module, "amp_scale_loss"):
            return taking_prefix(module.amp_scale_loss, 4)(loss, optimizer, opt_idx, self._run.trainer.amp_backend)
        return loss if self._backward_scales else self._scaler.scale(loss)

    def unscale(self, optimizer: Any) -> None:
        if id(optimizer) not in self._unscaled and _gradients_of(optimizer):
            self._unscaled.add(id(optimizer))
            self._scaler.unscale_(optimizer)

    def step(self, optimizer: Any, override: Callable[[], Any] | None) -> None:
        self.unscale(optimizer)
        has_gradients = id(optimizer) in self._unscaled
        if override is not None:
            with _no_step_on_overflow(optimizer):
                override()
        elif has_gradients:
            self._scaler.step(optimizer)
        self._unscaled.discard(id(optimizer))
        if has_gradients and not self._unscaled:
            self._scaler.update()


def _gradients_of(optimizer: Any) -> list[Tensor]:
    return [each.grad for group in optimizer.param_groups for each in group["params"] if each.grad is not None]


@contextmanager
def _no_step_on_overflow(optimizer: Any) -> Iterator[None]:
    """An override may call `optimizer.step()` itself, and the first scales, too large, would ruin the weights."""
    gradients = [each.coalesce().values() if each.is_sparse else each for each in _gradients_of(optimizer)]
    if torch.nn.utils.get_total_norm(gradients, float("inf")).isfinite():
        yield
        return
    own = vars(optimizer).get("step")  # a scheduler puts its counting wrapper here
    optimizer.step = lambda *_, **__: None
    try:
        yield
    finally:
        del optimizer.step
        if own is not None:
            optimizer.step = own
