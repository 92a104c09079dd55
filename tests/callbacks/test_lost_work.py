"""Where a release lost files or training, we keep them, and warn in that run and in no other."""

import warnings
from contextlib import contextmanager
from pathlib import Path

import pytest
import torch
from callbacks.stage import Stage, saved_files
from callbacks.tuning_scenes import bowl, tune_and_fit, with_test

from compat.diagnostics.warn import ReleaseDifferenceWarning


@pytest.fixture
def stage(use_release, release):
    return Stage(use_release(release, drift=False), release)


@contextmanager
def warning_if(is_expected, text):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield
    differences = [str(each.message) for each in caught if each.category is ReleaseDifferenceWarning]
    assert any(text in each for each in differences) == is_expected, differences


@pytest.mark.parametrize("release", ["0.5.3.2"])
@pytest.mark.parametrize("has_notes", [True, False])
def test_best_file_leaves_the_rest_of_its_folder(stage, has_notes):
    saver, notes = stage.saver(), Path("saved/notes.txt")
    if has_notes:
        notes.touch()
    with warning_if(has_notes, "deleted the other files"):
        stage.trainer(saver=saver).fit(stage.module())
    assert (saved_files(), notes.exists()) == (["saved/_ckpt_epoch_2.ckpt"], has_notes)


@pytest.mark.parametrize(
    ("release", "interval", "warns"), [("1.0.8", 1, True), ("1.0.8", 2, False), ("1.1.8", 1, False)]
)
def test_saver_that_keeps_all_does_so(stage, interval, warns):
    saver = stage.saver(monitor="val_loss", save_top_k=-1)
    with warning_if(warns, "save_top_k=-1"):
        stage.trainer(2, saver=saver, val_check_interval=interval).fit(stage.module())
    assert len(saved_files()) == 4 // interval


@pytest.mark.parametrize("release", ["1.5.10", "1.9.5"])
@pytest.mark.parametrize("folder", ["saved", "later"])
def test_resumed_fit_keeps_the_files_of_another_folder(stage, folder):
    stage.trainer(1, saver=stage.saver()).fit(stage.module(None))
    (earlier,) = saved_files()
    with warning_if(folder == "later", f"{earlier}, a checkpoint of the run that this one resumed"):
        stage.resume(stage.module(None), earlier, epochs=2, saver=stage.callbacks.ModelCheckpoint(folder))
    assert Path(earlier).exists() == (folder == "later")


@pytest.mark.parametrize(("release", "warns"), [("1.2.10", False), ("1.3.8", True)])
def test_saver_given_as_checkpoint_callback_saves(stage, warns):
    with warning_if(warns, "so it saved no checkpoints"):
        stage.pl.Trainer(max_epochs=1, logger=False, checkpoint_callback=stage.saver()).fit(stage.module(None))
    assert saved_files() == ["saved/epoch=0-step=1.ckpt"]


@pytest.mark.parametrize(("release", "warns"), [("0.8.1", True), ("0.8.5", False)])
def test_saved_hyperparameters_reach_open_keywords(stage, warns):
    class Open(stage.pl.LightningModule):
        def __init__(self, width=1, **others):
            super().__init__()
            self.others = others

    saved = {"hparams_name": "kwargs", "hyper_parameters": {"width": 2, "depth": 3}, "state_dict": {}}
    torch.save(saved, "open.ckpt")
    with warning_if(warns, "dropped the saved depth,"):
        assert Open.load_from_checkpoint("open.ckpt").others == {"depth": 3}


@pytest.mark.parametrize(("release", "epochs", "warns"), [("0.9.0", 1, True), ("1.2.10", 1, True), ("0.9.0", 2, False)])
def test_sweep_leaves_an_epoch_to_train(stage, epochs, warns):
    with warning_if(warns, "none left to train"):
        fitted = tune_and_fit(stage, stage.trainer(epochs, auto_lr_find=True), bowl(stage, batches=30))
    assert fitted["steps"] == 30


@pytest.mark.parametrize(("release", "same_trainer", "warns"), [("1.1.8", True, True), ("1.1.8", False, False)])
def test_fit_after_a_sweep_has_the_rate_found(stage, same_trainer, warns):
    module, trainer = bowl(stage, batches=60), stage.trainer(2, auto_lr_find=True)
    with warning_if(warns, "a trial's optimizer"):
        trainer.tune(module)
        trainer = trainer if same_trainer else stage.trainer(1)
        trainer.fit(module)
    assert trainer.optimizers[0].param_groups[0]["lr"] == module.lr == pytest.approx(0.006918, rel=1e-3)


@pytest.mark.parametrize(
    ("release", "most", "size", "text"),
    [("1.3.2", None, 40, "went on with batches of 2"), ("1.6.5", 11, 8, "first batch size alone")],
)
def test_scaling_tries_each_size_and_trains_with_the_last(stage, most, size, text):
    with warning_if(True, text):
        fitted = tune_and_fit(stage, stage.trainer(1, auto_scale_batch_size=True), bowl(stage, most, batches=40))
    assert fitted["first"][0][2] == size


@pytest.mark.parametrize("release", ["1.0.8"])
def test_second_sweep_finds_a_rate_too(stage):
    module, trainer = bowl(stage, batches=100), stage.trainer(3)
    first = trainer.tuner.lr_find(module).suggestion()
    with warning_if(True, "ended at its first step"):
        assert trainer.tuner.lr_find(module).suggestion() == first == pytest.approx(0.006918, rel=1e-3)


@pytest.mark.parametrize("release", ["0.9.0"])
def test_rate_is_swept_once_beside_scaling(stage):
    """The release ended on NaN."""
    trainer = stage.trainer(3, auto_lr_find=True, auto_scale_batch_size=True)
    with warning_if(True, "within each trial"):
        assert tune_and_fit(stage, trainer, bowl(stage, 3, batches=200))["weight"].item() == pytest.approx(1)


@pytest.mark.parametrize("release", ["1.9.5"])
def test_batch_size_finder_leaves_a_test_all_its_batches(stage):
    """The release found the same two sizes, but tested two batches of the three, and so returned 16."""
    module, trainer = with_test(stage, 5), stage.trainer(1, callbacks=[stage.callbacks.BatchSizeFinder()])
    trainer.fit(module)
    assert module.batch_size == 4
    with warning_if(True, "as many batches as the finder's last trial"):
        assert trainer.test(module) == [{"rows": pytest.approx(14.4)}]
    assert module.batch_size == 16


@pytest.mark.parametrize("release", ["1.9.5"])
def test_weight_averaging_without_a_last_epoch_trains_batch_norm_modules(stage):
    module = stage.module(None)
    module.norm = torch.nn.BatchNorm1d(1)
    with warning_if(True, "trained nothing"):
        stage.trainer(None, callbacks=[stage.callbacks.StochasticWeightAveraging(0.5)], max_steps=3).fit(module)
    assert len(module.trained) == 3


@pytest.mark.parametrize("release", ["1.7.7"])
def test_resume_survives_an_epoch_end_that_needs_outputs(stage):
    """The release crashed in the validation over no batches that follows a file from within an epoch."""

    def build():
        return stage.module(batches=4, validation_epoch_end=lambda self, outputs: outputs[0] and None)

    stage.trainer(1, saver=stage.saver(), val_check_interval=2, max_steps=2).fit(build())
    module = build()
    with pytest.warns(UserWarning, match="IndexError"):
        stage.resume(module, saved_files()[0], epochs=1, val_check_interval=2)
    assert (module.trained, module.training) == ([[0, 2], [0, 3]], True)
