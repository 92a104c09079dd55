"""Manual optimization: what `manual_backward` and `manual_optimizer_step` do during a training batch."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from torch import Tensor

from compat.loop.hooks.dispatch import Function, Hooks
from compat.loop.optimization import gradients
from compat.releases import Release

if TYPE_CHECKING:
    from compat.loop.batch import TrainingBatch


class ManualOptimization:
    def __init__(self, batch: TrainingBatch, release: Release, hooks: Hooks) -> None:
        self._batch, self._release, self._hooks = batch, release, hooks

    def backward(self, loss: Tensor, optimizer: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> None:
        optimization = self._batch.optimization
        if self._release.manual_backward_divides and self._batch.accumulated_batches > 1:
            loss /= self._batch.accumulated_batches
        optimization.backward(loss, optimizer, -1, self._unusual_backward(optimizer, args, kwargs))
        if self._release.clips_at_step:
            return
        if self._batch.ends_accumulation or self._release.clips_each_backward != "never":
            optimization.measure_and_clip(None)  # another backward pass may follow, so the gradients stay scaled

    def _unusual_backward(self, optimizer: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Function | None:
        override = self._hooks["backward"]
        if override and self._release.manual_backward_skips_override:
            return partial(_backward, args, kwargs)
        if not (args or kwargs):
            return None
        if override:  # no release that has manual optimization passes the first argument, `use_amp`
            return lambda loss: override.passing_on(args, kwargs)(False, loss.clone(), optimizer, -1)
        return partial(_backward, args, kwargs)

    def step(self, optimizer: Any, is_due: bool | None, closure: Callable[[], Any] | None) -> None:
        if self._batch.ends_accumulation if is_due is None else is_due:
            self._batch.optimization.step(optimizer, None, closure or (lambda: None))
            if self._release.manual_batch_zeroes != "all":  # there it waits for the end of the batch
                gradients.zeroing(optimizer)()
        elif closure is not None:
            closure()

    def step_only(self, optimizer: Any, closure: Callable[[], Any]) -> None:
        """Lightning 2's `optimizer.step()`, which neither waits for accumulation nor zeroes."""

        def announced() -> Any:
            loss = closure()
            self.unscale(optimizer)
            self._hooks["on_before_optimizer_step"](optimizer, self._batch.optimization.index_of(optimizer))
            return loss

        self._batch.optimization.step(optimizer, None, announced)

    def unscale(self, optimizer: Any) -> None:
        self._batch.optimization.unscale(optimizer)


def _backward(args: Sequence[Any], kwargs: Mapping[str, Any], loss: Tensor) -> None:
    loss.backward(*args, **kwargs)
