"""A pass over the validation or test loaders, the sanity check included."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, cast

import torch

from compat.core.distributed import floating
from compat.core.result import Result
from compat.diagnostics import definition_of
from compat.errors import attach_location
from compat.loop import stop_iteration
from compat.loop.context import RunContext
from compat.loop.data import loading
from compat.loop.hooks.dispatch import Function, positional_range
from compat.loop.hooks.names import Hook, Mode, hook_for
from compat.loop.optimization import gradients
from compat.loop.outputs.evaluation import EvaluationOutputs
from compat.loop.stages import StageWalk, perform
from compat.releases.behaviour.stages import EvaluationStage

_SPLITS: dict[Mode, loading.Split] = {"validation": "val", "test": "test", "predict": "predict"}


class Evaluation:
    def __init__(
        self,
        run: RunContext,
        mode: Mode,
        sanity_limits: list[float] | None = None,
        *,
        at_close: Callable[[], None] | None = None,
    ) -> None:
        self._run, self._mode, self._at_close = run, mode, at_close
        self._split = _SPLITS[mode]
        self._is_sanity = sanity_limits is not None
        self._limits = sanity_limits or []
        self._in_eval_mode = False
        self.outputs = EvaluationOutputs(run, mode, self._is_sanity)

    def run(self) -> EvaluationOutputs:
        run, trainer = self._run, self._run.trainer
        outer = run.self_log.scope, trainer._running_stage
        run.self_log.scope, trainer._running_stage = "epoch", "validate" if self._mode == "validation" else self._mode
        try:
            with run.self_log.evaluating():
                StageWalk(self._stages(), partial(perform, self)).finish()
        finally:
            run.self_log.scope, trainer._running_stage = outer
            if self._in_eval_mode:  # an error or Ctrl-C must not leave gradients off for the rest of the script
                torch.set_grad_enabled(True)
        return self.outputs

    def _announce(self, stage: EvaluationStage) -> None:
        self._run.announce(cast(Hook, stage.format(self._mode)))
        if stage == "on_{}_start" and self._mode != "predict":
            self._run.self_log.expect_batches()
        elif stage == "on_{}_end" and self._mode != "predict":
            self._run.self_log.end_evaluation()

    def _stages(self) -> tuple[EvaluationStage, ...]:
        return self._run.release.sanity_stages if self._is_sanity else self._run.release.evaluation_stages

    def _loaders(self) -> bool:
        """Prepare the loaders. Returns False if there is nothing to evaluate on."""
        if self._is_sanity:
            return True
        self._limits = loading.prepare_evaluation(self._run, self._split)
        has_batches = loading.evaluates(self._run, self._limits)
        if not has_batches and self._mode == "test" and self._run.release.empty_test_calls_start:
            self._run.announce("on_test_start")
        return has_batches

    def _reload(self) -> None:
        if self._run.trainer.reload_dataloaders_every_epoch:
            loading.load_evaluation(self._run, self._split)

    def _eval_mode(self) -> None:
        run = self._run
        (run.hooks.module_override(hook_for(self._mode, "on_{}_model_eval")) or run.module.eval)()
        gradients.zeroing(run.module)()  # even half accumulated [optim_accumulate_leftover]
        self._in_eval_mode = True
        torch.set_grad_enabled(False)  # not inference mode: a step may turn gradients on again

    def _train_mode(self) -> None:
        (self._run.hooks.module_override(hook_for(self._mode, "on_{}_model_train")) or self._run.module.train)()
        torch.set_grad_enabled(True)
        self._in_eval_mode = False

    def _batches(self) -> None:
        loaders = getattr(self._run.trainer, f"{self._split}_dataloaders")
        for loader_idx, (loader, limit) in enumerate(zip(loaders, self._limits, strict=True)):
            evaluate = self.step_on(loader_idx, len(loaders))
            self._run.counters.evaluated_batches[self._mode] = 0
            if self._run.release.sets_every_sampler_epoch:
                loading.set_epoch(self._run, loader)
            if self._mode == "validation" and not self._is_sanity:
                self._run.counters.open_validation_loader = loader_idx
            try:
                for batch_idx, batch in self._taken_from(loader, limit, loader_idx):
                    if self._run.release.loader_requests == "up_front":
                        loading.request(self._run, self._split)
                    evaluate(batch, batch_idx)
            except StopIteration as error:
                stop_iteration.survive(error, self._run.release, "the evaluation on this loader")
                self._run.self_log.hook = ""
            self._run.counters.open_validation_loader = None
            self.outputs.end_loader()
        self._run.self_log.scope = "epoch"

    def _taken_from(self, loader: Any, limit: float, loader_idx: int) -> Iterator[tuple[int, Any]]:
        """When batches are fetched decides which random numbers the loader and the steps draw."""
        release, rule = self._run.release, self._run.release.evaluation_fetches
        if self._mode == "predict" and rule != "one_more":
            rule = "exactly"
        if limit == 0 and rule != "one_more":
            iter(loader)
            return
        is_stream = loading.evaluation_limits(self._run.trainer, self._split)[loader_idx] == math.inf
        ahead = rule == "ahead" or (rule == "ahead_in_streams" and is_stream)
        for batch_idx, (batch, _) in enumerate(loading.flagged_batches(loader, ahead)):
            if batch is None and not release.none_batch_ends_evaluation:
                continue
            if batch is None or batch_idx >= limit:
                return
            yield batch_idx, batch
            if batch_idx + 1 >= limit and rule != "one_more":
                return

    def step_on(self, loader_idx: int, loaders: int) -> Function:
        """Begin with one of `loaders`. Returns the function that evaluates a batch of it, given with its index."""
        run, mode = self._run, self._mode
        step_name, end_name = hook_for(mode, "{}_step"), hook_for(mode, "{}_step_end")
        fewest, most = positional_range(getattr(run.module, step_name))
        step, count = run.bind_step(step_name), int(min(most, 3 if loaders > 1 or fewest > 2 else 2))
        step_end = run.hooks.module_override(end_name)
        origin = definition_of(getattr(run.module, end_name if step_end else step_name))
        on_start, on_end = run.hooks[hook_for(mode, "on_{}_batch_start")], run.hooks[hook_for(mode, "on_{}_batch_end")]
        transfer = run.transfer.bound() if run.release.transfer_hooks == "each_batch" else None
        self_log = run.self_log
        self_log.scope = "evaluation"
        self.outputs.start_loader(loader_idx if loaders > 1 else None, origin)

        def evaluate(batch: Any, batch_idx: int) -> Any:
            if transfer is not None:
                batch = transfer(batch, loader_idx)
            self_log.start_batch(batch, batch_idx == 0)
            if on_start:
                on_start(batch, batch_idx, loader_idx)
            self_log.hook = step_name
            output = step(*(batch, batch_idx, loader_idx)[:count])
            is_weighed = True
            if step_end is not None:
                self_log.hook = end_name
                stepped, output = output, step_end(output)
                if output is None and run.release.step_end_may_return_none:
                    output = stepped
                is_weighed = output is stepped  # only the step's own Result was told its batch's size
            elif run.runtime.replicas > 1:
                output = self._over_replicas(output)
            self_log.hook = ""
            run.counters.batch_evaluated(mode)
            if on_end:
                on_end(output, batch, batch_idx, loader_idx)
            try:
                self.outputs.add(output, batch, batch_idx, is_weighed)
            except Exception as error:
                attach_location(error, origin)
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
        self.outputs.conclude()
        trainer = self._run.trainer
        self._run.predictions.write(trainer.global_rank if trainer.world_size > 1 else None)

    def _tell_callbacks(self) -> None:
        self.outputs.tell_callbacks_early()

    def _publish(self) -> None:
        if not self._is_sanity:
            self.outputs.publish()

    def _close_epoch(self) -> None:
        if self._at_close is not None:
            self._at_close()

    def _log_epoch_values(self) -> None:
        self.outputs.log_epoch_values()

    def _announce_test_end(self) -> None:
        if self._mode == "test":
            self._run.announce("on_test_end")


def sanity_check(run: RunContext, *, announced: bool) -> dict[str, Any] | None:
    """Validate on a few batches. Returns what that gave for callbacks, or None if it did not run."""
    trainer, release = run.trainer, run.release
    if not run.validates or (trainer.num_sanity_val_steps <= 0 and not release.sanity_runs_without_steps):
        return None
    if release.loader_requests == "up_front":
        loading.request(run, "val")
    loads_late = release.sanity_loads_after_its_hook
    if not (loading.has_loader(run, "val") if loads_late else _load_for_sanity(run)):
        return None

    trainer.running_sanity_check = True
    try:
        with run.self_log.checking_sanity():
            if announced:
                run.announce("on_sanity_check_start")
            if loads_late and not _load_for_sanity(run):
                run.announce("on_sanity_check_end")
                return {}
            metrics = Evaluation(run, "validation", trainer.num_sanity_val_batches).run().last_callback_metrics()
            if metrics is not None and release.sanity_fills_callback_metrics:
                run.metrics.callback = dict(metrics)
            if announced:
                run.announce("on_sanity_check_end")
    finally:
        trainer.running_sanity_check = False
    return metrics or {}


def _load_for_sanity(run: RunContext) -> bool:
    """Load the validation data for the sanity check. Returns False if there are no batches."""
    trainer, release = run.trainer, run.release
    is_kept = release.sanity_loads_after_its_hook and trainer.val_dataloaders and not loading.is_stale(run, "val")
    if release.loader_requests != "once" and not is_kept:
        loading.load_evaluation(run, "val")
    limits, steps = loading.evaluation_limits(trainer, "val"), trainer.num_sanity_val_steps
    if has_batches := loading.evaluates(run, limits):
        bounded = release.sanity_is_bounded_by_loader
        trainer.num_sanity_val_batches = [min(steps, limit) if bounded else steps for limit in limits]
    return has_batches
