"""What `upgrade-checkpoint` does with a file's contents, and with the paths that it is given."""

import os
import shutil
from pathlib import Path

import lightning.pytorch as modern
import pytest
import torch
from checkpoint_files.support import RELEASE_FILES, SAMPLES, Reduces, Vocabulary, from_elsewhere, leaves_a_mark
from checkpoint_files.upgrading import Ported, sgd, stock_fit, upgrade
from torch.optim import lr_scheduler
from torch.testing import assert_close

import compat
from compat.cli import main

MINIMAL = {"epoch": 1, "global_step": 3, "pytorch-lightning_version": "0.9.0", "state_dict": {}}


class TakesHparams(modern.LightningModule):
    def __init__(self, hparams):
        super().__init__()
        self.rate, self.gpus = hparams.rate, hparams.get("gpus")
        self.net = torch.nn.Linear(4, 1).double()


class TakesKeywords(modern.LightningModule):
    def __init__(self, rate):
        super().__init__()
        self.rate = rate
        self.net = torch.nn.Linear(4, 1).double()


def refused(capsys, *arguments):
    assert main(["upgrade-checkpoint", *map(str, arguments)]) == 2
    return capsys.readouterr().err


@pytest.mark.parametrize("old", sorted(RELEASE_FILES.glob("*.ckpt")), ids=lambda path: path.stem)
def test_either_kind_of_constructor_gets_the_hyperparameters_and_the_weights(old):
    upgrade(old)
    module = TakesHparams.load_from_checkpoint("new.ckpt", weights_only=True)
    assert (module.rate, module.gpus) == (0.05, None)
    assert TakesKeywords.load_from_checkpoint("new.ckpt", weights_only=True).rate == 0.05
    assert_close(module.state_dict(), compat.load_checkpoint(old)["state_dict"], rtol=0, atol=0)


def test_a_configuration_keeps_its_values_but_takes_in_none_of_the_environment(monkeypatch):
    monkeypatch.setenv("COMPAT_TEST_HOME", "secret")
    saved = upgrade(SAMPLES / "omegaconf-2.0.6.ckpt")["hyper_parameters"]
    assert saved["model"] == {"rate": 0.05, "widths": [4, {"out": 1}], "seed": 3, "name": "run-3", "bias": None}
    assert saved["home"] == "${oc.env:COMPAT_TEST_HOME}"


def test_values_that_the_safe_loader_refuses_become_plain_ones(capsys):
    upgraded = upgrade(from_elsewhere(MINIMAL | compat.load_checkpoint(SAMPLES / "values.ckpt")))
    assert upgraded["args"] == {"rate": 0.1, "data": str(Path("data/train")), "inner": {"depth": 2}}
    assert upgraded["scalars"] == [0.5, 1.5, -3, True, "é", ""]
    assert upgraded["arrays"][1].tolist() == [[0, 1, 2], [3, 4, 5]]
    assert upgraded["history"] == {"loss": [0.25]}
    said = capsys.readouterr().err
    assert "args (Namespace to dict)" in said
    assert "left out, since loading them would run code: plain.1 (slice)" in said


def test_the_layers_versions_stay_with_the_weights():
    weights = torch.nn.BatchNorm1d(2).state_dict()
    assert upgrade(from_elsewhere(MINIMAL | {"state_dict": weights}))["state_dict"]._metadata == weights._metadata


@pytest.mark.parametrize(
    ("make", "as_it_was"),
    [
        (lambda optimizer: lr_scheduler.MultiStepLR(optimizer, [2]), {"milestones": [2]}),
        (lambda optimizer: lr_scheduler.CyclicLR(optimizer, 0.01, 0.05, 2), {"scale_fn": Vocabulary}),
    ],
)
def test_a_scheduler_saved_by_an_old_torch_goes_on(make, as_it_was):
    def optimizers(parameters):
        return [optimizer := sgd(parameters)], [make(optimizer)]

    trainer = stock_fit(first := Ported(optimizers), checkpoint=None, max_epochs=1)
    state = trainer.lr_scheduler_configs[0].scheduler.state_dict() | as_it_was
    state.pop("_scale_fn_custom", None)
    training = {"optimizer_states": [trainer.optimizers[0].state_dict()], "lr_schedulers": [state]}
    upgrade(from_elsewhere(MINIMAL | training | {"state_dict": first.state_dict()}), "--trust-checkpoints")
    stock_fit(resumed := Ported(optimizers))
    stock_fit(whole := Ported(optimizers), checkpoint=None)
    assert resumed.epoch_starts == whole.epoch_starts[1:]


def test_the_method_that_one_cycle_pickled_is_no_loss(capsys):
    (state,) = upgrade(SAMPLES / "one-cycle.ckpt", "--trust-checkpoints")["lr_schedulers"]
    assert (state["total_steps"], state["last_epoch"], "anneal_func" in state) == (10, 1, False)
    assert "were left out" not in capsys.readouterr().err


def test_the_release_that_counted_epochs_from_one_has_still_trained_one(capsys):
    upgrade(SAMPLES / "counted-from-one.ckpt")
    said = capsys.readouterr()
    assert "at epoch 1," in said.out
    assert "--release" not in said.err


def test_weights_alone_load_and_are_said_not_to_resume(capsys):
    weights = compat.load_checkpoint(RELEASE_FILES / "0.9.0-zip.ckpt")["state_dict"]
    upgrade(from_elsewhere(MINIMAL | {"state_dict": weights}))
    assert "cannot resume" in capsys.readouterr().out
    assert_close(Ported.load_from_checkpoint("new.ckpt", weights_only=True).state_dict(), weights)
    with pytest.raises(KeyError, match="only the model"):
        stock_fit(Ported())


def test_a_file_runs_no_code_unless_trusted(capsys):
    old = from_elsewhere(MINIMAL | {"extra": leaves_a_mark()})
    assert "--trust-checkpoints" in refused(capsys, old, "new.ckpt")
    assert os.listdir() == [old]


def test_a_trusted_file_loses_its_objects_by_name(capsys):
    old = from_elsewhere(MINIMAL | {"hyper_parameters": {"rate": 1, "vocabulary": Vocabulary("a")}})
    assert upgrade(old, "--trust-checkpoints")["hyper_parameters"] == {"rate": 1}
    assert "hyper_parameters.vocabulary (Vocabulary)" in capsys.readouterr().err


def test_a_trusted_file_whose_class_is_missing_says_where_to_put_it(capsys):
    old = from_elsewhere(MINIMAL | {"extra": Reduces(__import__, ("absent_vocabulary",))})
    assert "PYTHONPATH" in refused(capsys, old, "new.ckpt", "--trust-checkpoints")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("old.ckpt", "old.ckpt"),
        ("old.ckpt", "~/old.ckpt"),
        ("old.ckpt", "absent/../old.ckpt"),
        ("old.ckpt", "soft.ckpt"),
        ("soft.ckpt", "old.ckpt"),
        ("old.ckpt", "hard.ckpt"),
        ("old.ckpt", "here/old.ckpt"),
    ],
)
def test_the_input_is_never_overwritten(old, new, capsys, monkeypatch):
    monkeypatch.setenv("HOME", os.getcwd())
    shutil.copy(RELEASE_FILES / "0.9.0-zip.ckpt", "old.ckpt")
    os.symlink("old.ckpt", "soft.ckpt")
    os.symlink(".", "here")
    os.link("old.ckpt", "hard.ckpt")
    assert "never overwritten" in refused(capsys, old, new, "--force")
    assert Path("old.ckpt").read_bytes() == (RELEASE_FILES / "0.9.0-zip.ckpt").read_bytes()


def test_another_file_is_replaced_only_by_force(capsys):
    Path("new.ckpt").write_text("precious")
    assert "--force" in refused(capsys, from_elsewhere(MINIMAL), "new.ckpt")
    assert Path("new.ckpt").read_text() == "precious"
    assert upgrade("foreign.ckpt", "--force")["global_step"] == 3


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("absent.ckpt", "new.ckpt", "not there"),
        (".", "new.ckpt", "not a file"),
        ("foreign.ckpt", ".", "a folder"),
        ("foreign.ckpt", "foreign.ckpt/new.ckpt", "could not be written"),
        ("foreign.ckpt", "file://foreign.ckpt", "local copy"),
    ],
)
def test_a_wrong_path_is_named(old, new, cause, capsys):
    from_elsewhere(MINIMAL)
    assert cause in refused(capsys, old, new)
    assert os.listdir() == ["foreign.ckpt"]


def holding_itself():
    loop = []
    loop.append(loop)
    return MINIMAL | {"extra": loop}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ([1, 2], "not a checkpoint"),
        ({"net.weight": torch.ones(1)}, "no `state_dict`"),
        (MINIMAL | {"epoch": None}, "not laid out"),
        (MINIMAL | {"lr_schedulers": 3}, "not laid out"),
        (holding_itself(), "`extra` holds itself"),
    ],
)
def test_what_is_no_checkpoint_is_named(content, cause, capsys):
    assert cause in refused(capsys, from_elsewhere(content), "new.ckpt")
    assert not os.path.exists("new.ckpt")


def test_a_file_that_was_cut_short_is_named(capsys):
    Path("old.ckpt").write_bytes((RELEASE_FILES / "0.9.0-zip.ckpt").read_bytes()[:900])
    assert "cut short" in refused(capsys, "old.ckpt", "new.ckpt")
