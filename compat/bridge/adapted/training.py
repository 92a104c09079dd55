"""The stock Trainer's training hooks, which drive our own batch step."""

from __future__ import annotations

from typing import Any

from torch import Tensor

from compat.bridge.adapted.stand_in import StandIn
from compat.bridge.stock_state import StockOptimization
from compat.loop import optimizers, rows
from compat.loop.batch import TrainingBatch
from compat.loop.epoch import outputs_for
from compat.rules import definition_of


class TrainingHooks(StandIn):
    def configure_optimizers(self) -> Any:
        self._announce()
        found, schedulers, self._state.optimizer_frequencies = optimizers.configure(self._old, self._release)
        entries = [optimizers.scheduler_entry(each, self._release) for each in schedulers]
        self._entries = {id(entry["scheduler"]): entry for entry in entries}
        return found, [{"scheduler": entry["scheduler"], "name": entry.get("name")} for entry in entries]

    def on_train_start(self) -> None:
        for config in self.trainer.lr_scheduler_configs:  # under manual optimization it forgets their intervals
            config.interval = self._entries.get(id(config.scheduler), {}).get("interval", config.interval)
        if self._release.starts_in_train_mode:
            self.train()
        self._read_optimizers()
        self._announce("on_train_start")

    def _read_optimizers(self) -> None:
        state, stock = self._state, self.trainer
        state.global_step = stock.global_step
        state.optimizers = list(stock.strategy._lightning_optimizers)
        state.lr_schedulers = [  # read afresh, since a callback may have replaced them
            self._entries.get(id(config.scheduler)) or optimizers.scheduler_entry(config.scheduler, self._release)
            for config in stock.lr_scheduler_configs
        ]

    def on_train_epoch_start(self) -> None:
        self._read_optimizers()
        if self._run.journal is not None:
            self._run.journal.start_epoch()
        self._announce("on_epoch_start", "on_train_epoch_start")
        self._outputs = outputs_for(self._run)
        self._batch = TrainingBatch(self._run, self._outputs)
        self._batch.optimization = StockOptimization(self._run, definition_of(self._old.training_step), self)

    def training_step(self, batch: Any, batch_idx: int) -> Any:
        state, stock, run = self._state, self.trainer, self._run
        if stock.fit_loop._skip_backward:  # weight averaging's last epoch, which only refreshes batch norm
            return self._batch.forward_only(batch, batch_idx)
        steps = stock.fit_loop.epoch_loop.manual_optimization.optim_step_progress.total
        state.batch_idx, state.total_batch_idx, state.global_step = (
            batch_idx,
            stock.fit_loop.total_batch_idx,
            steps.completed,
        )
        state._windows_done = stock.fit_loop.epoch_loop._batches_that_stepped
        if self._release.module_counters_are_copies:
            vars(self._old)["global_step"] = state.global_step
        self._is_abandoned = not self._batch.run(batch, batch_idx)
        # It would count each optimizer and each split, and so reach max_steps too soon.
        counts_windows = self._release.step_counts != "optimizer_steps"
        steps.ready = steps.completed = state.global_step + (self._batch.closes_window and counts_windows)
        if run.journal is not None:
            rows.log_batch(run, self._batch, is_forced=False)
        elif self._batch.row and stock._logger_connector.should_update_logs:
            state.log_metrics(self._batch.row, {})
        if self._batch.closes_window:
            optimizers.step_schedulers(run, "step", self._batch.row)
        state.hand_over(self._batch.row)
        loss = state.board.running_loss.last()
        return None if loss is None else {"loss": loss}

    def on_train_batch_start(self, batch: Any, batch_idx: int) -> int | None:
        """-1 from an old hook ends the epoch. It is seen inside the step, so the stock loop hears of it here."""
        return -1 if vars(self).pop("_is_abandoned", False) and batch_idx else None

    def backward(self, loss: Tensor, *args: Any, **kwargs: Any) -> None:
        self._batch.optimization.old_backward(loss)

    def on_before_optimizer_step(self, optimizer: Any) -> None:
        self._batch.optimization.clip_once_unscaled(optimizer)

    def on_train_epoch_end(self) -> None:
        self._run.self_log.scope = "epoch"
        self._state.windows_done += not self._release.counts_last_step_late
        if self._run.journal is not None:
            self._run.journal.end_batches()
        self._outputs.finish()
        self._announce("on_epoch_end")
        self._run.announce("on_train_epoch_end", self._outputs.for_listeners)
        if self._run.journal is not None:
            rows.log_training_epoch(self._run)
        self._state.hand_over({})
        optimizers.step_schedulers(self._run, "epoch", dict(self.trainer.callback_metrics))
