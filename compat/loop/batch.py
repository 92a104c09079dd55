"""One training batch: each split of it, for each optimizer whose turn it is."""

from __future__ import annotations

import inspect
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from torch import Tensor

from compat.core.closure import Closure
from compat.core.closure_result import FX, ClosureResult, is_plain
from compat.core.collection import ResultCollection
from compat.core.helpers import STEP_ARGUMENTS, active_optimizers, hiddens_in, step_arguments
from compat.core.result import Result
from compat.core.routing import step_metrics
from compat.diagnostics import definition_of, warn_difference, warn_user
from compat.errors import attach_location
from compat.loop import stop_iteration
from compat.loop.context import RunContext
from compat.loop.hooks.dispatch import errors_located_at, select_args
from compat.loop.hooks.names import Hook
from compat.loop.optimization import gradients
from compat.loop.optimization.automatic import Optimization
from compat.loop.optimization.manual import ManualOptimization
from compat.loop.outputs.training_v0 import EpochOutputs, StepRecord
from compat.loop.outputs.training_v1 import PlainOutputs

_STEP_ENDS: tuple[Hook, ...] = ("training_step_end", "training_end")


class TrainingBatch:
    """Runs the batches of one epoch. After `run`, `row` holds what the batch has for the logger."""

    def __init__(self, run: RunContext) -> None:
        self._run, self._split_size = run, split_size(run)
        trainer, module = run.trainer, run.module
        is_styled, is_truncated = run.release.training_outputs == "as_styled", self._split_size is not None
        self.outputs = EpochOutputs(run) if is_styled else PlainOutputs(run, is_truncated=is_truncated)
        self._training_step = run.bind_step("training_step")
        ends = [name for name in _STEP_ENDS if run.hooks.module_override(name)]
        self._step_ends = [getattr(module, name) for name in ends]
        if run.release.autocast_covers_step_end:
            self._step_ends = [run.runtime.under_precision(step_end) for step_end in self._step_ends]
        self._transfer = run.transfer.bound() if run.release.transfer_hooks == "each_batch" else None
        self.before_closing_hooks: Callable[[], None] | None = None
        self._origin = definition_of(getattr(module, ends[-1] if ends else "training_step"))
        takes_index = "optimizer_idx" in inspect.signature(module.training_step).parameters
        self._shares_step = run.release.optimizers_share_step and not takes_index
        self._set_up_optimization()
        self._results = ResultCollection(training=True)
        # The losses since the last optimizer step; from 0.7.6, the last few whether or not there was one.
        keeps_all = run.release.running_loss_is_a_list
        self._losses: deque[Tensor] = deque(maxlen=None if keeps_all else trainer.accumulate_grad_batches)

        self.row: dict[str, Any] = {}
        self.ends_accumulation = True
        self._callback: dict[str, Any] = {}
        self._records: list[StepRecord] = []
        self._split: Any = None
        self._optimizer: Any = None
        self._opt_idx = 0
        self._output: Any = None

    def _set_up_optimization(self) -> None:
        run, trainer = self._run, self._run.trainer
        self._pick_arguments = self._read_signature()
        self.optimization = run.optimization = Optimization(run, self._origin)
        run.manual = None if trainer.automatic_optimization else ManualOptimization(run, self.optimization)
        goes_back = trainer.automatic_optimization and not trainer.skips_backward
        zeroing = self._zero_on_first_batch if goes_back and run.release.zeroes_before_backward else None
        unfreezes = run.release.unfreezes_in_closure and len(trainer.optimizers) > 1
        backward = self._backward_and_unfreeze if unfreezes else self._backward
        self._closure = Closure(self._step, backward if goes_back else None, zeroing)

    def _read_signature(self) -> Callable[[tuple[Any, ...]], Any]:
        """What picks the step's arguments from the batch, its index, the optimizer's index and the hidden state."""
        trainer, step = self._run.trainer, self._run.module.training_step
        count, truncates = 1 if self._shares_step else len(trainer.optimizers), self._split_size is not None
        with errors_located_at(step):
            names = step_arguments(
                step, count, truncates=truncates, is_automatic=trainer.automatic_optimization, by_name=False
            )
        return select_args([STEP_ARGUMENTS.index(name) for name in names])

    def run(self, batch: Any, batch_idx: int) -> bool:
        """Train on `batch`. False means that a hook returned -1, to end the epoch."""
        run = self._run
        trainer, release, hooks, self_log = run.trainer, run.release, run.hooks, run.self_log
        self._callback, self._records, self.optimization.grad_norms = {}, [], {}
        if not release.logs_by_hook:  # from 1.1 an entry of `log` is repeated until the epoch ends [v1_log_stays]
            self.row = {}
        self.ends_accumulation = (batch_idx + 1) % trainer.accumulate_grad_batches == 0 or self._ends_early(batch_idx)
        run.runtime.accumulating = not self.ends_accumulation
        if batch is None:
            if self.before_closing_hooks is not None:
                self.before_closing_hooks()
            return True
        self_log.scope = "training"
        picked = list(trainer.optimizers) if release.picks_optimizers_before_batch_start else None
        if self._transfer is not None:
            batch = self._transfer(batch, 0)
        if release.opening_hooks_lag:
            self_log.expect_batches()
        else:
            self_log.start_batch(batch, batch_idx == 0)
        if hooks["on_batch_start"] and _is_minus_one(hooks["on_batch_start"](batch)):
            return False
        if hooks["on_train_batch_start"] and _is_minus_one(hooks["on_train_batch_start"](batch, batch_idx, 0)):
            return False
        if release.opening_hooks_lag:
            self_log.start_batch(batch, batch_idx == 0)

        trainer.hiddens = None
        if release.follows_optimization_mode and run.follow_optimization_mode():
            self._set_up_optimization()
        splits = (batch,) if self._split_size is None else run.module.tbptt_split_batch(batch, self._split_size)
        for trainer.split_idx, self._split in enumerate(splits):
            if self._split_size is not None:
                self_log.start_split(self._split, trainer.split_idx == 0)
            try:
                optimizers = picked or trainer.optimizers
                if len(optimizers) == 1 and trainer.automatic_optimization:
                    self._opt_idx, self._optimizer = 0, optimizers[0]
                    self._take_turn()
                else:
                    self._take_turns(optimizers, batch_idx)
            except StopIteration as error:
                stop_iteration.survive(error, release, "the training on this batch")
                self_log.hook = ""
                if release.stop_iteration_skips_later_splits:
                    break
        self._split = self._output = None

        items = self.outputs.add(self._records)
        self._records = []
        if release.callback_metrics_precede_batch_end:
            run.metrics.callback.update(self._callback)
        if self.before_closing_hooks is not None:
            self.before_closing_hooks()
        ends_first = release.train_batch_end_comes_first
        try:
            if not ends_first and hooks["on_batch_end"]:
                hooks["on_batch_end"]()
            if hooks["on_train_batch_end"]:
                hooks["on_train_batch_end"](items, batch, batch_idx, 0)
            if ends_first and hooks["on_batch_end"]:
                hooks["on_batch_end"]()
        except StopIteration:
            if isinstance(self.outputs, PlainOutputs):  # the releases before those did not survive it
                self.outputs.forget_batch()
            raise
        if self_log.pending is not None:
            self._keep(ClosureResult.from_training_step_output(None, results=self._results))
            self.outputs.add(self._records)
        run.metrics.tell_callbacks(self._callback)
        return True

    def forward_only(self, batch: Any, batch_idx: int) -> None:
        """Run the step for what it does to batch norm's statistics, and train nothing."""
        self._split, self._run.trainer.batch_idx, self._run.self_log.scope = batch, batch_idx, "training"
        self._step()
        self._run.self_log.take()

    def _take_turns(self, optimizers: Sequence[Any], batch_idx: int) -> None:
        """Run a batch that has several optimizers, or that is optimized manually."""
        run, trainer = self._run, self._run.trainer
        place = batch_idx if run.release.frequencies_restart_each_epoch else trainer.total_batch_idx
        turns = active_optimizers(optimizers, trainer.optimizer_frequencies, place)
        if trainer.automatic_optimization:
            if self._shares_step:
                turns = turns[:1]
            for self._opt_idx, self._optimizer in turns:
                self.optimization.toggle(self._optimizer, self._opt_idx)
                self._take_turn()
                if self._output is None and run.release.skipped_step_freezes:
                    warn_difference(
                        f"After a step that returned None, Lightning {run.release.version} left the other optimizers' "
                        "parameters frozen for good. In this run they go on training, so the numbers differ."
                    )
                if not run.release.unfreezes_in_closure or self._output is None:
                    self.optimization.untoggle(self._opt_idx)
        else:
            self._opt_idx, self._optimizer = turns[0]
            self._keep(self._step())
            if self._output is None and run.release.grad_norms_need_output:
                self.optimization.grad_norms = {}
            if self.ends_accumulation and run.release.manual_batch_zeroes != "none":
                self._zero_after_manual_step(turns)

    def _ends_early(self, batch_idx: int) -> bool:
        """Whether an optimizer step follows this batch, though fewer have been accumulated than were asked for."""
        trainer = self._run.trainer
        is_leftover = self._run.release.steps_on_leftover_batches and batch_idx + 1 == trainer.num_training_batches
        return is_leftover or (self._run.release.stream_end == "ends_accumulation" and trainer.is_last_batch)

    def _zero_on_first_batch(self) -> None:
        if self._run.counters.batch_idx % self._run.trainer.accumulate_grad_batches == 0:
            self.optimization.zero(self._optimizer, self._opt_idx)

    def _zero_after_manual_step(self, turns: Sequence[tuple[int, Any]]) -> None:
        is_first_only = self._run.release.manual_batch_zeroes == "first"
        if is_first_only:
            turns = [] if self._output is None else turns[:1]
        for opt_idx, optimizer in turns:
            self.optimization.zero(optimizer, opt_idx, announced=is_first_only)

    def _take_turn(self) -> None:
        run, optimization, optimizer, opt_idx = self._run, self.optimization, self._optimizer, self._opt_idx
        if optimization.inside_closure and self.ends_accumulation:
            optimization.step(optimizer, opt_idx, self._closure)
            result = self._closure.get_result()
            if result is None:
                warn_user(
                    "optimizer_step did not run its closure, so the batch was not trained on. Pass the closure on: "
                    "optimizer.step(closure=optimizer_closure).",
                    place=self._origin,
                )
            else:
                self._keep(result)
            if optimization.zeroes_after_step and (self._output is not None or run.release.zeroes_after_skipped_step):
                optimization.zero(optimizer, opt_idx)
        else:
            result = self._closure.closure()
            self._keep(result)
            if result.loss is None or not self.ends_accumulation:
                return
            if not run.release.steps_inside_closure:
                optimization.measure_and_clip(optimizer)
            optimization.step(optimizer, opt_idx, self._rerun)
            optimization.zero(optimizer, opt_idx)
            if self._shares_step:
                for opt_idx, optimizer in enumerate(run.trainer.optimizers[1:], 1):
                    optimization.step(optimizer, opt_idx, self._rerun)
                    optimization.zero(optimizer, opt_idx)

        if result is not None and result.loss is not None:
            losses, keeps_all = tuple(self._losses), run.release.running_loss_is_a_list
            factor = len(losses) if keeps_all else run.trainer.accumulate_grad_batches
            run.metrics.running_loss.steps.append((losses, factor if run.release.divides_accumulated_loss else 1))
            if keeps_all:
                self._losses.clear()

    def _step(self) -> ClosureResult:
        run = self._run
        trainer, release, self_log = run.trainer, run.release, run.self_log
        arguments = self._pick_arguments((self._split, run.counters.batch_idx, self._opt_idx, trainer.hiddens))
        self_log.hook, self_log.turn = "training_step", self._opt_idx
        self_log.steps_run += 1
        output = self._training_step(*arguments)
        for step_end in self._step_ends:
            self_log.hook = "training_step_end"
            ended = step_end(output)
            output = output if ended is None and release.step_end_may_return_none else ended
        self_log.hook = ""
        self._output = output
        if self._split_size is not None and release.hiddens_follow_each_closure:
            trainer.hiddens = hiddens_in(output)
        replicas, batches = run.runtime.replicas, trainer.accumulate_grad_batches
        if replicas > 1 and isinstance(output, Result):  # a step end is left to reduce its Result itself
            replicas = 1
            if not self._step_ends:
                output.dp_reduce()
        try:
            return ClosureResult.from_training_step_output(
                output,
                batches if batches != 1 and release.divides_accumulated_loss else None,
                results=self._results,
                distributed="dp" if replicas > 1 else None,
                num_devices=replicas,
                aliases=release.aliases,
                style=release,
                origin=self._origin,
                over_epoch=False,
                needs_loss=trainer.automatic_optimization,
            )
        except Exception as error:
            attach_location(error, self._origin)
            raise

    def _backward(self, loss: Tensor) -> None:
        run = self._run
        self.optimization.backward(loss, self._optimizer, self._opt_idx)
        if run.release.steps_inside_closure and not run.release.clips_at_step:
            if not self.ends_accumulation and run.release.clips_each_backward != "always":
                return
            self.optimization.measure_and_clip(self._optimizer)
            if not self.ends_accumulation:  # only a step's norms were logged [optim_accumulated_norms]
                self.optimization.grad_norms = {}
        if run.hooks["on_after_backward"] and not run.release.after_backward_is_immediate:
            run.hooks["on_after_backward"]()
        if run.trainer.terminate_on_nan and self.optimization.inside_closure:
            gradients.require_finite(run.module, loss)

    def _backward_and_unfreeze(self, loss: Tensor) -> None:
        self._backward(loss)
        self.optimization.untoggle(self._opt_idx)

    def _rerun(self) -> Tensor | None:
        """The closure for an optimizer that evaluates the loss again, as LBFGS does."""
        result = self._closure.closure()
        if self._run.release.closure_reruns_are_logged:
            self._show(result)
        self._run.self_log.take()
        return result.loss

    def _keep(self, result: ClosureResult) -> None:
        """Take in the step that counts for this turn."""
        run, trainer = self._run, self._run.trainer
        logged = run.self_log.take_for(self._output) if run.self_log.pending is not None else None
        callback = self._show(result, logged)
        self._records.append(StepRecord(self._opt_idx, self._split, self._output, callback, result.logged, logged))
        if result.loss is not None and trainer.automatic_optimization:
            self._losses.append(result.loss)
            if trainer.print_nan_grads:
                gradients.report_nan_gradients(run.module)
            if trainer.terminate_on_nan and not (self.optimization.inside_closure and self.ends_accumulation):
                gradients.require_finite(run.module, result.loss)

    def _show(self, result: ClosureResult, logged: Result | None = None) -> dict[str, Any]:
        run = self._run
        if logged is None:
            metrics = self._results.shown(FX)
        else:
            self._results.show("self.log", step_metrics(logged, run.self_log.style))
            metrics = self._results.metrics(True)
            self._results.reset()
        if not run.release.callback_metrics_hold_log_and_bar and result.loss is not None:
            callback = {"loss": result.loss * run.trainer.accumulate_grad_batches, **result.extra}
        else:
            callback = metrics["callback"] if run.release.returned_dicts_reach_callbacks else {}
        self.row |= metrics["log"]
        self._callback |= callback
        run.metrics.bar |= metrics["pbar"]
        if result.loss is not None or result.hiddens is not None:
            run.trainer.hiddens = result.hiddens
            keeps_graph = result.hiddens is not None and run.release.hiddens_keep_graph_for_backward_override
            if keeps_graph and run.hooks["backward"] and isinstance(self._output, Mapping):
                # Only an override can retain the graph, and then gradients flowed back through the state.
                hiddens = self._output["hiddens"]
                if not (run.release.has_self_log and is_plain(self._output) and isinstance(hiddens, Tensor)):
                    run.trainer.hiddens = hiddens
        return callback


def split_size(run: RunContext) -> int | None:
    """The length of a split under truncation."""
    own = getattr(run.module, "truncated_bptt_steps", None) if run.release.module_sets_truncation else None
    return own or run.trainer.truncated_bptt_steps


def _is_minus_one(answer: Any) -> bool:
    return isinstance(answer, int) and answer == -1
