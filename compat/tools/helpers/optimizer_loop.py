"""The old optimization, under Lightning 2's manual one. `emit/loop_switches.py` sets the switches."""

# ruff: noqa: RET505, SIM102 (each switch has an `if` of its own)

import bisect
import collections
import functools
import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import lightning.pytorch as pl
import torch
from lightning.pytorch.utilities.memory import recursive_detach

from .accumulation import OldAccumulation
from .buffers import share_buffers
from .loop_events import OptimizerLoopEvents

AUTOMATIC = MANUAL = SEVERAL = FREQUENCIES = SCHEDULERS = TRUNCATES = ZEROING_HOOKS = CALLBACKS_HEAR_ZEROING = False
IN_CLOSURE = ZEROES_FIRST = ZEROES_IN_HOOK = ZEROES_IN_STEP = ZEROES_AFTER_SKIPPED_STEP = DIVIDES_LOSS = False
CLIPS_AT_STEP = CLIPS_EACH_BACKWARD = CLIPS_ALL = COUNTS_EACH_OPTIMIZER = HIDDENS_FOLLOW_EACH_CLOSURE = False
TOGGLES = SETS_REQUIRES_GRAD = STAYS_TOGGLED_WHILE_ACCUMULATING = UNTOGGLES_IN_CLOSURE = CYCLE_RESTARTS = False
SCHEDULERS_IGNORE_ACCUMULATION = SCHEDULERS_TAKE_TURNS = SCHEDULERS_GET_EPOCH = OLD_ACCUMULATION = False
MANUAL_DIVIDES = MANUAL_CLIPS = MANUAL_CLIPS_EACH_BACKWARD = MANUAL_STEP_WAITS = MAY_USE_DDP = False
TWICE_FROZEN_STAY_FROZEN = AVERAGES_WEIGHTS = EPOCHS_START_AT_ONE = FIRST_EVALUATION_COUNTS = False


class OptimizerLoop(pl.LightningModule):
    """Optimizes as the Lightning for which this project was written did, where Lightning 2 does it in another way.

    The Trainer's `accumulate_grad_batches`, `gradient_clip_val` and `max_steps` keep their old meaning.
    """

    automatic_optimization = False
    if FREQUENCIES:
        optimizer_frequencies: Sequence[int] = ()
    if SEVERAL:
        current_optimizer_idx: int = 0
    if TRUNCATES:
        truncation_steps: int | None = None  # the time steps in each part of a batch
        split_idx: int = 0
        last_hiddens: Any = None

    def configure_callbacks(self) -> Any:
        trainer: Any = self.trainer
        if trainer.state.fn == "fit":
            others = [each for each in trainer.callbacks if not isinstance(each, OptimizerLoopEvents)]
            trainer.callbacks = [OptimizerLoopEvents(trainer), *others]
            if OLD_ACCUMULATION:
                if not any(isinstance(each, OldAccumulation) for each in others):
                    trainer.callbacks.append(OldAccumulation())
        return []

    @property
    def ends_accumulation(self) -> bool:
        return not self.trainer.fit_loop._should_accumulate()

    if AUTOMATIC:

        def loss_for_optimizer(self, *arguments: Any) -> Any:
            """Takes and returns what `training_step` did, and is called once for each optimizer whose turn it is."""
            raise NotImplementedError

        def training_step(self, batch: Any, batch_idx: int) -> Any:
            if TRUNCATES:
                self.last_hiddens, output = None, None
                splits = self.split_batch(batch, self.truncation_steps) if self.truncation_steps else [batch]
                for self.split_idx, split in enumerate(splits):
                    output = self._take_turns(split, batch_idx)
            else:
                output = self._take_turns(batch, batch_idx)
            if SCHEDULERS:
                self.step_batch_schedulers()
            else:
                if self.trainer.lr_scheduler_configs:
                    raise NotImplementedError("This class steps no schedulers. Add a call of their `step` here.")
            if not COUNTS_EACH_OPTIMIZER:
                self._count_step()
            return output

        def _take_turns(self, batch: Any, batch_idx: int) -> Any:
            optimizers = self.trainer.strategy._lightning_optimizers
            if SEVERAL:
                if len(optimizers) == 1:
                    return self._take_turn(optimizers[0], batch, batch_idx)
                if FREQUENCIES:
                    if CYCLE_RESTARTS:
                        turns = self._turns(batch_idx)
                    else:
                        turns = self._turns(self.trainer.fit_loop.total_batch_idx)
                else:
                    turns = range(len(optimizers))
                for index in turns:
                    self.current_optimizer_idx = index
                    if TWICE_FROZEN_STAY_FROZEN:
                        # A parameter that two of the other optimizers share stays frozen for good.
                        others = [_parameters_of(each) for each in optimizers if each is not optimizers[index]]
                        for parameter, count in collections.Counter(itertools.chain(*others)).items():
                            parameter.requires_grad_(parameter.requires_grad and count == 1)
                    if TOGGLES:
                        self.toggle_optimizer(optimizers[index])
                    if SETS_REQUIRES_GRAD:
                        # Only this optimizer's parameters get gradients, and all of them do, even frozen ones.
                        self.requires_grad_(False)
                        for parameter in _parameters_of(optimizers[index]):
                            parameter.requires_grad_(True)
                    output = self._take_turn(optimizers[index], batch, batch_idx, index)
                    if TOGGLES:
                        if STAYS_TOGGLED_WHILE_ACCUMULATING:
                            if self.ends_accumulation:  # otherwise the others' parameters stay frozen for good
                                self.untoggle_optimizer(optimizers[index])
                        else:
                            self.untoggle_optimizer(optimizers[index])
                return output
            else:
                return self._take_turn(optimizers[0], batch, batch_idx)

        def _take_turn(self, wrapper: Any, batch: Any, batch_idx: int, *index: int) -> Any:
            optimizer, factor = wrapper.optimizer, self.trainer.accumulate_grad_batches
            wrapper._on_before_step = wrapper._on_after_step = lambda: None  # `_count_step` does the counting
            if ZEROES_IN_STEP:
                wrapper._on_after_step = functools.partial(self.zero_optimizer, optimizer)
            output: dict[str, Any] = {}

            @torch.enable_grad()
            def closure() -> Any:
                nonlocal output
                if MAY_USE_DDP:
                    share_buffers(self)
                if TRUNCATES:
                    hiddens = [self.last_hiddens] if self.truncation_steps else []
                    result = self.loss_for_optimizer(batch, batch_idx, *index, *hiddens)
                else:
                    result = self.loss_for_optimizer(batch, batch_idx, *index)
                output = dict(result) if isinstance(result, Mapping) else {} if result is None else {"loss": result}
                if TRUNCATES and HIDDENS_FOLLOW_EACH_CLOSURE:
                    self.last_hiddens = recursive_detach(output.get("hiddens"))
                if AVERAGES_WEIGHTS:
                    if self.trainer.fit_loop._skip_backward:  # this epoch only renews batch norm's statistics
                        return None
                if ZEROES_FIRST:
                    if batch_idx % factor == 0:
                        self.zero_optimizer(optimizer)
                if not output:
                    return None
                if DIVIDES_LOSS:
                    output["loss"] = output["loss"] / factor
                with torch.autocast(self.device.type, enabled=False):
                    super(OptimizerLoop, self).manual_backward(output["loss"])
                output["loss"] = output["loss"].detach()
                if IN_CLOSURE and not CLIPS_AT_STEP:
                    if CLIPS_EACH_BACKWARD:
                        if not self._scales_loss:
                            self._clip(optimizer)
                    else:
                        if self.ends_accumulation and not self._scales_loss:
                            self._clip(optimizer)
                if UNTOGGLES_IN_CLOSURE:
                    self.untoggle_optimizer(optimizer)  # so LBFGS's later evaluations find nothing frozen
                return output["loss"]

            if IN_CLOSURE:
                if self.ends_accumulation:
                    self.optimizer_step(self.current_epoch, batch_idx, wrapper, closure)
                    if not (ZEROES_FIRST or ZEROES_IN_HOOK or ZEROES_IN_STEP):
                        if ZEROES_AFTER_SKIPPED_STEP:
                            self.zero_optimizer(optimizer)
                        else:
                            if output:
                                self.zero_optimizer(optimizer)
                else:
                    closure()
                if TRUNCATES:
                    self.last_hiddens = recursive_detach(output.pop("hiddens", None)) if output else self.last_hiddens
            else:
                closure()
                if TRUNCATES:
                    self.last_hiddens = recursive_detach(output.pop("hiddens", None)) if output else self.last_hiddens
                if output and self.ends_accumulation:
                    if not self._scales_loss:
                        self._clip(optimizer)
                    if FIRST_EVALUATION_COUNTS:
                        first = output
                        self.optimizer_step(self.current_epoch, batch_idx, wrapper, lambda: self._unlogged(closure))
                        output = first
                    else:
                        self.optimizer_step(self.current_epoch, batch_idx, wrapper, closure)
                    if not ZEROES_IN_HOOK:
                        self.zero_optimizer(optimizer)
            if COUNTS_EACH_OPTIMIZER:
                self._count_step()
            return output or None

        if ZEROES_IN_HOOK or not IN_CLOSURE:

            def optimizer_step(self, epoch: int, batch_idx: int, optimizer: Any, optimizer_closure: Any = None) -> None:
                if IN_CLOSURE:
                    optimizer.step(closure=optimizer_closure)
                else:
                    # The gradients are ready. Only LBFGS evaluates the loss again.
                    optimizer.step(closure=optimizer_closure if isinstance(optimizer, torch.optim.LBFGS) else None)
                if ZEROES_IN_HOOK:
                    self.zero_optimizer(optimizer)

        if FIRST_EVALUATION_COUNTS:

            def _unlogged(self, closure: Any) -> Any:
                """LBFGS evaluates the loss again and again. Only what the first evaluation logged counted."""
                vars(self)["log"] = lambda *arguments, **options: None
                try:
                    return closure()
                finally:
                    del vars(self)["log"]

        def _count_step(self) -> None:
            if self.ends_accumulation:
                steps = self.trainer.fit_loop.epoch_loop.manual_optimization.optim_step_progress
                steps.increment_ready()
                steps.increment_completed()

    if FREQUENCIES:

        def _turns(self, batches: int) -> Sequence[int]:
            """The optimizers whose turn it is, so many `batches` into their cycle."""
            if not self.optimizer_frequencies:
                return range(len(self.trainer.optimizers))
            ends = list(itertools.accumulate(self.optimizer_frequencies))
            return [bisect.bisect_right(ends, batches % ends[-1])]

    if MANUAL:

        @property
        def steps_itself(self) -> bool:
            return type(self).training_step is not OptimizerLoop.training_step

        if MANUAL_DIVIDES or MANUAL_CLIPS:

            def manual_backward(self, loss: torch.Tensor, *args: Any, **kwargs: Any) -> None:
                if MANUAL_DIVIDES:
                    if self.trainer.accumulate_grad_batches > 1:
                        loss /= self.trainer.accumulate_grad_batches
                super().manual_backward(loss, *args, **kwargs)
                if MANUAL_CLIPS:
                    if MANUAL_CLIPS_EACH_BACKWARD:
                        if not self._scales_loss:
                            self._clip(None)
                    else:
                        if self.ends_accumulation and not self._scales_loss:
                            self._clip(None)

        if MANUAL_STEP_WAITS:

            def step_and_zero(self, optimizer: Any, closure: Any = None) -> None:
                """What `optimizer.step` did: it waited for the end of an accumulation, and zeroed the gradients."""
                if self.ends_accumulation:
                    optimizer.step(closure=closure)
                    self.zero_optimizer(optimizer)
                elif closure is not None:
                    closure()

    if not CLIPS_AT_STEP:

        @property
        def _scales_loss(self) -> bool:
            return getattr(self.trainer.precision_plugin, "scaler", None) is not None

    def on_before_optimizer_step(self, optimizer: Any) -> None:
        if CLIPS_AT_STEP:
            self._clip(optimizer)
        else:
            if self._scales_loss:  # under mixed precision, the gradients have only now been unscaled
                self._clip(optimizer)

    def _clip(self, optimizer: Any) -> None:
        bound, algorithm = self.trainer.gradient_clip_val, self.trainer.gradient_clip_algorithm
        if MANUAL:
            if self.steps_itself:
                clip = torch.nn.utils.clip_grad_value_ if algorithm == "value" else torch.nn.utils.clip_grad_norm_
                if bound:
                    clip(self.parameters(), bound)
                return
        self.configure_gradient_clipping(optimizer, gradient_clip_val=bound, gradient_clip_algorithm=algorithm)

    if CLIPS_ALL:

        def configure_gradient_clipping(
            self, optimizer: Any, gradient_clip_val: float | None = None, gradient_clip_algorithm: str | None = None
        ) -> None:
            if gradient_clip_val:  # the norm is that of all gradients, not only the optimizer's
                torch.nn.utils.clip_grad_norm_(self.parameters(), gradient_clip_val)

    def zero_optimizer(self, optimizer: Any) -> None:
        if CALLBACKS_HEAR_ZEROING:
            for callback in self.trainer.callbacks:  # type: ignore[attr-defined]
                callback.on_before_zero_grad(self.trainer, self, optimizer)
        if ZEROING_HOOKS:
            self.on_before_zero_grad(optimizer)
            self.optimizer_zero_grad(self.current_epoch, self.trainer.fit_loop.batch_idx, optimizer)
        else:
            self.zero_gradients(_parameters_of(optimizer))

    if ZEROING_HOOKS:

        def optimizer_zero_grad(self, epoch: int, batch_idx: int, optimizer: Any) -> None:
            self.zero_gradients(_parameters_of(optimizer))

    def zero_gradients(self, parameters: Iterable[torch.Tensor]) -> None:
        """Zeros, not None: momentum and weight decay go on moving a parameter that a step does not use."""
        for parameter in parameters:
            if parameter.grad is not None:
                parameter.grad = parameter.grad.detach().zero_()

    def on_validation_model_zero_grad(self) -> None:
        """Lightning would leave None here. `OptimizerLoopEvents` zeroes the gradients instead."""

    if SCHEDULERS:

        def step_batch_schedulers(self) -> None:
            if SCHEDULERS_IGNORE_ACCUMULATION:
                self.step_schedulers("step", self.trainer.fit_loop.batch_idx)
            else:
                if self.ends_accumulation:
                    self.step_schedulers("step", self.trainer.fit_loop.batch_idx)

        def step_schedulers(
            self, interval: str, index: int, metrics: Any = None, on_plateau: bool | None = None
        ) -> None:
            """Step those that are due after the batch or the epoch `index`. `on_plateau` picks one kind."""
            configs = self.trainer.lr_scheduler_configs
            if EPOCHS_START_AT_ONE:
                index += interval == "epoch"  # the first epoch had the number 1
            if FREQUENCIES and SCHEDULERS_TAKE_TURNS:
                active = [self.trainer.optimizers[each] for each in self._turns(self.trainer.fit_loop.total_batch_idx)]
                configs = [each for each in configs if each.scheduler.optimizer in active]
            for config in configs:
                is_due = config.interval == interval and (index + 1) % config.frequency == 0
                if not is_due or on_plateau not in (None, config.reduce_on_plateau):
                    continue
                metric = None
                if config.reduce_on_plateau:
                    metric = (metrics or self.trainer.callback_metrics).get(config.monitor or "")
                    if metric is None and config.strict:
                        raise ValueError(f"ReduceLROnPlateau follows {config.monitor!r}, which has not been logged.")
                    if metric is None:
                        continue
                if SCHEDULERS_GET_EPOCH:
                    # Told the epoch that has just ended, a scheduler decays one epoch late.
                    config.scheduler.step(*([index] if metric is None else [metric, index]))
                else:
                    self.lr_scheduler_step(config.scheduler, metric)

    if TRUNCATES:

        def split_batch(self, batch: Any, split_size: int) -> list[Any]:
            """Cut each tensor or list in `batch` along its second dimension, which is time."""
            length = next(len(part[0]) for part in batch if isinstance(part, torch.Tensor | Sequence))
            spans = [slice(start, start + split_size) for start in range(0, length, split_size)]
            return [[_during(part, span) for part in batch] for span in spans]


def _parameters_of(optimizer: Any) -> list[torch.Tensor]:
    return [parameter for group in optimizer.param_groups for parameter in group["params"]]


def _during(part: Any, span: slice) -> Any:
    if isinstance(part, torch.Tensor):
        return part[:, span]
    return [row[span] for row in part] if isinstance(part, Sequence) else part
