"""Files that the real 1.x releases wrote: two epochs of three batches, with Adam and StepLR."""

import pytest
import torch
from checkpoint_files.support import SAMPLES
from checkpoint_files.upgrading import Ported, Shared, adam_and_halving, stock_fit, upgrade
from conformance import probe
from lightning.pytorch import callbacks as modern

import compat

each_writer = pytest.mark.parametrize("writer", ["1.1.8", "1.4.9", "1.5.10", "1.7.7", "1.9.5"])


def uninterrupted():
    module = Ported()
    stock_fit(module, checkpoint=None)
    return module


@each_writer
def test_it_opens_without_trust(writer):
    checkpoint = compat.load_checkpoint(SAMPLES / f"fit-{writer}.ckpt")
    assert checkpoint["hyper_parameters"]["stage"] == "train"
    assert checkpoint["hyper_parameters"]["anneal"](1 / 3) == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("writer", "reader"),
    [
        ("1.4.9", "1.4.9"),
        ("1.4.9", "1.7.7"),
        ("1.5.10", "1.5.10"),
        ("1.7.7", "1.5.10"),
        ("1.7.7", "1.9.5"),
        ("1.9.5", "1.9.5"),
    ],
)
def test_a_release_resumes_from_it_as_if_never_interrupted(use_release, writer, reader):
    expected = uninterrupted().net.weight
    pl = use_release(reader)

    class Old(Shared, pl.LightningModule):
        def training_step(self, batch, batch_idx):
            return self.loss(batch)

        def validation_step(self, batch, batch_idx):
            self.log("val_loss", 0.8)

    module, stopper = Old(), pl.callbacks.EarlyStopping("val_loss")
    module.build(adam_and_halving)
    trainer = pl.Trainer(
        max_epochs=4, logger=False, callbacks=[stopper], resume_from_checkpoint=SAMPLES / f"fit-{writer}.ckpt"
    )
    trainer.fit(module, probe.loader(), probe.loader(rows=4))
    assert (trainer.global_step, stopper.wait_count, float(stopper.best_score)) == (12, 3, 0.5)
    torch.testing.assert_close(module.net.weight, expected)


@each_writer
def test_lightning_2_resumes_from_its_upgrade(writer, capsys):
    upgrade(SAMPLES / f"fit-{writer}.ckpt", "--step-schedulers")
    assert (
        "left out, since loading them would run code: hyper_parameters.anneal (_cosine_share)."
        in capsys.readouterr().err
    )
    module, stopper = Ported(), modern.EarlyStopping("val_loss", patience=9)
    stock_fit(module, callbacks=[stopper])
    assert [start[:2] for start in module.epoch_starts] == [[2, 6], [3, 9]]
    saved_ahead_of_stopper = writer == "1.1.8"  # it kept callbacks in the order given
    assert (stopper.wait_count + saved_ahead_of_stopper, float(stopper.best_score)) == (3, 0.5)
    torch.testing.assert_close(module.net.weight, uninterrupted().net.weight)


@pytest.mark.parametrize("writer", ["1.5.10", "1.7.7"])
def test_the_upgrade_names_a_checkpoint_callback_as_lightning_2_does(writer):
    assert modern.ModelCheckpoint(monitor="val_loss").state_key in upgrade(SAMPLES / f"fit-{writer}.ckpt")["callbacks"]


def test_lightning_2_resumes_from_the_upgrade_of_our_own_file(use_release):
    pl = use_release("1.6.5")

    class Old(Shared, pl.LightningModule):
        def training_step(self, batch, batch_idx):
            return self.loss(batch)

    old, saver = Old(), pl.callbacks.ModelCheckpoint("saved")
    old.build(adam_and_halving)
    pl.Trainer(max_epochs=2, logger=False, callbacks=[saver]).fit(old, probe.loader())
    upgrade(saver.best_model_path)
    stock_fit(module := Ported())
    assert [start[:2] for start in module.epoch_starts] == [[2, 6], [3, 9]]
    torch.testing.assert_close(module.net.weight, uninterrupted().net.weight)
