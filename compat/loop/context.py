"""What the parts of one fit or test share."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from compat.core.closure import Profiler
from compat.core.epoch_end import Outcome
from compat.core.values import is_metric_object
from compat.diagnostics import add_to_summary
from compat.errors import MisconfigurationException
from compat.loop.data.transfer import BatchTransfer
from compat.loop.hooks.dispatch import Hooks, defines, drop_extra_args
from compat.loop.metrics.journals import journal_for
from compat.loop.metrics.log_v0 import SelfLog
from compat.loop.metrics.store import Board
from compat.loop.optimization.manual import ManualOptimization
from compat.loop.outputs.predictions import Predictions
from compat.loop.state import Runtime, TrainerState
from compat.releases import Release

if TYPE_CHECKING:
    from compat.loop.optimization.automatic import Optimization


class RunContext:
    def __init__(
        self,
        trainer: TrainerState,
        module: Any,
        release: Release,
        runtime: Runtime,
        board: Board,
        profiler: Profiler | None,
    ) -> None:
        self.trainer = trainer
        self.module = module
        self.release = release
        self.runtime = runtime
        self.board = board
        self.profiler = profiler
        self.journal = journal_for(trainer, release, board)
        board.catch_up = None if self.journal is None else self.journal.catch_up
        self.self_log = self.journal or SelfLog(release)
        self.hooks = Hooks(trainer, module, release, profiler, self.self_log)
        self.transfer = BatchTransfer(trainer, module, runtime)
        runtime.moves_batches = release.transfer_hooks == "never"
        self.optimization: Optimization | None = None
        self.predictions = Predictions()
        self.epoch_outcome = Outcome()  # what `training_epoch_end` returned, until the journal's values join it
        self.validations = 0  # so far in this fit, without the sanity check
        self.manual: ManualOptimization | None = None
        self.steps_schedulers = trainer.automatic_optimization or release.steps_manual_schedulers
        # Set only where some of the user's code is written for Lightning 2.
        self.new_hooks: Mapping[int, set[str]] | None = None  # by the id of their owner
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
        """True if the module has changed its `automatic_optimization`, in a release that noticed."""
        is_automatic = bool(self.module.automatic_optimization)
        if is_automatic == bool(self.trainer.automatic_optimization) or not self.release.follows_optimization_mode:
            return False
        if self.trainer.world_size > 1 or self.runtime.replicas > 1 or self.new_hooks is not None:
            raise MisconfigurationException(
                "`automatic_optimization` can change during a fit only on one device, and with no part that is "
                "written for Lightning 2. Give each mode a fit of its own."
            )
        self.trainer.automatic_optimization = is_automatic
        self.steps_schedulers = is_automatic or self.release.steps_manual_schedulers
        if self.release.step_counts == "optimizer_steps":
            trainer = self.trainer
            trainer.global_step, trainer._steps_in_other_mode = trainer._steps_in_other_mode, trainer.global_step
            add_to_summary("quirk", "Manual and automatic optimization each had a global_step of its own.")
        return True

    def bind_step(self, name: str) -> Callable[..., Any]:
        step = self.runtime.bind_step(self.module, name, self.hooks.own(name) or getattr(self.module, name))
        if self.release.transfer_hooks == "each_step":
            step = self.transfer.ahead_of(step)
        if self.around_step is not None:
            step = self.around_step(name, step)
        return step if self.runtime.replicas == 1 else self.self_log.averaging(step)

    def row_is_due(self) -> bool:
        """Whether the current batch's metrics go to the logger."""
        trainer = self.trainer
        is_forced = trainer.should_stop or (trainer.fast_dev_run == 1 and self.release.fast_dev_run_logs_each_batch)
        return is_forced or self.ends_row_interval()

    def ends_row_interval(self) -> bool:
        trainer, counts = self.trainer, self.release.rows_count
        count = trainer.windows_done + 1 if counts == "steps_done" else trainer.batch_idx + (counts == "batches_done")
        return count % trainer.row_log_interval == 0

    def take_epoch_logs(self) -> Outcome:
        """What `self.log` was given outside any step."""
        pending = self.self_log.take()
        if pending is None:
            return Outcome()
        outcome = Outcome.of(pending, self.self_log.style, None)
        for value in pending.values():
            if is_metric_object(value):
                value.reset()
        return outcome

    def publish(self, outcome: Outcome) -> None:
        if outcome.log:
            self.trainer.log_metrics(outcome.log, {})
        self.board.show(outcome)

    def call_epoch_end(self, name: str, outputs: Any) -> Any:
        """Give `outputs` to the module's method `name`."""
        outer, self.self_log.hook = self.self_log.hook, name
        hook: Any = self.hooks.own(name)
        answer = drop_extra_args(hook, 1)(outputs)
        self.self_log.hook = outer
        if self.journal is not None:
            self.journal.end_hook()
        return answer

    def announce(self, hook: str, *arguments: Any) -> None:
        """Call a hook that lies outside the batches. The old releases lost what it logged; we do not."""
        getattr(self.hooks, hook)(*arguments)
        self.publish_hook_logs()

    def publish_hook_logs(self) -> None:
        if self.journal is not None:
            self.journal.end_hook()
        elif self.self_log.pending is not None:
            logs = self.take_epoch_logs()
            if not self.trainer.running_sanity_check:
                self.publish(logs)
