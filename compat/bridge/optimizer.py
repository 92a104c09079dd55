"""`LightningOptimizer`: an optimizer whose `step` goes through the loop, for its hooks, counts and loss scaling."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from lightning.pytorch.core import optimizer as stock

from compat.diagnostics import add_to_summary
from compat.errors import MisconfigurationException
from compat.loop.state import LoopState


def _step_hook(name: str) -> Any:
    """From 1.6 manual optimization set these two as each `training_step` began, and the second counted the step.

    Scripts replace them there to keep an optimizer out of `global_step`. [v1_uncounted_steps]
    """

    def read(optimizer: LightningOptimizer) -> Callable[[], Any]:
        run = optimizer._run()
        counts = name == "_on_after_step" and run is not None and run.manual is not None
        return optimizer._own_hook(name) or (run.counters.optimizer_stepped if counts else stock.do_nothing_closure)

    def write(optimizer: LightningOptimizer, hook: Callable[[], Any]) -> None:
        run = optimizer._run()
        if run is not None and run.manual is not None and run.self_log.hook == "training_step":
            optimizer._own_hooks = {**optimizer._own_hooks, name: (hook, run.self_log.steps_run)}

    return property(read, write)


class LightningOptimizer(stock.LightningOptimizer):
    _trainer: LoopState | None = None
    _own_hooks: Mapping[str, tuple[Callable[[], Any], int]] = {}  # each with the step in which the script set it
    _on_before_step, _on_after_step = _step_hook("_on_before_step"), _step_hook("_on_after_step")
    _held_groups: list[dict[str, Any]] | None = None

    def __init__(self, optimizer: Any, accumulate_grad_batches: int | None = None) -> None:
        if accumulate_grad_batches is not None:
            raise MisconfigurationException("Give accumulate_grad_batches to the Trainer, not to an optimizer.")
        super().__init__(optimizer)

    @property
    def param_groups(self) -> Any:
        if self._held_groups is None:
            return self._optimizer.param_groups
        add_to_summary(
            "quirk",
            "After the resume, the LightningOptimizer's `param_groups` were no longer those of the real optimizer, so "
            "changing them had no effect.",
        )
        return self._held_groups

    @param_groups.setter
    def param_groups(self, groups: Any) -> None:
        self._optimizer.param_groups = groups

    def hold_groups(self) -> None:
        """Stay with the present groups when the optimizer loads others."""
        self._held_groups = self._optimizer.param_groups

    def _run(self) -> Any:
        run = None if self._trainer is None else self._trainer._active_run
        return None if run is None or run.optimization is None else run

    def _own_hook(self, name: str) -> Callable[[], Any] | None:
        run, (hook, step) = self._run(), self._own_hooks.get(name, (None, -1))
        is_live = run is not None and run.release.step_counts == "optimizer_steps" and step == run.self_log.steps_run
        return hook if is_live else None

    def step(
        self, closure: Callable[[], Any] | None = None, make_optimizer_step: bool | None = None, **options: Any
    ) -> Any:
        run = self._run()
        if run is None:
            return self._optimizer.step(closure, **options)
        if closure is not None and run.manual is not None and run.optimization.scaling is not None:
            run.optimization.scaling.warn_if_closure_was_lost()
        if not self._own_hooks or run.manual is None:
            return run.optimization.step_wrapped(self._optimizer, closure, make_optimizer_step, options)
        self._on_before_step()
        with run.counters.as_of_step(run.counters.global_step):
            loss = run.optimization.step_wrapped(self._optimizer, closure, make_optimizer_step, options)
        self._on_after_step()
        return loss

    @contextmanager
    def toggle_model(self, sync_grad: bool = True) -> Iterator[None]:
        run = self._run()
        index = run.optimization.index_of(self._optimizer)
        run.module.toggle_optimizer(self, index)
        yield
        run.module.untoggle_optimizer(index)
