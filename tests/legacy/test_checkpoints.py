"""The Trainer's own saving, and old files that resume where they stopped."""

from argparse import Namespace
from pathlib import Path

import pytest
import torch
from legacy.support import BATCHES, Scored, before, files, fitted, keeping, ones, quiet_trainer, steps_in, steps_kept
from torch import nn

import compat
from compat.errors import MisconfigurationException
from compat.legacy.callbacks.early_stopping.v0 import EarlyStopping

pytestmark = pytest.mark.usefixtures("pl")

SAMPLES = sorted((Path(__file__).parents[1] / "conformance" / "files").glob("*.ckpt"))


def test_a_failed_save_leaves_the_file_of_that_name():
    module = fitted()
    module.trainer.save_checkpoint("latest.ckpt")
    module.on_save_checkpoint = lambda checkpoint: checkpoint.update(unsavable=(n for n in ()))
    with pytest.raises(TypeError, match="pickle"):
        module.trainer.save_checkpoint("latest.ckpt")
    assert (files(), steps_in("latest.ckpt")) == (["latest.ckpt"], BATCHES)


@pytest.mark.parametrize("release", ["0.9.0"])
def test_weights_alone_load_but_do_not_resume():
    saver = keeping(save_weights_only=True)
    fitted(Scored(), checkpoint_callback=saver)
    assert steps_kept() == [BATCHES]
    with pytest.raises(KeyError, match="load_from_checkpoint"):
        fitted(resume_from_checkpoint=saver.best_model_path)


@pytest.mark.parametrize("release", ["0.9.0", "1.0.8"])
def test_a_checkpoint_past_the_last_epoch_is_pointed_out(release):
    fitted(max_epochs=2).trainer.save_checkpoint("two.ckpt")
    with pytest.warns(UserWarning, match="nothing is left to train"):
        assert not fitted(max_epochs=2, resume_from_checkpoint="two.ckpt").seen
    if release == "1.0.8":
        with pytest.raises(MisconfigurationException, match="past max_epochs=1"):
            fitted(resume_from_checkpoint="two.ckpt")


def test_where_the_trainer_says_that_checkpoints_are(release):
    trainer = fitted(Scored(), checkpoint_callback=True).trainer
    expected = Path("checkpoints" if release in before("0.9.0") else ".").resolve()
    assert Path(trainer.weights_save_path) == Path(trainer.ckpt_path) == expected


class Sampled(Scored):
    """The module that wrote the samples, as far as resuming can tell."""

    def __init__(self, hparams=None):
        super().__init__()
        del self.weight
        self.hparams, self.net = hparams or Namespace(), nn.Linear(4, 1)

    def forward(self, x):
        return self.net(x.expand(-1, 4))

    def configure_optimizers(self):
        optimizer = torch.optim.Adam(self.parameters(), lr=1.0)
        return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, step_size=1, gamma=0.5)]

    def train_dataloader(self):
        return ones(1)

    def on_epoch_start(self):
        trainer, optimizer = self.trainer, self.trainer.optimizers[0]
        adam_steps = int(optimizer.state[self.net.bias]["step"])
        self.seen["starts"].append((trainer.current_epoch, trainer.global_step, adam_steps, self.net.bias.item()))


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
def test_each_sample_loads_and_resumes(sample):
    bias = compat.load_checkpoint(sample)["state_dict"]["net.bias"].float().item()
    loaded = Sampled.load_from_checkpoint(sample)
    assert loaded.net.bias.item() == bias
    assert (getattr(loaded.hparams, "__dict__", None) or loaded.hparams)["rate"] == 0.05

    module, stopper = Sampled(), EarlyStopping("val_loss", patience=9)
    quiet_trainer(max_epochs=3, resume_from_checkpoint=sample, early_stop_callback=stopper).fit(module)
    # Each was saved in epoch 1, after 6 steps. 0.6.0 saved its counters as they stood, and so trained that epoch again.
    assert module.seen["starts"][0] == ((1, 5, 6, bias) if sample.name.startswith("0.6") else (2, 6, 6, bias))
    assert stopper.patience == 3


@pytest.mark.parametrize("release", ["1.3.8"])
def test_a_fit_after_tuning_that_never_validated_still_saves_its_weights(pl, tmp_path):
    class Model(pl.LightningModule):
        def __init__(self):
            super().__init__()
            self.weight = torch.nn.Parameter(torch.tensor(1.0))

        def training_step(self, batch, batch_idx):
            return self.weight**2

        validation_step = training_step

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), lr=0.1)

    model = Model()
    trainer = pl.Trainer(default_root_dir=tmp_path, max_epochs=1, check_val_every_n_epoch=9, logger=False)
    trainer.tuner.lr_find(model, ones(), ones(), num_training=2)
    trainer.fit(model, ones(), ones())
    assert Model.load_from_checkpoint(trainer.checkpoint_callback.best_model_path).weight == model.weight != 1
