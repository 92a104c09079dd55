"""What `OptimizerLoop` has to do outside a training step. `emit/loop_switches.py` sets the switches."""

# ruff: noqa: SIM102 (each switch has an `if` of its own)

from collections.abc import Mapping
from typing import Any

import lightning.pytorch as pl
from lightning.pytorch.utilities.types import LRSchedulerConfig
from torch.optim.lr_scheduler import ReduceLROnPlateau

from .buffers import share_buffers
from .schedulers import epoch_steps_schedulers

MANUAL = SCHEDULERS = FREQUENCIES = ACCUMULATION_SCHEDULE = FOLLOWS_VAL_LOSS = FOLLOWS_SANITY_CHECK = False
SCHEDULERS_STEP_IN_BATCH = SAVES_STEPPED_SCHEDULERS = EPOCHS_MAY_SKIP_SCHEDULERS = False
STEPS_MANUAL_SCHEDULERS = MANUAL_BATCH_ZEROES_FIRST = MANUAL_BATCH_ZEROES_ALL = PLATEAU_MAY_BE_DECLARED = False
LISTED_NEED_VALIDATION = COUNTS_EACH_OPTIMIZER = MAY_USE_DDP = False


class OptimizerLoopEvents(pl.Callback):
    """What `OptimizerLoop` has to do outside a training step. That class adds this callback to each fit."""

    def __init__(self, trainer: pl.Trainer) -> None:
        # Lightning refuses accumulation and clipping under manual optimization, and checks that ahead of `setup`.
        if MANUAL:
            self._settings = trainer.accumulate_grad_batches, trainer.gradient_clip_val
            trainer.accumulate_grad_batches, trainer.gradient_clip_val = 1, None
        else:
            trainer.lightning_module.automatic_optimization = True
        if SCHEDULERS:
            self._schedulers: list[LRSchedulerConfig] = []
            self._ended_epoch: int | None = None  # an epoch whose schedulers have still to step
            if FOLLOWS_SANITY_CHECK:
                self._earlier_metrics: dict[str, Any] = {}
            if SAVES_STEPPED_SCHEDULERS:
                self._saved_epoch: int | None = None
        if LISTED_NEED_VALIDATION:
            self._are_in_dicts = False
        if MANUAL and not COUNTS_EACH_OPTIMIZER:
            self._steps_before_batch = 0

    def setup(self, trainer: pl.Trainer, pl_module: Any, stage: str) -> None:
        if MANUAL:
            trainer.accumulate_grad_batches, trainer.gradient_clip_val = self._settings
        else:
            pl_module.automatic_optimization = False
        if ACCUMULATION_SCHEDULE:
            for each in trainer.callbacks:  # type: ignore[attr-defined]
                if isinstance(each, pl.callbacks.GradientAccumulationScheduler):
                    vars(each)["on_train_start"] = super().on_train_start  # its own only refuses manual optimization
        if SCHEDULERS or FREQUENCIES:
            configure = pl_module.configure_optimizers

            def configure_optimizers() -> list[Any]:
                del pl_module.configure_optimizers
                return self._read(configure(), pl_module)

            # Under manual optimization, Lightning would drop the frequencies and the schedulers' monitors.
            pl_module.configure_optimizers = configure_optimizers

    def teardown(self, trainer: pl.Trainer, pl_module: Any, stage: str) -> None:
        vars(trainer)["callbacks"] = [each for each in vars(trainer)["callbacks"] if each is not self]

    def on_validation_start(self, trainer: pl.Trainer, pl_module: Any) -> None:
        pl_module.zero_gradients(pl_module.parameters())  # even those that are half accumulated
        if MAY_USE_DDP:
            if MANUAL:
                if not pl_module.steps_itself:
                    share_buffers(pl_module)
            else:
                share_buffers(pl_module)

    if SCHEDULERS or FREQUENCIES:

        def _read(self, configured: Any, module: Any) -> list[Any]:
            """The optimizers in what `configure_optimizers` returned."""
            is_list = isinstance(configured, list | tuple)
            items = list(configured) if is_list else [configured]
            if len(items) == 2 and isinstance(items[0], list | tuple):
                if SCHEDULERS:
                    self._add_schedulers(items[1] if isinstance(items[1], list | tuple) else [items[1]])
                return list(items[0])
            if not isinstance(items[0], Mapping):
                return configured
            if FREQUENCIES:
                module.optimizer_frequencies = [
                    each["frequency"] for each in items if each.get("frequency") is not None
                ]
            if SCHEDULERS:
                for each in items:
                    self._add_schedulers([each.get("lr_scheduler")], each.get("monitor"))
            if LISTED_NEED_VALIDATION:
                self._are_in_dicts = is_list
            return [each["optimizer"] for each in items]

    if SCHEDULERS:

        def _add_schedulers(self, schedulers: Any, monitor: str | None = None) -> None:
            if FOLLOWS_VAL_LOSS:
                monitor = "val_loss"
            for given in filter(None, schedulers):
                entry = {"monitor": monitor, **(given if isinstance(given, Mapping) else {"scheduler": given})}
                is_plateau = isinstance(entry["scheduler"], ReduceLROnPlateau)
                if PLATEAU_MAY_BE_DECLARED:
                    entry.setdefault("reduce_on_plateau", is_plateau)
                else:
                    entry["reduce_on_plateau"] = is_plateau
                known = {key: value for key, value in entry.items() if key in LRSchedulerConfig.__annotations__}
                self._schedulers.append(LRSchedulerConfig(**known))

        def on_fit_start(self, trainer: pl.Trainer, pl_module: Any) -> None:
            trainer.strategy.lr_scheduler_configs = self._schedulers

        def on_train_epoch_start(self, trainer: pl.Trainer, pl_module: Any) -> None:
            self._step_epoch_schedulers(trainer, pl_module)

        def on_train_end(self, trainer: pl.Trainer, pl_module: Any) -> None:
            self._step_epoch_schedulers(trainer, pl_module)

        def _step_epoch_schedulers(self, trainer: pl.Trainer, module: Any) -> None:
            """They follow the epoch's validation and all of its hooks."""
            epoch, self._ended_epoch = self._ended_epoch, None
            if epoch is not None:
                if SCHEDULERS_STEP_IN_BATCH:
                    module.step_schedulers("epoch", epoch, on_plateau=True)
                if FOLLOWS_SANITY_CHECK and not SCHEDULERS_STEP_IN_BATCH:
                    module.step_schedulers("epoch", epoch, {**self._earlier_metrics, **trainer.callback_metrics})
                if not (FOLLOWS_SANITY_CHECK or SCHEDULERS_STEP_IN_BATCH):
                    module.step_schedulers("epoch", epoch)

        if FOLLOWS_SANITY_CHECK:

            def on_sanity_check_end(self, trainer: pl.Trainer, pl_module: Any) -> None:
                self._earlier_metrics = dict(trainer.callback_metrics)  # a plateau follows these until a validation

        if SAVES_STEPPED_SCHEDULERS:

            def on_save_checkpoint(self, trainer: pl.Trainer, pl_module: Any, checkpoint: dict[str, Any]) -> None:
                checkpoint["epoch_of_due_schedulers"] = self._ended_epoch

            def on_load_checkpoint(self, trainer: pl.Trainer, pl_module: Any, checkpoint: dict[str, Any]) -> None:
                self._saved_epoch = checkpoint.get("epoch_of_due_schedulers")

            def on_train_start(self, trainer: pl.Trainer, pl_module: Any) -> None:
                if self._saved_epoch is not None:  # the old checkpoints held schedulers that had stepped
                    pl_module.step_schedulers("epoch", self._saved_epoch, on_plateau=False)

    if MANUAL and not COUNTS_EACH_OPTIMIZER:

        def on_train_batch_start(self, trainer: pl.Trainer, pl_module: Any, batch: Any, batch_idx: int) -> None:
            self._steps_before_batch = trainer.global_step

    if SCHEDULERS or (MANUAL and not COUNTS_EACH_OPTIMIZER):

        def on_train_batch_end(self, trainer: pl.Trainer, pl_module: Any, outputs: Any, *batch: Any) -> None:
            if MANUAL:
                if pl_module.steps_itself:
                    if not COUNTS_EACH_OPTIMIZER:
                        # However often the optimizers have stepped, `global_step` rises once for each accumulation.
                        steps = trainer.fit_loop.epoch_loop.manual_optimization.optim_step_progress.total
                        steps.ready = steps.completed = self._steps_before_batch + pl_module.ends_accumulation
                    if MANUAL_BATCH_ZEROES_FIRST:
                        if pl_module.ends_accumulation and outputs:
                            pl_module.zero_optimizer(trainer.optimizers[0])
                    if MANUAL_BATCH_ZEROES_ALL:
                        for optimizer in trainer.optimizers if pl_module.ends_accumulation else ():
                            pl_module.zero_optimizer(optimizer)
                    if SCHEDULERS:
                        if STEPS_MANUAL_SCHEDULERS:
                            pl_module.step_batch_schedulers()
                        else:
                            return
            if SCHEDULERS:
                is_due = trainer.is_last_batch or trainer.fit_loop.batch_idx + 1 == trainer.num_training_batches
                if LISTED_NEED_VALIDATION:
                    is_due = is_due and epoch_steps_schedulers(trainer, self._are_in_dicts)
                if EPOCHS_MAY_SKIP_SCHEDULERS and not LISTED_NEED_VALIDATION:
                    is_due = is_due and epoch_steps_schedulers(trainer)
                if is_due:
                    self._ended_epoch = trainer.current_epoch
                    if SCHEDULERS_STEP_IN_BATCH:
                        pl_module.step_schedulers("epoch", trainer.current_epoch, on_plateau=False)
