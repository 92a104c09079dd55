"""`compat.adapt`: an old module under the stock Trainer, on the same batch step as our own loop."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from lightning.pytorch import Callback, LightningModule
from lightning.pytorch.trainer.states import TrainerFn
from torch import Tensor

from compat.bridge.mixed import mix_in
from compat.bridge.newcomers import Newcomers
from compat.bridge.stock_state import StockOptimization, StockRuntime, StockState
from compat.bridge.view import as_tensors
from compat.errors import MisconfigurationException, refusal
from compat.loop import data, optimizers, rows
from compat.loop.batch import TrainingBatch
from compat.loop.epoch import outputs_for
from compat.loop.evaluation import Evaluation
from compat.loop.hooks import defines, taking_prefix
from compat.loop.run import Run
from compat.loop.uncalled import report_uncalled_hooks
from compat.releases import RECORDS, Release, activate, active_release, find_release, installed_release
from compat.rules import definition_of

_SHARED = ("_parameters", "_buffers", "_non_persistent_buffers_set", "_modules")
_PER_RUN = ("_run", "_state", "_batch", "_outputs", "_evaluation", "_page")
_COUNTS = {"validation": "num_val_batches", "test": "num_test_batches"}


def adapt(module: Any, release: str | None = None, *, truncated_bptt_steps: int | None = None) -> LightningModule:
    """A module that `lightning.pytorch.Trainer` trains. It shares the parameters and `state_dict` keys of `module`.

    `release` says how to read its outputs and hooks; by default the installed one, or else any style.
    `truncated_bptt_steps` was the old Trainer's argument. An attribute of that name on `module` does as well.
    """
    if not hasattr(module, "_holds_default_hooks") or not isinstance(module, LightningModule):
        raise refusal(TypeError(f"compat.adapt takes an instance of the old LightningModule, not {module!r:.60}."))
    if not module.automatic_optimization:
        raise MisconfigurationException(
            "This module optimizes manually, which compat.adapt does not serve. Train it with the old Trainer, "
            "or derive it from lightning.pytorch.LightningModule."
        )
    record = find_release(release) if release is not None else installed_release() or _any_style()
    return Adapted(module, record, truncated_bptt_steps or getattr(module, "truncated_bptt_steps", None) or None)


def _any_style() -> Release:
    default = active_release()
    older = {
        name: each
        for record in RECORDS.values()
        if not record.keeps_journal  # the later hooks are the stock Trainer's to call
        for name, each in record.module_hooks.items()
    }
    hooks = {**older, **default.module_hooks}
    return replace(default, module_hooks=hooks, plain_outputs_use_self_log=False, plateau_monitor="val_loss")


class _Batches:
    """A list of batches, which the stock Trainer would take for a list of loaders."""

    def __init__(self, batches: Sequence[Any]) -> None:
        self._batches = batches

    def __len__(self) -> int:
        return len(self._batches)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._batches)


class _Leaving(Callback):
    def on_exception(self, trainer: Any, pl_module: Any, exception: BaseException) -> None:
        if isinstance(pl_module, Adapted):
            pl_module._leave()


def _forwarded(*hooks: str) -> Any:
    def call(self: Adapted) -> None:
        self._announce(*hooks)

    return call


class Adapted(LightningModule):
    _run: Any = None
    _state: Any = None
    _batch: Any = None
    _outputs: Any = None
    _evaluation: Any = None

    def __init__(self, module: Any, release: Release, truncated_bptt_steps: int | None) -> None:
        super().__init__()
        vars(self).update({name: vars(module)[name] for name in _SHARED}, _old=module, training=module.training)
        self._release, self._truncated_bptt_steps = release, truncated_bptt_steps
        self._held: dict[str, Any] = {}
        self._entries: dict[int, dict[str, Any]] = {}
        self._device, self._dtype, self._log_hyperparams = module._device, module._dtype, bool(self.hparams)
        self.example_input_array = module.example_input_array
        self.automatic_optimization = False
        for split, step in (("train", "training"), ("val", "validation"), ("test", "test")):
            # The stock Trainer takes None for a hook that is not there.
            if not defines(module, f"{step}_step"):
                vars(self)[f"{step}_step"] = None
            if not (defines(module, f"{split}_dataloader") or (split == "train" and defines(module, "tng_dataloader"))):
                vars(self)[f"{split}_dataloader"] = None

    # Being the module

    def __getattr__(self, name: str) -> Any:
        try:
            return super().__getattr__(name)
        except AttributeError:
            is_old_hook = hasattr(type(vars(self).get("_old")), name) and name.endswith(("_end", "_start"))
            if "_old" not in vars(self) or is_old_hook or name.startswith("__"):  # the stock Trainer looks for those
                raise
            return getattr(self._old, name)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name not in _PER_RUN}

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self._old(*args, **kwargs)

    def train(self, mode: bool = True) -> Adapted:
        self.training = mode
        self._old.train(mode)
        return self

    def state_dict(self, *args: Any, **kwargs: Any) -> Any:
        return self._old.state_dict(*args, **kwargs)

    def load_state_dict(self, *args: Any, **kwargs: Any) -> Any:
        return self._old.load_state_dict(*args, **kwargs)

    @property
    def hparams(self) -> Any:
        hparams = getattr(self._old, "hparams", None) or {}
        return vars(hparams) if isinstance(hparams, Namespace) else hparams

    @property
    def hparams_initial(self) -> Any:
        return self.hparams

    # Joining the stock Trainer

    def configure_callbacks(self) -> list[Any]:
        """Just after this it refuses clipping and accumulation under manual optimization. Our step does both."""
        trainer = self.trainer
        self._held = {name: getattr(trainer, name) for name in ("gradient_clip_val", "accumulate_grad_batches")}
        trainer.gradient_clip_val, trainer.accumulate_grad_batches = None, 1
        return [_Leaving()]

    def prepare_data(self) -> None:
        self._old.prepare_data()

    def _join(self) -> None:
        vars(self.trainer).update(self._held)
        self._held = {}
        if self._run is None:
            self._installed = installed_release()
            activate(self._release)
            state: Any = StockState(self.trainer, self._release, self._truncated_bptt_steps)
            runtime: Any = StockRuntime(self.device)
            self._state = state
            self._run = state._active_run = Run(state, self._old, self._release, runtime, state.board, None)
            mix_in(self._run, Newcomers(state), is_plain_module=False)
            self._old._trainer = state

    def _announce(self, *hooks: str) -> None:
        self._old._device, self._old._dtype, self._old.training = self._device, self._dtype, self.training
        if self._release.module_counters_are_copies:
            vars(self._old).update(current_epoch=self.current_epoch, global_step=self._state.global_step)
        for hook in hooks:
            self._run.announce(hook)
        self._state.hand_over({})

    def setup(self, stage: str) -> None:
        self._run = None
        self._join()
        self._run.announce("setup", "test" if stage == TrainerFn.TESTING else "fit")

    def teardown(self, stage: str) -> None:
        self._run.announce("teardown", "test" if stage == TrainerFn.TESTING else "fit")
        self._announce()
        self._leave()

    def _leave(self) -> None:
        if self._run is not None:
            self._state._active_run = self._run = self._batch = self._outputs = self._evaluation = None
            activate(self._installed)

    def train_dataloader(self) -> Any:
        loader = data.request(self._run, "train")
        return _Batches(loader) if isinstance(loader, (list, tuple)) else loader

    def val_dataloader(self) -> Any:
        return data.request(self._run, "val")

    def test_dataloader(self) -> Any:
        return data.request(self._run, "test")

    def transfer_batch_to_device(self, batch: Any, device: Any, dataloader_idx: int) -> Any:
        is_left = device.type == "cpu" or self._release.transfer_hooks != "never"  # to the step's own hooks
        return batch if is_left else self._old.transfer_batch_to_device(batch, device)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self._old.on_save_checkpoint(checkpoint)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self._old.on_load_checkpoint(checkpoint)

    on_fit_start = _forwarded("on_fit_start", "on_pretrain_routine_start", "on_pretrain_routine_end")
    on_fit_end = _forwarded("on_fit_end")

    def on_train_end(self) -> None:
        self._announce("on_train_end")
        report_uncalled_hooks(self._run)

    # Training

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

    # Evaluation

    def _start_evaluation(self, mode: Any) -> None:
        self._evaluation = Evaluation(self._run, mode, [] if self.trainer.sanity_checking else None)
        self._page = ExitStack()
        if self._run.journal is not None:
            self._page.enter_context(self._run.journal.evaluating())
        self._loader_idx: int | None = None
        self._evaluate: Callable[..., Any] | None = None
        self._announce(f"on_{mode}_epoch_start")

    def _evaluation_step(self, mode: str, batch: Any, batch_idx: int, dataloader_idx: int) -> Any:
        stock = self.trainer
        if dataloader_idx != self._loader_idx:
            counts = stock.num_sanity_val_batches if stock.sanity_checking else getattr(stock, _COUNTS[mode])
            self._loader_idx = dataloader_idx
            self._evaluate = self._evaluation.step_on(dataloader_idx, len(counts) if isinstance(counts, list) else 1)
        assert self._evaluate is not None
        return self._evaluate(batch, batch_idx)

    def _finish_evaluation(self, mode: str) -> None:
        outputs, state = self._evaluation.outputs, self._state
        self._run.self_log.scope = "epoch"
        state.holds_rows = self.trainer.state.fn != TrainerFn.FITTING
        self._evaluation.conclude()
        outputs.tell_callbacks_early()
        if not self.trainer.sanity_checking:
            outputs.publish()
        has_journal = self._run.journal is not None
        if has_journal:  # whose row waits for this hook
            self._announce(f"on_{mode}_epoch_end")
            outputs.log_journal()
        if state.holds_rows:  # `validate` and `test` return what is logged the stock way
            reported = {name: value for each in outputs.returned for name, value in as_tensors(each).items()}
            self.log_dict({name: value for name, value in reported.items() if value.numel() == 1})
        state.holds_rows = False
        self._announce(*(() if has_journal else (f"on_{mode}_epoch_end",)))
        self._page.close()
        if self.trainer.sanity_checking and self._release.clears_metrics:
            state.board.clear()

    def on_validation_epoch_start(self) -> None:
        self._start_evaluation("validation")

    def validation_step(self, batch: Any, batch_idx: int, dataloader_idx: int = 0) -> Any:
        return self._evaluation_step("validation", batch, batch_idx, dataloader_idx)

    def on_validation_epoch_end(self) -> None:
        self._finish_evaluation("validation")

    def on_validation_model_eval(self) -> None:
        self.training = False
        (self._run.hooks.own("on_validation_model_eval") or self._old.eval)()

    def on_test_model_eval(self) -> None:
        self.training = False
        (self._run.hooks.own("on_test_model_eval") or self._old.eval)()

    def _back_to_training(self, mode: str) -> None:
        """The stock Trainer restores each layer's mode. The old ones called `train`, which unfroze batch norm too."""
        self.training = True
        (self._run.hooks.own(f"on_{mode}_model_train") or self._old.train)()

    def on_validation_model_train(self) -> None:
        self._back_to_training("validation")

    def on_test_model_train(self) -> None:
        self._back_to_training("test")

    def on_validation_model_zero_grad(self) -> None:
        self.zero_grad(set_to_none=False)

    def on_test_epoch_start(self) -> None:
        self._start_evaluation("test")

    def test_step(self, batch: Any, batch_idx: int, dataloader_idx: int = 0) -> Any:
        return self._evaluation_step("test", batch, batch_idx, dataloader_idx)

    def on_test_epoch_end(self) -> None:
        self._finish_evaluation("test")

    def predict_step(self, batch: Any, batch_idx: int, dataloader_idx: int = 0) -> Any:
        step = taking_prefix(self._old.predict_step, 3)
        return self._run.transfer.ahead_of(step)(batch, batch_idx, dataloader_idx)

    on_validation_start = _forwarded("on_pre_performance_check", "on_validation_start")
    on_validation_end = _forwarded("on_post_performance_check", "on_validation_end")
    on_test_start = _forwarded("on_pre_performance_check", "on_test_start")
    on_test_end = _forwarded("on_post_performance_check", "on_test_end")
