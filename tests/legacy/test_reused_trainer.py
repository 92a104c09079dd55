"""A Trainer's later call uses what it is given, and warns where its release went on with what it had."""

import warnings

import pytest
import torch
from legacy.support import BATCHES, Scored, Slope, ones, quiet_trainer


def warned_of(call):
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        call()
    said = " ".join(str(each.message) for each in heard)
    return {word for word in ("training", "validation") if f"other {word} data" in said}


def data_module(pl, batches):
    class Data(pl.LightningDataModule):
        def train_dataloader(self):
            return ones(batches)

        val_dataloader = train_dataloader

    return Data()


# The last column is what the real release took from the first fit.
@pytest.mark.parametrize(
    ("release", "given_as", "arguments", "kept"),
    [
        ("1.1.2", "loaders", {"reload_dataloaders_every_epoch": True}, set()),
        ("1.2.10", "loaders", {}, set()),
        ("1.2.10", "loaders", {"num_sanity_val_steps": 0}, {"validation"}),
        ("1.2.10", "loaders", {"reload_dataloaders_every_epoch": True}, {"training"}),
        ("1.3.8", "loaders", {}, {"training", "validation"}),
        ("1.3.8", "datamodule", {}, {"training", "validation"}),
        ("1.4.9", "loaders", {}, set()),
        ("1.4.9", "datamodule", {}, {"training", "validation"}),
        ("1.5.10", "datamodule", {}, set()),
    ],
)
def test_a_second_fit_with_other_data(pl, given_as, arguments, kept):
    def fit(batches):
        if given_as == "loaders":
            trainer.fit(module, ones(batches), ones(batches))
        else:
            trainer.fit(module, datamodule=data_module(pl, batches))

    trainer, module = quiet_trainer(**arguments), Scored()
    assert not warned_of(lambda: fit(2))
    trainer.max_epochs = 2
    assert warned_of(lambda: fit(3)) == kept
    assert (trainer.num_training_batches, trainer.num_val_batches) == (3, [3])


@pytest.mark.parametrize("release", ["1.3.8"])
def test_validation_with_other_data(pl):
    trainer, module, loader = quiet_trainer(), Scored(), ones(2)
    trainer.fit(module, loader, loader)
    assert not warned_of(lambda: trainer.validate(module))
    assert not warned_of(lambda: trainer.validate(module, loader))
    assert warned_of(lambda: trainer.validate(module, ones(3))) == {"validation"}
    assert trainer.num_val_batches == [3]


@pytest.mark.parametrize("release", ["1.3.8", "1.4.9"])
def test_a_fit_after_tuning_brings_nothing_new(pl):
    module, data = Scored(), data_module(pl, BATCHES)
    trainer = quiet_trainer()
    trainer.tuner.lr_find(module, datamodule=data, num_training=2 * BATCHES)
    assert not warned_of(lambda: trainer.fit(module, datamodule=data))


@pytest.mark.parametrize("release", ["1.1.8", "1.2.2"])
def test_a_fit_after_tuning_has_the_modules_own_rate(pl):
    trainer, module = quiet_trainer(), Slope()
    own_rate = module.configure_optimizers().param_groups[0]["lr"]
    trainer.tuner.lr_find(module, num_training=BATCHES)
    trainer.fit(module)
    assert trainer.optimizers[0].param_groups[0]["lr"] == own_rate


@pytest.mark.parametrize("release", ["1.1.8"])
def test_a_second_fit_trains_another_module(pl):
    trainer, other = quiet_trainer(), Slope()
    trainer.fit(Slope())
    with pytest.warns(UserWarning, match="left this module untrained"):
        trainer.fit(other)
    assert other.steps == BATCHES


# A digit is a fit with that many optimizers, and "t" is a test. The weights are those that the real release ended with.
@pytest.mark.parametrize(
    ("release", "calls", "weights"),
    [
        ("1.1.8", "22", [-6.125, -6.125]),
        ("1.1.8", "21", [-6.125, -2.5]),
        ("1.1.8", "211", [-10.03125, -2.5]),
        ("1.1.8", "212", [-10.03125, -9.125]),
        ("1.1.8", "t11", [-6.125, 0]),
        ("1.1.8", "21t2", [-10.03125, -6.125]),
        ("1.2.2", "2t1", [-6.125, -2.5]),
        ("1.2.2", "212", [-10.03125, -6.125]),
        ("1.2.10", "21", [-27.5, -2.5]),
        ("1.2.10", "212", [-277.5, -252.5]),
    ],
)
def test_which_optimizers_later_fits_step(pl, calls, weights):
    class Pair(pl.LightningModule):
        def __init__(self):
            super().__init__()
            self.first, self.second = (torch.nn.Parameter(torch.zeros(())) for _ in range(2))
            self.rate, self.count = 1, 1

        def training_step(self, batch, batch_idx, optimizer_idx=0):
            return self.first + self.second

        def test_step(self, batch, batch_idx):
            return None

        def configure_optimizers(self):
            trained = [self.first, self.second][: self.count]
            return [torch.optim.SGD([each], lr=self.rate, momentum=0.5) for each in trained]

    trainer, module = quiet_trainer(), Pair()
    for call in calls:
        if call == "t":
            trainer.test(module, ones(2), verbose=False)
        else:
            module.count = int(call)
            trainer.fit(module, ones(2))
            module.rate *= 10
    assert [module.first.item(), module.second.item()] == weights
