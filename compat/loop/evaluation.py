"""A pass over the validation or test loaders, the sanity check included."""

from __future__ import annotations

from typing import Any, Literal

import torch

from compat.core.distributed import floating
from compat.core.result import Result
from compat.errors import blame
from compat.loop import data, gradients
from compat.loop.evaluation_outputs import EvaluationOutputs
from compat.loop.hooks import Function, positional_range
from compat.loop.run import Run
from compat.rules import definition_of

Mode = Literal["validation", "test"]


class Evaluation:
    outputs: EvaluationOutputs

    def __init__(self, run: Run, mode: Mode, sanity_limits: list[float] | None = None) -> None:
        self._run, self._mode = run, mode
        self._split: data.Split = "val" if mode == "validation" else "test"
        self._is_sanity = sanity_limits is not None
        self._limits = sanity_limits or []
        self._in_eval_mode = False
        self.outputs = EvaluationOutputs(run, mode, self._is_sanity)

    def go(self) -> EvaluationOutputs:
        run = self._run
        scope, run.self_log.scope = run.self_log.scope, "epoch"
        try:
            for stage in run.release.sanity_stages if self._is_sanity else run.release.evaluation_stages:
                if stage.startswith("on_"):
                    run.announce(stage.format(self._mode))
                elif getattr(self, f"_{stage}")() is False:
                    break
        finally:
            run.self_log.scope = scope
            if self._in_eval_mode:  # an error or Ctrl-C must not leave gradients off for the rest of the script
                torch.set_grad_enabled(True)
        return self.outputs

    def _loaders(self) -> bool:
        """False if there is nothing to evaluate on."""
        if self._is_sanity:
            return True
        run, trainer, release = self._run, self._run.trainer, self._run.release
        if self._mode == "test" and release.test_asks_for_loader_twice:
            data.request(run, "test")
        if (
            getattr(trainer, f"{self._split}_dataloaders") is None
            or release.loader_requests == "up_front"
            or (trainer.reload_dataloaders_every_epoch and release.reloads_evaluation == "before")
            or self._mode == "test"
        ):
            data.load_evaluation(run, self._split)
        self._limits = data.evaluation_limits(trainer, self._split)
        return sum(self._limits) > 0

    def _reload(self) -> None:
        if self._run.trainer.reload_dataloaders_every_epoch:
            data.load_evaluation(self._run, self._split)

    def _eval_mode(self) -> None:
        run = self._run
        (run.hooks.own(f"on_{self._mode}_model_eval") or run.module.eval)()
        gradients.zeroing(run.module)()  # even half accumulated [optim_accumulate_leftover]
        self._in_eval_mode = True
        torch.set_grad_enabled(False)  # not inference mode: a step may turn gradients on again

    def _train_mode(self) -> None:
        (self._run.hooks.own(f"on_{self._mode}_model_train") or self._run.module.train)()
        torch.set_grad_enabled(True)
        self._in_eval_mode = False

    def _batches(self) -> None:
        loaders = getattr(self._run.trainer, f"{self._split}_dataloaders")
        for loader_idx, (loader, limit) in enumerate(zip(loaders, self._limits, strict=True)):
            evaluate = self.step_on(loader_idx, len(loaders))
            for batch_idx, batch in enumerate(loader):
                if batch is None:
                    continue
                if batch_idx >= limit:  # only now, as the old releases fetched one batch too many
                    break
                evaluate(batch, batch_idx)
            self.outputs.end_loader()
        self._run.self_log.scope = "epoch"

    def step_on(self, loader_idx: int, loaders: int) -> Function:
        """Begin with one of `loaders`. Returns the function that evaluates a batch of it, given with its index."""
        run, mode = self._run, self._mode
        fewest, most = positional_range(getattr(run.module, f"{mode}_step"))
        step, count = run.bind_step(f"{mode}_step"), int(min(most, 3 if loaders > 1 or fewest > 2 else 2))
        step_end = run.hooks.own(f"{mode}_step_end")
        origin = definition_of(getattr(run.module, f"{mode}_step_end" if step_end else f"{mode}_step"))
        on_start, on_end = (getattr(run.hooks, f"on_{mode}_batch_{moment}") for moment in ("start", "end"))
        run.self_log.scope = "evaluation"
        self.outputs.start_loader(loader_idx if loaders > 1 else None, origin)

        def evaluate(batch: Any, batch_idx: int) -> Any:
            if on_start:
                on_start(batch, batch_idx, loader_idx)
            output = step(*(batch, batch_idx, loader_idx)[:count])
            is_weighed = True
            if step_end is not None:
                stepped, output = output, step_end(output)
                is_weighed = output is stepped  # only the step's own Result was told its batch's size
            elif run.runtime.replicas > 1:
                output = self._over_replicas(output)
            if on_end:
                on_end(output, batch, batch_idx, loader_idx)
            try:
                self.outputs.add(output, batch, batch_idx, is_weighed)
            except Exception as error:
                blame(error, origin)
                raise
            return output

        return evaluate

    def _over_replicas(self, output: Any) -> Any:
        """A dict is never reduced: the epoch end gets a value for each replica."""
        if isinstance(output, Result):
            output.dp_reduce()
        averages = self._run.release.dp_averages_evaluation_tensors and self._run.trainer.use_dp
        return floating(output).mean() if averages and isinstance(output, torch.Tensor) else output

    def _epoch_end(self) -> None:
        self.conclude()

    def conclude(self) -> None:
        self.outputs.conclude()
        trainer = self._run.trainer
        self._run.predictions.write(trainer.global_rank if trainer.world_size > 1 else None)

    def _tell_callbacks(self) -> None:
        self.outputs.tell_callbacks_early()

    def _publish(self) -> None:
        if not self._is_sanity:
            self.outputs.publish()

    def _announce_test_end(self) -> None:
        if self._mode == "test":
            self._run.announce("on_test_end")


def sanity_check(run: Run, *, announced: bool) -> dict[str, Any] | None:
    """Validate on a few batches. Returns what that gave for callbacks, or None if it did not run."""
    trainer, release = run.trainer, run.release
    if not run.validates or trainer.num_sanity_val_steps <= 0:
        return None
    if release.loader_requests == "up_front":
        data.request(run, "val")
    if release.loader_requests != "once":
        data.load_evaluation(run, "val")
    limits = data.evaluation_limits(trainer, "val")
    if not sum(limits):
        return None
    steps = trainer.num_sanity_val_steps
    trainer.num_sanity_val_batches = [min(steps, n) if release.sanity_is_bounded_by_loader else steps for n in limits]

    trainer.running_sanity_check = True
    try:
        if announced:
            run.announce("on_sanity_check_start")
        metrics = Evaluation(run, "validation", trainer.num_sanity_val_batches).go().last_callback_metrics()
        if metrics is not None and release.sanity_fills_callback_metrics:
            run.board.callback = dict(metrics)
        if announced:
            run.announce("on_sanity_check_end")
    finally:
        trainer.running_sanity_check = False
    return metrics or {}
