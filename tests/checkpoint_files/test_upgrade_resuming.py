"""Upgraded files under the stock Trainer."""

import json
import os
import shutil
from pathlib import Path

import lightning.pytorch as modern
import pytest
import torch
from checkpoint_files.support import RELEASE_FILES, SAMPLES, from_elsewhere
from checkpoint_files.upgrading import Ported, adam_and_halving, old_fit, old_model, sgd, stock_fit, upgrade
from lightning.pytorch.callbacks import EarlyStopping, ModelCheckpoint
from torch.optim import lr_scheduler
from torch.testing import assert_close

import compat

SAMPLED = ["0.6.0", "0.7.6", "0.8.5", "0.9.0", "0.10.0"]
RECORDED = ["0.4.9", "0.5.3.2", "0.6.0", "0.7.1", "0.7.6", "0.8.1", "0.8.5", "0.9.0", "0.10.0", "1.0.8"]


@pytest.fixture
def old_file(use_release):
    """The file that ModelCheckpoint saved in the second epoch, under `release`."""

    def write(release, optimizers=adam_and_halving, hooks=None, **arguments):
        pl = use_release(release)
        old_fit(pl, old_model(pl, optimizers, **hooks or {}), **arguments)
        compat.uninstall()
        return max(Path("saved").glob("*.ckpt"))

    return write


@pytest.mark.parametrize("kind", ["zip", "nonzip"])
@pytest.mark.parametrize("release", SAMPLED[1:])
def test_a_real_file_trains_to_the_weights_that_its_release_reached_on_resuming(release, kind):
    recorded = RELEASE_FILES.with_name("expected") / f"oldfile_resume@{release}.json"
    *epoch_starts, weights = json.loads(recorded.read_text())[kind]
    upgrade(RELEASE_FILES / f"{release}-{kind}.ckpt")
    stock_fit(module := Ported(), max_epochs=epoch_starts[-1][0] + 1)
    assert module.epoch_starts == epoch_starts
    assert_close(dict(module.state_dict()), {k: torch.tensor(v, dtype=torch.float64) for k, v in weights.items()})


@pytest.mark.parametrize("kind", ["zip", "nonzip"])
def test_a_file_of_0_6_goes_on_with_the_next_epoch_at_the_rate_that_0_6_gave_it(kind):
    upgrade(RELEASE_FILES / f"0.6.0-{kind}.ckpt")
    stock_fit(module := Ported())
    assert module.epoch_starts == [[2, 6, 0.025], [3, 9, 0.0125]]


@pytest.mark.parametrize("release", SAMPLED[1:])
def test_early_stopping_goes_on_with_its_wait(release):
    upgrade(RELEASE_FILES / f"{release}-zip.ckpt")
    stock_fit(module := Ported(), max_epochs=9, callbacks=[stopper := EarlyStopping("val_loss")])
    assert [start[0] for start in module.epoch_starts] == [2, 3]
    assert stopper.best_score == 0.5


@pytest.mark.parametrize("optimizers", [sgd, lambda parameters: torch.optim.Adam(parameters)], ids=["sgd", "adam"])
@pytest.mark.parametrize("release", RECORDED)
def test_each_release_resumes_as_if_lightning_2_had_trained_from_the_start(release, optimizers, old_file):
    upgrade(old_file(release, optimizers))  # without hyperparameters, so up to 0.7 the release has to be told apart
    stock_fit(resumed := Ported(optimizers))
    stock_fit(whole := Ported(optimizers), checkpoint=None)
    assert resumed.epoch_starts == whole.epoch_starts[2:]
    assert_close(resumed.state_dict(), whole.state_dict())


def scheduled(cls, *arguments, interval="epoch"):
    def optimizers(parameters):
        optimizer = sgd(parameters)
        return [optimizer], [{"scheduler": cls(optimizer, *arguments), "interval": interval}]

    return optimizers


@pytest.mark.parametrize(
    "optimizers",
    [
        adam_and_halving,
        scheduled(lr_scheduler.MultiStepLR, [2, 3]),
        scheduled(lr_scheduler.ExponentialLR, 0.9, interval="step"),
        scheduled(lr_scheduler.CosineAnnealingLR, 5),
        scheduled(lr_scheduler.CosineAnnealingWarmRestarts, 2, 2),
    ],
)
def test_stepping_the_schedulers_gives_the_run_that_was_never_interrupted(optimizers, old_file):
    upgrade(old_file("0.9.0", optimizers), "--step-schedulers")
    stock_fit(resumed := Ported(optimizers))
    stock_fit(whole := Ported(optimizers), checkpoint=None)
    assert resumed.epoch_starts == whole.epoch_starts[2:]
    assert_close(resumed.state_dict(), whole.state_dict())


class LooksExponential(lr_scheduler.ExponentialLR):
    def get_lr(self):
        return [rate / (1 + self.gamma * self.last_epoch) for rate in self.base_lrs]


@pytest.mark.parametrize("scheduler", [(LooksExponential, 0.9), (lr_scheduler.LambdaLR, lambda epoch: 0.5**epoch)])
def test_a_schedule_that_the_file_does_not_reveal_is_reported_and_left_alone(scheduler, old_file, capsys):
    old = old_file("0.9.0", scheduled(*scheduler))
    upgraded = upgrade(old, "--step-schedulers")
    assert "cannot be worked out from the file" in capsys.readouterr().err
    assert upgraded["lr_schedulers"] == compat.load_checkpoint(old)["lr_schedulers"]


def test_a_file_from_after_the_fit_is_neither_a_step_ahead_nor_stepped_again(use_release, capsys):
    pl = use_release("0.9.0")
    old_fit(pl, old_model(pl)).save_checkpoint("old.ckpt")
    compat.uninstall()
    upgrade("old.ckpt", "--step-schedulers")
    assert "step 7 becomes 6" in capsys.readouterr().err
    stock_fit(module := Ported())
    assert module.epoch_starts[0] == [2, 6, 0.0125]


@pytest.mark.parametrize(
    ("release", "how", "steps"),
    [
        ("0.6.0", {"accumulate_grad_batches": 3}, 2),
        ("0.9.0", {"accumulate_grad_batches": 3}, 2),
        ("0.9.0", {"hooks": {"training_epoch_end": lambda self, outputs: {}}}, 6),
    ],
)
def test_the_step_is_the_optimizers_where_the_old_counter_ran_ahead(release, how, steps, old_file):
    upgraded = upgrade(old_file(release, **how))
    assert (upgraded["epoch"], upgraded["global_step"]) == (1, steps)


def test_a_step_that_cannot_be_checked_is_doubted_aloud_and_can_be_given(old_file, capsys):
    old = old_file("0.9.0", sgd, hooks={"training_epoch_end": lambda self, outputs: {}})
    assert upgrade(old)["global_step"] == 7
    assert "--global-step" in capsys.readouterr().err
    assert upgrade(old, "--force", "--global-step", "6")["global_step"] == 6


class PortedWithTwo(Ported):
    def __init__(self, optimizers):
        super().__init__(optimizers)
        self.automatic_optimization = False

    def training_step(self, batch, batch_idx):
        for optimizer in self.optimizers():
            with self.toggled_optimizer(optimizer):
                self.manual_backward(self.loss(batch))
                optimizer.step()
                optimizer.zero_grad()


def test_two_optimizers_count_twice_but_the_curves_go_on_where_they_ended(old_file):
    def two(parameters):
        return [torch.optim.Adam(parameters[:1]), sgd(parameters[1:])]

    upgraded = upgrade(old_file("0.9.0", two))
    stock_fit(resumed := PortedWithTwo(two))
    stock_fit(whole := PortedWithTwo(two), checkpoint=None)
    assert resumed.epoch_starts == whole.epoch_starts[2:] == [[2, 12, 0.001], [3, 18, 0.001]]
    assert_close(resumed.state_dict(), whole.state_dict())
    assert upgraded["loops"]["fit_loop"]["epoch_loop.state_dict"] == {"_batches_that_stepped": 6}


def test_max_steps_counts_on_from_the_file():
    upgrade(RELEASE_FILES / "0.9.0-zip.ckpt")
    trainer = stock_fit(module := Ported(), max_epochs=-1, max_steps=10)
    assert module.epoch_starts == [[2, 6, 0.025], [3, 9, 0.0125]]
    assert trainer.optimizers[0].state[module.net.bias]["step"] == 10


def test_a_file_that_was_the_best_stays_the_best_and_is_not_deleted(old_file):
    old = old_file("0.10.0")
    upgrade(old)
    saver = ModelCheckpoint("saved", monitor="val_loss")
    stock_fit(Ported(), callbacks=[saver], enable_checkpointing=True)
    assert (saver.best_model_score, saver.best_model_path) == (-1, os.path.abspath("new.ckpt"))
    assert list(Path("saved").iterdir()) == [old]


def test_an_earlier_best_file_is_never_deleted_by_the_resumed_fit(capsys):
    os.mkdir("zip")
    best = shutil.copy(RELEASE_FILES / "0.9.0-zip.ckpt", "zip/epoch=0.ckpt")
    upgrade(RELEASE_FILES / "0.9.0-zip.ckpt", "--monitor", "val_loss:max")
    assert "is another file, zip/epoch=0.ckpt" in capsys.readouterr().err
    saver = ModelCheckpoint("zip", monitor="val_loss", mode="max")
    stock_fit(Ported(), callbacks=[saver], enable_checkpointing=True, max_epochs=2)
    assert saver.best_model_score == 0.5
    stock_fit(Ported(), callbacks=[saver], enable_checkpointing=True)
    assert saver.best_model_path.endswith("epoch=2-step=9.ckpt")
    assert os.path.exists(best)


def test_each_callback_finds_its_state_under_its_own_key():
    states = upgrade(SAMPLES / "callbacks.ckpt", "--early-stopping", "val/acc:max")["callbacks"]

    class Counting(modern.Callback):
        __qualname__ = "Counting"

    assert states.keys() == {Counting().state_key, EarlyStopping("val/acc", mode="max").state_key}
    assert states["Counting"] == {"count": 4}


def test_a_named_release_settles_what_the_file_leaves_open(capsys):
    old = from_elsewhere({"epoch": 2, "global_step": 6, "state_dict": {}})
    assert upgrade(old)["epoch"] == 1
    assert "--release" in capsys.readouterr().err
    assert upgrade(old, "--force", "--release", "0.4.9")["epoch"] == 2


def test_upgrading_again_changes_nothing_and_the_old_trainer_still_resumes(use_release):
    upgrade(RELEASE_FILES / "0.9.0-zip.ckpt")
    os.rename("new.ckpt", "once.ckpt")
    upgrade("once.ckpt")
    stock_fit(module := Ported())
    assert module.epoch_starts[0] == [2, 6, 0.025]

    pl = use_release("0.9.0")
    with pytest.warns(UserWarning, match="at epoch 2 of max_epochs=2"):
        assert old_fit(pl, old_model(pl), resume_from_checkpoint="new.ckpt").global_step == 6
