"""The stock Trainer's hooks for validation, test and prediction."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from lightning.pytorch.trainer.states import TrainerFn

from compat.bridge.adapted.stand_in import StandIn, forwarded
from compat.bridge.view import as_tensors
from compat.loop.evaluation import Evaluation
from compat.loop.hooks import taking_prefix

_COUNTS = {"validation": "num_val_batches", "test": "num_test_batches"}


class EvaluationHooks(StandIn):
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

    on_validation_start = forwarded("on_pre_performance_check", "on_validation_start")
    on_validation_end = forwarded("on_post_performance_check", "on_validation_end")
    on_test_start = forwarded("on_pre_performance_check", "on_test_start")
    on_test_end = forwarded("on_post_performance_check", "on_test_end")
