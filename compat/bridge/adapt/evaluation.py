"""The stock Trainer's hooks for validation, test and prediction."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

from lightning.pytorch.trainer.states import TrainerFn

from compat.bridge.adapt.base import AdaptedBase
from compat.bridge.new_parts.trainer_view import as_tensors
from compat.loop.context import RunContext
from compat.loop.evaluation import Evaluation
from compat.loop.hooks.dispatch import drop_extra_args
from compat.loop.hooks.names import Mode
from compat.loop.stages import StageWalk, perform

_COUNTS = {"validation": "num_val_batches", "test": "num_test_batches"}


class StockEvaluation(Evaluation):
    """Our own evaluation, for which the stock Trainer fetches the batches."""

    def __init__(self, run: RunContext, mode: Mode, is_sanity: bool, at_close: Callable[[], None] | None) -> None:
        super().__init__(run, mode, [] if is_sanity else None, at_close=at_close)
        own_stages = [stage for stage in self._stages() if stage not in ("loaders", "reload")]
        self.stages = StageWalk(own_stages, partial(perform, self))
        self.loader_idx: int | None = None
        self.evaluate: Callable[..., Any] | None = None
        self.logging = ExitStack()
        self.logging.callback(setattr, run.self_log, "scope", run.self_log.scope)
        run.self_log.scope = "epoch"
        if is_sanity:
            self.logging.enter_context(run.self_log.checking_sanity())
        self.logging.enter_context(run.self_log.evaluating())

    def _batches(self) -> None:
        """Only close the loader, since the stock Trainer has already run its batches."""
        if self.evaluate is not None:
            self.outputs.end_loader()
        self._run.self_log.scope = "epoch"


class EvaluationHooks(AdaptedBase):
    def _enter(self, mode: Mode) -> None:
        stock, at_close = self.trainer, None
        if stock.state.fn != TrainerFn.FITTING:
            self._stages.until("test")
        elif not stock.sanity_checking:
            at_close = self._epoch.begin_validation()
        self._old._device, self._old._dtype = self._device, self._dtype
        self._evaluation = StockEvaluation(self._run, mode, stock.sanity_checking, at_close)
        self._evaluation.stages.through("eval_mode")

    def _start(self) -> None:
        self._evaluation.stages.through("on_{}_start")

    def _start_epoch(self) -> None:
        self._evaluation.stages.until("batches")
        self._state.hand_over({})

    def _step(self, mode: Mode, batch: Any, batch_idx: int, dataloader_idx: int) -> Any:
        stock, evaluation = self.trainer, self._evaluation
        if evaluation.evaluate is None or dataloader_idx != evaluation.loader_idx:
            if evaluation.evaluate is not None:
                evaluation.outputs.end_loader()
            counts = stock.num_sanity_val_batches if stock.sanity_checking else getattr(stock, _COUNTS[mode])
            evaluation.loader_idx = dataloader_idx
            evaluation.evaluate = evaluation.step_on(dataloader_idx, len(counts) if isinstance(counts, list) else 1)
        return evaluation.evaluate(batch, batch_idx)

    def _end_epoch(self) -> None:
        evaluation, state, stock = self._evaluation, self._state, self.trainer
        state.holds_rows = stock.state.fn != TrainerFn.FITTING
        evaluation.stages.through("epoch_end", "publish", "on_{}_epoch_end", "on_epoch_end", "close_epoch")
        evaluation.stages.out_of_turn("log_epoch_values")  # the stock Trainer's monitors are next
        if state.holds_rows:  # `validate` and `test` return what is logged the stock way
            returned = evaluation.outputs.returned
            reported = {name: value for each in returned for name, value in as_tensors(each).items()}
            self.log_dict({name: value for name, value in reported.items() if value.numel() == 1})
        state.holds_rows = False
        state.hand_over({})

    def _end(self) -> None:
        self._evaluation.stages.through("on_{}_end")
        self._state.hand_over({})

    def _return_to_training(self) -> None:
        """The stock Trainer restores each layer's mode. The old ones called `train`, which unfroze batch norm too."""
        self._evaluation.stages.finish()
        if self.trainer.sanity_checking and self._release.sanity_fills_callback_metrics:
            metrics = self._evaluation.outputs.last_callback_metrics()
            self._state._metric_store.callback = (
                self._state._metric_store.callback if metrics is None else dict(metrics)
            )
        self._evaluation.logging.close()
        if self._epoch is not None:
            self._epoch.finish_batch()

    def on_validation_model_zero_grad(self) -> None:
        """The release's own stage does that, even while gradients are being accumulated."""

    def on_validation_model_eval(self) -> None:
        self._enter("validation")

    def validation_step(self, batch: Any, batch_idx: int, dataloader_idx: int = 0) -> Any:
        return self._step("validation", batch, batch_idx, dataloader_idx)

    def on_test_model_eval(self) -> None:
        self._enter("test")

    def test_step(self, batch: Any, batch_idx: int, dataloader_idx: int = 0) -> Any:
        return self._step("test", batch, batch_idx, dataloader_idx)

    on_validation_start = on_test_start = _start
    on_validation_epoch_start = on_test_epoch_start = _start_epoch
    on_validation_epoch_end = on_test_epoch_end = _end_epoch
    on_validation_end = on_test_end = _end
    on_validation_model_train = on_test_model_train = _return_to_training

    def on_predict_model_eval(self) -> None:
        self._stages.until("test")
        (self._run.hooks.module_override("on_predict_model_eval") or self._old.eval)()

    def on_predict_start(self) -> None:
        self._announce("on_predict_start", "on_predict_epoch_start")

    def predict_step(self, batch: Any, batch_idx: int, dataloader_idx: int = 0) -> Any:
        hooks, transfer = self._run.hooks, self._run.transfer
        step = transfer.ahead_of(drop_extra_args(hooks.module_override("predict") or self._old.predict_step, 3))
        hooks["on_predict_batch_start"](batch, batch_idx, dataloader_idx)
        output = step(batch, batch_idx, dataloader_idx)
        hooks["on_predict_batch_end"](output, batch, batch_idx, dataloader_idx)
        return output

    def on_predict_epoch_end(self) -> None:
        kept = self.trainer.predict_loop.predictions
        self._run.announce("on_predict_epoch_end", kept if len(self.trainer.num_predict_batches) > 1 else [kept])

    def on_predict_end(self) -> None:
        self._announce("on_predict_end")
