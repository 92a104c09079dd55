"""A Trainer built from a configuration: Hydra wraps every list and dict that it passes in OmegaConf's."""

import os

import pytest
import torch
from omegaconf import OmegaConf
from torch.utils.data import DataLoader

from compat.errors import MisconfigurationException


def wrapped(value):
    return OmegaConf.create(value, flags={"allow_objects": True})


def fit(pl, trainer, **methods):
    class Model(pl.LightningModule):
        def __init__(self):
            super().__init__()
            self.net = torch.nn.Linear(1, 1)

        def training_step(self, batch, batch_idx):
            return {"loss": self.net(batch).mean()}

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), lr=0.1)

    trainer.fit(type("Custom", (Model,), methods)(), DataLoader(torch.ones(4, 1)))


@pytest.mark.parametrize("release", ["1.0.8", "1.2.10", "1.6.5"])
@pytest.mark.parametrize("collect", [wrapped, lambda callbacks: dict(enumerate(callbacks)).values()])
def test_callbacks_in_any_collection_run(use_release, release, collect):
    pl, started = use_release(release), []

    class Notes(pl.Callback):
        def on_train_start(self, trainer, module):
            started.append(self)

    given = [Notes(), Notes()]
    fit(pl, pl.Trainer(callbacks=collect(given), max_epochs=1, logger=False))
    assert started == given


def test_a_modules_callbacks_may_be_wrapped_too(use_release):
    pl = use_release("1.6.5")
    callbacks = wrapped([pl.callbacks.ModelCheckpoint("chosen", "mine")])
    fit(pl, pl.Trainer(max_epochs=1, logger=False), configure_callbacks=lambda _: callbacks)
    assert os.listdir("chosen") == ["mine.ckpt"]


def test_other_wrapped_arguments_have_their_effect(use_release):
    pl = use_release("1.5.10")
    settings = {"plugins": [pl.plugins.DDPPlugin()], "accumulate_grad_batches": {0: 2}, "max_time": {"hours": 1}}
    trainer = pl.Trainer(**wrapped(settings), num_processes=2)
    assert trainer.training_type_plugin is settings["plugins"][0]
    assert trainer.accumulate_grad_batches == 2
    assert [each.time_remaining() for each in trainer.callbacks if isinstance(each, pl.callbacks.Timer)] == [3600]


@pytest.mark.parametrize("mistake", [lambda kind: [kind], lambda kind: [[kind()]], lambda kind: {"timer": kind()}])
def test_what_is_no_callback_is_refused(use_release, mistake):
    pl = use_release("1.6.5")
    with pytest.raises(MisconfigurationException, match="is not a callback"):
        pl.Trainer(callbacks=mistake(pl.callbacks.Timer))
