"""Lightning 2's hooks around a step: the batch's transfer, the step's output, and the optimizer's closure."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from torch import Tensor
from torch.optim import LBFGS

from compat.core.result import Result
from compat.core.values import detached
from compat.loop.context import RunContext
from compat.loop.hooks.dispatch import drop_extra_args
from compat.loop.optimization.gradients import zeroing


class NewSteps:
    def __init__(self, run: RunContext) -> None:
        self._run = run
        self._latest_output: Any = None

    def around(self, name: str, step: Callable[..., Any]) -> Callable[..., Any]:
        run, device = self._run, self._run.runtime.device
        is_ours = run.release.transfer_hooks == "never"  # else the loop calls them
        hooks = (run.transfer.hook(f"on_{moment}_batch_transfer", 2) for moment in ("before", "after"))
        before, after = hooks if is_ours else (None, None)
        moves = is_ours and run.transfer.has_new_hooks
        move = drop_extra_args(run.module.transfer_batch_to_device, 3) if moves else None

        def with_transfers(batch: Any, *rest: Any) -> Any:
            loader_idx = rest[1] if name != "training_step" and len(rest) > 1 else 0
            batch = batch if before is None else before(batch, loader_idx)
            batch = batch if move is None else move(batch, device, loader_idx)
            self._latest_output = step(batch if after is None else after(batch, loader_idx), *rest)
            return self._latest_output

        return with_transfers

    def training_output(self) -> Any:
        """The `outputs` of Lightning 2's `on_train_batch_end`."""
        output, trainer = self._latest_output, self._run.trainer
        if isinstance(output, (Tensor, Result)):
            output = {"loss": output if isinstance(output, Tensor) else output["minimize"]}
        output = detached(output)
        if isinstance(output, Mapping) and "loss" in output and trainer.automatic_optimization:
            return {**output, "loss": output["loss"] / trainer.accumulate_grad_batches}
        return output

    # Each of these two stands in for an old `optimizer_step`.

    def manual(self, epoch: int, batch_idx: int, optimizer: Any, optimizer_idx: Any, optimizer_closure: Any) -> None:
        if isinstance(optimizer, LBFGS):
            optimizer.step(optimizer_closure)
        else:
            optimizer_closure()
            optimizer.step()

    def overridden(
        self, epoch: int, batch_idx: int, optimizer: Any, optimizer_idx: Any, optimizer_closure: Any
    ) -> None:
        """Call the module's `optimizer_step`.

        If the step has already run, the closure's first call only returns its loss.
        """
        run = self._run
        has_run = not run.release.steps_inside_closure

        def closure() -> Any:
            nonlocal has_run
            if has_run:
                has_run, output = False, self.training_output()
                return output.get("loss") if isinstance(output, Mapping) else None
            if run.trainer.accumulate_grad_batches == 1:
                zeroing(optimizer)()
            return optimizer_closure()

        run.module.optimizer_step(epoch, batch_idx, optimizer, closure)
