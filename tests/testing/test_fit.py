"""`compat.testing.fit`, and the assertion that every hook was called."""

import os
import pickle

import lightning.pytorch as modern
import pytest
import torch
from torch.utils.data import DataLoader

from compat.testing import assert_all_hooks_called, fit, watching_hooks
from compat.testing.curves import watching_logger

LOADER = DataLoader(torch.ones(3))


def model_class(pl):
    class Model(pl.LightningModule):
        def __init__(self):
            super().__init__()
            self.weight = torch.nn.Parameter(torch.ones(1))

        def training_step(self, batch, batch_idx):
            loss = (self.weight * batch).sum()
            return {"loss": loss, "log": {"seen": loss}, "prog": {"seen": loss}}

        def configure_optimizers(self):
            return [torch.optim.SGD(self.parameters(), lr=0.25)]

    return Model


@pytest.mark.filterwarnings("error:The Trainer of .* ignores")
@pytest.mark.parametrize("release", ["0.4.2", "0.5.3.2", "0.7.1", "0.7.6", "0.8.5", "0.9.0", "1.0.8"])
def test_curves_calls_and_weights_whatever_the_release_calls_its_arguments(use_release, release):
    result = fit(model_class(use_release(release))(), LOADER, early_stop_callback=None)
    assert result.values("seen") == [1, 0.75, 0.5]
    assert result.weights == {"weight": 0.25}
    assert result.hook_calls == ["Model.configure_optimizers", *["Model.training_step"] * 3]
    result.assert_all_hooks_called()
    assert os.listdir() == []


def test_the_users_arguments_win_in_any_spelling(use_release):
    result = fit(model_class(use_release("0.10.0"))(), LOADER, max_steps=4, log_every_n_steps=2)
    assert result.curves["seen"] == [(1, 0.75), (3, 0.25)]
    with pytest.raises(KeyError, match="The logged metrics are: seen"):
        result.values("sen")


def test_the_users_loggers_get_their_rows_too(use_release):
    pl = use_release("0.9.0")
    loggers = [pl.loggers.CSVLogger("first"), pl.loggers.CSVLogger("second")]
    assert fit(model_class(pl)(), LOADER, logger=loggers).values("seen") == [1, 0.75, 0.5]
    assert [len(logger.experiment.metrics) for logger in loggers] == [3, 3]


def test_the_copy_of_a_logger_that_a_spawned_rank_gets_adds_to_the_curves(use_release):
    logger = use_release("0.9.0").loggers.CSVLogger("logs")
    with watching_logger(logger, ".") as curves:
        pickle.loads(pickle.dumps(logger)).log_metrics({"loss": 0.5, "name": "text"}, 3)
    assert curves == {"loss": [(3, 0.5)]}


def test_fit_needs_a_release_and_a_logger(use_release):
    with pytest.raises(RuntimeError, match="compat_release"):
        fit(None)
    with pytest.raises(ValueError, match="Leave `logger` out"):
        fit(model_class(use_release("0.9.0"))(), LOADER, logger=False)


@pytest.mark.filterwarnings("ignore:Nothing called")
def test_a_misspelt_hook_and_one_that_the_release_lacks_are_named_with_their_lines(use_release):
    pl = use_release("0.7.6")

    class Model(model_class(pl)):
        def on_epoch_ends(self): ...
        def on_epoch_end(self): ...
        def helper(self): ...

    class Timer(pl.Callback):
        def on_train_start(self, trainer, pl_module): ...
        def on_pretrain_routine_end(self, trainer, pl_module): ...

    before = dict(vars(Model))
    result = fit(Model(), LOADER, callbacks=[Timer()])
    assert vars(Model) == before
    assert list(result.hook_calls.uncalled) == ["Model.on_epoch_ends", "Timer.on_pretrain_routine_end"]
    line = Model.on_epoch_ends.__code__.co_firstlineno
    with pytest.raises(AssertionError, match=rf"Model.on_epoch_ends \(.*test_fit.py:{line}\)"):
        result.assert_all_hooks_called("on_pretrain_routine_end")
    result.assert_all_hooks_called("on_pretrain_routine_end", "Model.on_epoch_ends")


@pytest.mark.parametrize("release", ["0.4.9", "0.6.0", "0.10.0"])
def test_testing_reaches_its_hooks_under_whichever_name_the_release_calls(use_release, release):
    pl = use_release(release)

    class Model(model_class(pl)):
        def test_dataloader(self):
            return LOADER

        def test_step(self, batch, batch_idx):
            return {}

        def test_end(self, outputs):
            return {}

        test_epoch_end = test_end
        test_dataloader = getattr(pl, "data_loader", lambda method: method)(test_dataloader)

    assert "Model.test_step" in fit(Model(), LOADER).hook_calls.uncalled
    fit(Model(), LOADER, test=True).assert_all_hooks_called()


def test_the_replicas_of_dp_are_heard(use_release):
    model = model_class(use_release("0.9.0", accelerator="cpu"))()
    result = fit(model, DataLoader(torch.ones(2), batch_size=2), gpus=2, distributed_backend="dp")
    assert result.hook_calls.count("Model.training_step") == 2


@pytest.mark.filterwarnings("ignore")
def test_a_hook_that_the_stock_trainer_ignores_in_silence_is_caught():
    class Ported(model_class(modern)):
        def on_epoch_end(self): ...

    trainer = modern.Trainer(max_epochs=1, barebones=True, accelerator="cpu")
    with watching_hooks(model := Ported()) as calls:
        trainer.fit(model, LOADER)
    with pytest.raises(AssertionError, match=r"Ported\.on_epoch_end"):
        assert_all_hooks_called(calls)
    assert_all_hooks_called(calls, ignore="on_epoch_end")
