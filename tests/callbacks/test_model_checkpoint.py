"""Which files a ModelCheckpoint keeps. No failure and no neighbour's file is ever the cost of saving."""

import os
import pickle
from datetime import timedelta
from pathlib import Path

import pytest
import torch
from callbacks.support import fit, model_of
from legacy.support import (
    BATCHES,
    Scored,
    files,
    fitted,
    keeping,
    since,
    steps_in,
    steps_kept,
)

from compat.errors import MisconfigurationException
from compat.legacy.callbacks.checkpoint.v0 import ModelCheckpoint


@pytest.mark.usefixtures("pl")
def test_the_best_epoch_alone_is_kept():
    fitted(Scored(), max_epochs=3, checkpoint_callback=keeping())
    assert steps_kept() == [2 * BATCHES]


@pytest.mark.usefixtures("pl")
@pytest.mark.parametrize("release", since("0.6.0"))
def test_the_best_two_and_the_last():
    saver = keeping(2, save_last=True)
    module = Scored()
    module.scores = (3.0, 1.0, 2.0, 4.0)
    fitted(module, max_epochs=4, checkpoint_callback=saver)
    assert steps_kept() == [2 * BATCHES, 3 * BATCHES, 4 * BATCHES]
    assert (steps_in(saver.best_model_path), saver.best_model_score, saver.kth_value) == (2 * BATCHES, 1, 2)


@pytest.mark.usefixtures("pl")
def test_a_file_is_deleted_only_once_its_successor_is_whole():
    on_disk = []

    class Watching(ModelCheckpoint):
        def _del_model(self, filepath):
            on_disk.append(steps_kept())
            super()._del_model(filepath)

    fitted(Scored(), max_epochs=3, checkpoint_callback=keeping(kind=Watching))
    assert on_disk == [[BATCHES, 2 * BATCHES]]


@pytest.mark.usefixtures("pl")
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


@pytest.mark.parametrize("monitor", [None, "score"])
def test_a_failed_save_keeps_the_earlier_file_and_its_rank(use_release, monitor):
    pl = use_release("1.7.7")
    model, saver = model_of(pl), pl.callbacks.ModelCheckpoint("saved", "{epoch}", monitor)

    def fail_later(checkpoint):
        if checkpoint["epoch"]:
            raise OSError("No space left on device")

    model.on_save_checkpoint = fail_later
    with pytest.raises(OSError, match="No space"):
        fit(pl, saver, model=model)
    assert os.listdir("saved") == [os.path.basename(saver.best_model_path)] == ["epoch=0.ckpt"]


@pytest.mark.usefixtures("pl")
def test_no_foreign_file_is_touched(release):
    saver = keeping()
    foreign = ["notes.txt", "other.ckpt", "inner/epoch=0.ckpt", "epoch=0.ckpt", "epoch=1.ckpt"]
    Path("kept/inner").mkdir()
    for name in foreign:
        Path("kept", name).write_text(name)
    fitted(Scored(), max_epochs=3, checkpoint_callback=saver)
    assert [Path("kept", name).read_text() for name in foreign] == foreign
    assert set(files("kept")) - set(foreign) == {Path(saver.best_model_path).name}


@pytest.mark.usefixtures("pl")
@pytest.mark.parametrize("release", since("0.7.1"))
def test_a_resumed_fit_keeps_the_file_that_it_came_from():
    first = keeping()
    fitted(Scored(), checkpoint_callback=first)
    fitted(Scored(), max_epochs=3, checkpoint_callback=keeping(), resume_from_checkpoint=first.best_model_path)
    assert steps_kept() == [BATCHES, 2 * BATCHES]


def test_a_resumed_fit_deletes_nothing_in_the_earlier_folder(use_release):
    pl = use_release("1.5.10")
    fit(pl, first := pl.callbacks.ModelCheckpoint("first", "{epoch}"))
    fit(pl, pl.callbacks.ModelCheckpoint("second", "{epoch}"), max_epochs=4, ckpt_path=first.best_model_path)
    assert (os.listdir("first"), os.listdir("second")) == (["epoch=1.ckpt"], ["epoch=3.ckpt"])


@pytest.mark.usefixtures("pl")
@pytest.mark.parametrize("release", ["1.0.8"])
def test_of_several_callbacks_the_first_listed_chooses_what_is_tested():
    listed, given = ModelCheckpoint(dirpath="highest", monitor="val_loss", mode="max"), keeping()
    module = fitted(Scored(), max_epochs=3, callbacks=[listed], checkpoint_callback=given)
    module.trainer.test()
    assert module.steps == BATCHES


@pytest.mark.usefixtures("pl")
@pytest.mark.parametrize("release", ["0.10.0", "1.0.8"])
def test_a_subclass_may_reshape_the_name():
    class Plain(ModelCheckpoint):
        @classmethod
        def _format_checkpoint_name(cls, filename, epoch, metrics, prefix=""):
            return super()._format_checkpoint_name(filename, epoch, metrics, prefix).replace("=", "_")

    fitted(Scored(), checkpoint_callback=keeping(kind=Plain, prefix="net"))
    assert files("kept") == ["net-epoch_0.ckpt"]


@pytest.mark.parametrize("release", ["1.2.10", "1.5.10", "1.9.5"])
def test_a_monitor_that_validation_never_logs_is_an_error(use_release, release):
    pl = use_release(release)
    with pytest.raises(MisconfigurationException, match=r"`scor`.*'score'"):
        fit(pl, pl.callbacks.ModelCheckpoint(monitor="scor"))


def test_saving_by_time(use_release):
    pl = use_release("1.6.5")
    for folder, seconds in (("often", 1e-6), ("rarely", 1e6)):
        interval = timedelta(seconds=seconds)
        fit(pl, pl.callbacks.ModelCheckpoint(folder, "{step}", save_top_k=-1, train_time_interval=interval))
    assert sorted(os.listdir("often")) == [f"step={step}.ckpt" for step in (1, 2, 3, 4)]
    assert not os.path.exists("rarely")


def test_last_is_found_in_the_folder_and_its_absence_is_told(use_release):
    pl = use_release("1.9.5")
    with pytest.warns(UserWarning, match="no last checkpoint"):
        fit(pl, pl.callbacks.ModelCheckpoint("saved", save_last=True), ckpt_path="last")
    trainer = fit(pl, pl.callbacks.ModelCheckpoint("saved", save_last=True), max_epochs=3, ckpt_path="last")
    assert (os.path.relpath(trainer.ckpt_path), trainer.global_step) == (os.path.join("saved", "last.ckpt"), 6)


def test_a_callback_given_as_the_switch_is_ignored_aloud_from_1_5(use_release):
    pl = use_release("1.5.10")
    saver = pl.callbacks.ModelCheckpoint(monitor="score")
    with pytest.warns(UserWarning, match="ignores a callback in checkpoint_callback"):
        assert pl.Trainer(checkpoint_callback=saver).checkpoint_callback is not saver


def test_the_checkpoint_callback_follows_the_list(use_release):
    pl = use_release("1.6.5")
    trainer = pl.Trainer(enable_checkpointing=False)
    trainer.callbacks.append(saver := pl.callbacks.ModelCheckpoint())
    assert (trainer.checkpoint_callback, trainer.early_stopping_callback) == (saver, None)
    assert pickle.loads(pickle.dumps(saver)).state_key == saver.state_key
