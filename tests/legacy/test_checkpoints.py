"""No failure and no neighbour's file is ever the cost of saving, and old files resume where they stopped."""

import os
from argparse import Namespace
from pathlib import Path

import pytest
import torch
from legacy.support import BATCHES, Scored, Slope, before, files, fitted, ones, quiet_trainer, since
from torch import nn

import compat
from compat.errors import MisconfigurationException
from compat.legacy.callbacks.checkpoint.v0 import ModelCheckpoint
from compat.legacy.callbacks.early_stopping.v0 import EarlyStopping

pytestmark = pytest.mark.usefixtures("pl")

SAMPLES = sorted((Path(__file__).parents[1] / "conformance" / "files").glob("*.ckpt"))


def keeping(count=1, kind=ModelCheckpoint, **options):
    os.makedirs("kept", exist_ok=True)
    return kind("kept", "val_loss", save_top_k=count, save_best_only=True, **options)


def steps_in(path):
    return Slope.load_from_checkpoint(path).steps


def steps_kept():
    return sorted(steps_in(Path("kept", name)) for name in files("kept"))


def test_the_best_epoch_alone_is_kept():
    fitted(Scored(), max_epochs=3, checkpoint_callback=keeping())
    assert steps_kept() == [2 * BATCHES]


@pytest.mark.parametrize("release", since("0.6.0"))
def test_the_best_two_and_the_last():
    saver = keeping(2, save_last=True)
    module = Scored()
    module.scores = (3.0, 1.0, 2.0, 4.0)
    fitted(module, max_epochs=4, checkpoint_callback=saver)
    assert steps_kept() == [2 * BATCHES, 3 * BATCHES, 4 * BATCHES]
    assert (steps_in(saver.best_model_path), saver.best_model_score, saver.kth_value) == (2 * BATCHES, 1, 2)


def test_a_file_is_deleted_only_once_its_successor_is_whole():
    on_disk = []

    class Watching(ModelCheckpoint):
        def _del_model(self, filepath):
            on_disk.append(steps_kept())
            super()._del_model(filepath)

    fitted(Scored(), max_epochs=3, checkpoint_callback=keeping(kind=Watching))
    assert on_disk == [[BATCHES, 2 * BATCHES]]


@pytest.mark.parametrize("failure", [OSError("No space left on device"), SystemExit(1)], ids=["full", "killed"])
def test_a_save_that_fails_halfway_leaves_the_earlier_best(monkeypatch, failure):
    def fail(checkpoint, file):
        file.write(b"half of a checkpoint")
        raise failure

    class Unlucky(Scored):
        def on_epoch_end(self):
            if self.current_epoch == 0 and files("kept"):
                monkeypatch.setattr(torch, "save", fail)

    saver = keeping()
    with pytest.raises(type(failure)):
        fitted(Unlucky(), max_epochs=3, checkpoint_callback=saver)
    assert steps_kept() == [BATCHES]
    assert (steps_in(saver.best_model_path), saver.best_model_score) == (BATCHES, 3)


def test_a_failed_save_leaves_the_file_of_that_name():
    module = fitted()
    module.trainer.save_checkpoint("latest.ckpt")
    module.on_save_checkpoint = lambda checkpoint: checkpoint.update(unsavable=(n for n in ()))
    with pytest.raises(TypeError, match="pickle"):
        module.trainer.save_checkpoint("latest.ckpt")
    assert (files(), steps_in("latest.ckpt")) == (["latest.ckpt"], BATCHES)


def test_no_foreign_file_is_touched(release):
    saver = keeping()
    foreign = ["notes.txt", "other.ckpt", "inner/epoch=0.ckpt", "epoch=0.ckpt", "epoch=1.ckpt"]
    Path("kept/inner").mkdir()
    for name in foreign:
        Path("kept", name).write_text(name)
    fitted(Scored(), max_epochs=3, checkpoint_callback=saver)
    assert [Path("kept", name).read_text() for name in foreign] == foreign
    assert set(files("kept")) - set(foreign) == {Path(saver.best_model_path).name}


@pytest.mark.parametrize("release", since("0.7.1"))
def test_a_resumed_fit_keeps_the_file_that_it_came_from():
    first = keeping()
    fitted(Scored(), checkpoint_callback=first)
    fitted(Scored(), max_epochs=3, checkpoint_callback=keeping(), resume_from_checkpoint=first.best_model_path)
    assert steps_kept() == [BATCHES, 2 * BATCHES]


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


@pytest.mark.parametrize("release", ["1.0.8"])
def test_of_several_callbacks_the_first_listed_chooses_what_is_tested():
    listed, given = ModelCheckpoint(dirpath="highest", monitor="val_loss", mode="max"), keeping()
    module = fitted(Scored(), max_epochs=3, callbacks=[listed], checkpoint_callback=given)
    module.trainer.test()
    assert module.steps == BATCHES


@pytest.mark.parametrize("release", ["0.10.0", "1.0.8"])
def test_a_subclass_may_reshape_the_name():
    class Plain(ModelCheckpoint):
        @classmethod
        def _format_checkpoint_name(cls, filename, epoch, metrics, prefix=""):
            return super()._format_checkpoint_name(filename, epoch, metrics, prefix).replace("=", "_")

    fitted(Scored(), checkpoint_callback=keeping(kind=Plain, prefix="net"))
    assert files("kept") == ["net-epoch_0.ckpt"]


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
