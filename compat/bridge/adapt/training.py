"""The stock Trainer's training hooks, which drive our own batch step."""

from __future__ import annotations

from typing import Any

from torch import Tensor

from compat.bridge.adapt.base import AdaptedBase
from compat.bridge.adapt.differences import announce_limits, watching_draws
from compat.bridge.adapt.epoch import StockEpoch
from compat.bridge.adapt.stock_state import require_automatic
from compat.loop.hooks.uncalled import report_uncalled_hooks
from compat.loop.optimization.optimizers import configure, scheduler_entry


class TrainingHooks(AdaptedBase):
    def configure_optimizers(self) -> Any:
        self._stages.through("optimizers")
        self._announce()
        require_automatic(self._old.automatic_optimization)  # which `setup` may have changed
        found, schedulers, self._state.optimizer_frequencies = configure(self._old, self._release)
        entries = [scheduler_entry(each, self._release) for each in schedulers]
        self._scheduler_entries = {id(entry["scheduler"]): entry for entry in entries}
        return found, [{"scheduler": entry["scheduler"], "name": entry.get("name")} for entry in entries]

    def on_train_start(self) -> None:
        stock = self.trainer
        for config in stock.lr_scheduler_configs:  # under manual optimization it forgets their intervals
            config.interval = self._scheduler_entries.get(id(config.scheduler), {}).get("interval", config.interval)
        self._read_optimizers()
        self._run.counters.move_to_step(stock.global_step, stock.fit_loop.epoch_loop._batches_that_stepped)
        self._epoch = StockEpoch(self._run, self)
        self._is_first_batch = self._keeps_numbers
        if self._keeps_numbers:
            announce_limits(self._release)
        self._stages.through("train")

    def on_train_end(self) -> None:
        self._announce("on_train_end")
        report_uncalled_hooks(self._run)

    def _read_optimizers(self) -> None:
        """Take over what a callback has replaced. What the old module has replaced stays."""
        state, stock = self._state, self.trainer
        wrappers = list(stock.strategy._lightning_optimizers)
        schedulers = [config.scheduler for config in stock.lr_scheduler_configs]
        if wrappers != state.stock_optimizers:
            state.stock_optimizers, state.optimizers = wrappers, list(wrappers)
            state._held_optimizers.start_fit(state.optimizers, self._release)
        if schedulers != state.stock_schedulers:
            state.stock_schedulers, known = schedulers, self._scheduler_entries
            state._schedulers = [known.get(id(each)) or scheduler_entry(each, self._release) for each in schedulers]

    def on_train_epoch_start(self) -> None:
        self._read_optimizers()
        self._epoch.open()

    def training_step(self, batch: Any, batch_idx: int) -> Any:
        if not self._epoch.is_open:  # a fit that resumes inside an epoch does not announce it
            self.on_train_epoch_start()
        if self.trainer.fit_loop._skip_backward:  # weight averaging's last epoch, which only refreshes batch norm
            return self._epoch.forward_only(batch, batch_idx)
        if vars(self).pop("_is_first_batch", False):
            with watching_draws(self._run, self.trainer.train_dataloader):
                self._epoch.train_batch(batch, batch_idx)
        else:
            self._epoch.train_batch(batch, batch_idx)
        loss = self._state._metric_store.running_loss.last()
        return None if loss is None else {"loss": loss}

    def backward(self, loss: Tensor, *args: Any, **kwargs: Any) -> None:
        self._epoch.optimization.old_backward(loss)

    def on_before_optimizer_step(self, optimizer: Any) -> None:
        self._epoch.optimization.clip_once_unscaled(optimizer)

    def on_train_batch_end(self, outputs: Any, batch: Any, batch_idx: int) -> None:
        if self._epoch.is_cut:
            raise StopIteration  # as the stock loop does for a -1 of its own, which no validation follows
        self._epoch.before_validation()

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """Schedulers that step after a validation do so now, since a fit that resumes from here would not."""
        stock = self.trainer
        if self._epoch is not None and stock.validating and "lr_schedulers" in checkpoint:
            self._epoch.finish_batch()
            checkpoint["optimizer_states"] = [stock.strategy.optimizer_state(each) for each in stock.optimizers]
            checkpoint["lr_schedulers"] = [each.scheduler.state_dict() for each in stock.lr_scheduler_configs]
        super().on_save_checkpoint(checkpoint)

    def on_train_epoch_end(self) -> None:
        if not self._epoch.is_open:  # the fit has resumed after the epoch's last batch
            self.on_train_epoch_start()
        self._epoch.close()
