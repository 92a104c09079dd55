"""Each argument that came with 1.1 to 1.9 does its job, in the first and the last release that had it."""

from pathlib import Path

import pytest
import torch
from legacy.test_argument_effects import having
from legacy.test_later_trainer import loader, module_of
from traced import TRACED

SHOWN_LATER = set()


def shows(name):
    SHOWN_LATER.add(name)
    return pytest.mark.parametrize("release", sorted({having(name, TRACED)[at] for at in (0, -1)}))


@pytest.fixture
def pl(use_release, release):
    return use_release(release)


def fitted(pl, module=None, loaders=None, **options):
    trainer = pl.Trainer(**{"max_epochs": 1, "logger": False} | options)
    trainer.fit(module or module_of(pl), loaders or (None if module else loader()))
    return trainer


@shows("enable_checkpointing")
def test_checkpointing_can_be_turned_off(pl):
    fitted(pl, enable_checkpointing=False)
    assert not list(Path().rglob("*.ckpt"))
    fitted(pl)
    assert list(Path().rglob("*.ckpt"))


@shows("enable_progress_bar")
def test_the_bar_can_be_turned_off(pl):
    assert [pl.Trainer(enable_progress_bar=on).progress_bar_callback is None for on in (True, False)] == [False, True]


@shows("enable_model_summary")
def test_the_summary_can_be_turned_off(pl):
    kinds = [{type(each).__name__ for each in pl.Trainer(enable_model_summary=on).callbacks} for on in (True, False)]
    assert kinds[0] - kinds[1] == {"ModelSummary"}


@shows("max_time")
def test_most_time(pl):
    assert fitted(pl, max_epochs=9, max_time={"seconds": 0}).global_step < 9


@shows("gradient_clip_algorithm")
def test_clipping_by_value(pl):
    module = module_of(pl, training_step=lambda self, *_: 5 * (self.net.weight + self.net.bias).sum())
    fitted(pl, module, loader(), gradient_clip_val=0.5, gradient_clip_algorithm="value")
    assert [float(each.grad) for each in module.parameters()] == [0.5, 0.5]


@shows("detect_anomaly")
def test_anomaly_detection(pl):
    module = module_of(pl, training_step=lambda self, batch, _: (0 * self(batch)).sqrt().sum())
    with pytest.raises(RuntimeError, match="nan"), pytest.warns(UserWarning, match="Error detected"):
        fitted(pl, module, loader(), detect_anomaly=True)


@shows("limit_predict_batches")
def test_prediction_limit(pl):
    assert len(pl.Trainer(limit_predict_batches=2, logger=False).predict(module_of(pl), loader())) == 2


@shows("multiple_trainloader_mode")
def test_several_training_loaders(pl):
    module = module_of(pl, training_step=lambda self, batch, _: self(batch["long"]).sum())
    loaders = {"long": loader(6), "short": loader(2)}
    modes = ("min_size", "max_size_cycle")
    assert [fitted(pl, module, loaders, multiple_trainloader_mode=mode).global_step for mode in modes] == [1, 3]


@shows("reload_dataloaders_every_n_epochs")
def test_reloading_period(pl):
    epochs = []
    module = module_of(pl, train_dataloader=lambda self: epochs.append(self.current_epoch) or loader())
    fitted(pl, module, max_epochs=5, reload_dataloaders_every_n_epochs=2)
    assert epochs == [0, 2, 4]


@shows("stochastic_weight_avg")
def test_weight_averaging(pl):
    def weight(averaged):
        torch.manual_seed(0)
        return fitted(pl, max_epochs=10, stochastic_weight_avg=averaged).lightning_module.net.weight.item()

    assert weight(True) != weight(False)
