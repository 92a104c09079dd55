"""What the parts of one fit or test share."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Generic

from typing_extensions import TypeVar

from compat.core.closure import Profiler
from compat.core.epoch_end import EpochMetrics
from compat.core.values import is_metric_object
from compat.diagnostics import add_to_summary
from compat.errors import MisconfigurationException
from compat.loop.data.transfer import BatchTransfer
from compat.loop.hooks.dispatch import Hooks, defines, drop_extra_args
from compat.loop.hooks.names import Hook
from compat.loop.metrics.batch_log import BatchLog
from compat.loop.metrics.live_log import LiveLog
from compat.loop.metrics.result_log import ResultLog
from compat.loop.metrics.self_log import SelfLog
from compat.loop.outputs.predictions import Predictions
from compat.loop.state import LoopState, Runtime

if TYPE_CHECKING:
    from compat.loop.optimization.automatic import Optimization
    from compat.loop.optimization.manual import ManualOptimization

_Trainer = TypeVar("_Trainer", bound=LoopState, default=LoopState, covariant=True)


class RunContext(Generic[_Trainer]):
    def __init__(self, trainer: _Trainer, module: Any, runtime: Runtime, profiler: Profiler | None = None) -> None:
        self.trainer = trainer
        self.module = module
        self.release = release = trainer._release
        self.runtime = runtime
        self.profiler = profiler
        self.counters = trainer._counters
        self.metrics = trainer._metric_store
        kind = ResultLog if not release.logs_by_hook else LiveLog if release.self_log_counts == "live" else BatchLog
        self.self_log: SelfLog = kind(trainer)
        self.hooks = Hooks(trainer, module, self.self_log, profiler)
        self.transfer = BatchTransfer(trainer, module, runtime)
        runtime.scatters_batches = self.transfer.is_left_to_wrapper
        if runtime.device.type == "cuda":
            self.self_log.gpu = runtime.device
        self.outer: RunContext | None = None  # the run whose hook or tuner has started this one
        self.has_moved_module = False  # to the run's device, and not yet back
        self.file_being_restored: Any = None  # from when its weights are loaded until its progress is
        self.optimization: Optimization | None = None
        self.predictions = Predictions()
        self.kept_predictions: list[list[Any]] = []  # those of `predict`, by loader and batch
        self.returns_predictions = False
        self.returned_epoch_metrics = EpochMetrics()  # what `training_epoch_end` returned, until logged values join it
        self.validations = 0  # so far in this fit, without the sanity check
        self.manual: ManualOptimization | None = None
        self.steps_schedulers = trainer.automatic_optimization or release.steps_manual_schedulers
        # Set only where some of the user's code is written for Lightning 2.
        self.is_mixed = False
        self.new_hooks: Mapping[int, set[str]] = {}  # by the id of their owner
        self.around_step: Callable[[str, Callable[..., Any]], Callable[..., Any]] | None = None

    @property
    def has_validation_step(self) -> bool:
        return defines(self.module, "validation_step")

    @property
    def validates(self) -> bool:
        trainer = self.trainer
        ignores_limit = self.release.least_evaluation_batches > 0 or self.release.evaluates_without_batches
        return (trainer.limit_val_batches > 0 or ignores_limit or trainer.fast_dev_run) and self.has_validation_step

    def follow_optimization_mode(self) -> bool:
        """Follow a change of the module's `automatic_optimization`, if the release did. Returns whether it changed."""
        is_automatic = bool(self.module.automatic_optimization)
        if is_automatic == bool(self.trainer.automatic_optimization) or not self.release.follows_optimization_mode:
            return False
        if self.trainer.world_size > 1 or self.runtime.replicas > 1 or self.is_mixed:
            raise MisconfigurationException(
                "`automatic_optimization` can change during a fit only on one device, and with no part that is "
                "written for Lightning 2. Give each mode a fit of its own."
            )
        self.trainer.automatic_optimization = is_automatic
        self.steps_schedulers = is_automatic or self.release.steps_manual_schedulers
        if self.release.step_counts == "optimizer_steps":
            self.counters.optimization_mode_changed()
            add_to_summary("quirk", "Manual and automatic optimization each had a global_step of its own.")
        return True

    def bind_step(self, name: Hook) -> Callable[..., Any]:
        step = self.runtime.bind_step(self.module, name, self.hooks.module_override(name) or getattr(self.module, name))
        if self.release.transfer_hooks == "each_step":
            step = self.transfer.ahead_of(step)
        elif self.release.transfer_hooks == "never" and not (self.is_mixed and self.transfer.has_new_hooks):
            step = self.transfer.to_gpu_ahead_of(step, training=name == "training_step")
        if self.around_step is not None:
            step = self.around_step(name, step)
        return step if self.runtime.replicas == 1 else self.self_log.averaging(step)

    def row_is_due(self, may_be_forced: bool = True) -> bool:
        """Whether the current batch's metrics go to the logger: it ends an interval, or a stop forces a row."""
        trainer, counters, counts = self.trainer, self.counters, self.release.rows_count
        is_forced = trainer.should_stop or (trainer.fast_dev_run == 1 and self.release.fast_dev_run_logs_each_batch)
        if may_be_forced and is_forced:
            return True
        if counts == "steps_done":
            return (counters.accumulated_steps + 1) % trainer.row_log_interval == 0
        return (counters.batch_idx + (counts == "batches_done")) % trainer.row_log_interval == 0

    def take_epoch_logs(self) -> EpochMetrics:
        """What `self.log` was given outside any step."""
        pending = self.self_log.take()
        if pending is None:
            return EpochMetrics()
        outcome = EpochMetrics.of(pending, self.self_log.style, None)
        for value in pending.values():
            if is_metric_object(value):
                value.reset()
        return outcome

    def publish(self, outcome: EpochMetrics) -> None:
        if outcome.log:
            self.trainer.log_metrics(outcome.log, {})
        self.metrics.show(outcome)

    def call_epoch_end(self, name: Hook, outputs: Any) -> Any:
        """Give `outputs` to the module's method `name`."""
        outer, self.self_log.hook = self.self_log.hook, name
        hook: Any = self.hooks.module_override(name)
        answer = drop_extra_args(hook, 1)(outputs)
        self.self_log.hook = outer
        self.self_log.end_hook()
        return answer

    def announce(self, hook: Hook, *arguments: Any) -> None:
        """Call a hook that lies outside the batches."""
        self.hooks[hook](*arguments)
        self.publish_hook_logs()

    def publish_hook_logs(self) -> None:
        self.self_log.end_hook()
        if self.self_log.pending is not None:
            logs = self.take_epoch_logs()
            if not self.trainer.running_sanity_check:
                self.publish(logs)
