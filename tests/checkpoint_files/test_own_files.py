"""The list of the files that this user's runs wrote, or that the user has trusted."""

import argparse
import dataclasses
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from checkpoint_files.support import SAMPLES, Vocabulary, from_elsewhere, leaves_a_mark
from lightning.fabric.utilities.data import AttributeDict
from omegaconf import OmegaConf

import compat
from compat.checkpoints import survey, trust
from compat.checkpoints.errors import UntrustedCheckpoint
from compat.checkpoints.loading import load_checkpoint
from compat.checkpoints.writing import write_checkpoint
from compat.cli import main

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")


@dataclasses.dataclass
class Sizes:
    width: int = 3


@pytest.fixture(autouse=True)
def _own_temporary_folder(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    monkeypatch.setattr(trust, "_unlisted", set())


def is_refused(path):
    try:
        load_checkpoint(path)
    except UntrustedCheckpoint:
        return True
    return False


@pytest.mark.parametrize("values", [1, 2**20], ids=["small", "large"])
def test_a_file_may_be_copied_but_not_changed(values):
    write_checkpoint({"words": Vocabulary("mine"), "weights": torch.full((values,), 7.0)}, "own.ckpt")
    content = Path("own.ckpt").read_bytes()
    Path("own.ckpt").rename("renamed.ckpt")
    Path("pickle.ckpt").write_bytes(content.replace(b"mine", b"evil"))
    Path("weights.ckpt").write_bytes(content.replace(b"\x00\x00\xe0\x40", b"\x00\x00\xe0\x41"))

    assert load_checkpoint("renamed.ckpt")["words"].words == ("mine",)
    assert is_refused("pickle.ckpt")
    assert is_refused("weights.ckpt")


@pytest.mark.slow
@pytest.mark.warm
def test_a_later_run_opens_what_the_trainer_and_the_script_saved():
    earlier = (
        "import collections, compat, torch; compat.install('1.6.5')\n"
        "from pytorch_lightning.utilities.cloud_io import atomic_save\n"
        "atomic_save({'queue': collections.deque([1])}, 'trainer.ckpt')\n"
        "torch.save(torch.nn.Linear(2, 3), 'script.pt')"
    )
    subprocess.run([sys.executable, "-c", earlier], check=True)
    compat.install("1.6.5")
    assert list(torch.load("trainer.ckpt")["queue"]) == [1]
    assert torch.load("script.pt").out_features == 3


def test_another_user_is_refused(monkeypatch, tmp_path):
    write_checkpoint({"sizes": Sizes(), "extra": leaves_a_mark()}, "own.ckpt")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "other"))
    assert is_refused("own.ckpt")
    assert not Path("mark").exists()


def test_ones_own_configuration_keeps_its_schema():
    write_checkpoint({"config": OmegaConf.structured(Sizes)}, "own.ckpt")
    assert OmegaConf.get_type(load_checkpoint("own.ckpt")["config"]) is Sizes


def test_ones_own_file_opens_without_the_callback_class_that_it_names(monkeypatch):
    write_checkpoint({"callbacks": {Sizes: {"wait": 1}}}, "own.ckpt")
    monkeypatch.delattr(sys.modules[__name__], "Sizes")
    assert load_checkpoint("own.ckpt")["callbacks"] == {f"{__name__}.Sizes": {"wait": 1}}


@pytest.mark.parametrize("values", [1, 2**20], ids=["small", "large"])
def test_a_plain_file_needs_no_entry(values):
    usual = [AttributeDict(rate=np.float64(0.1), args=argparse.Namespace(data=Path("x"))), dict]
    write_checkpoint({"weights": torch.ones(values), "usual": usual}, "plain.ckpt")
    assert not trust.home_folder().exists()
    assert load_checkpoint("plain.ckpt")["usual"] == usual


def test_plain_values_that_the_safe_reader_lacks_are_listed():
    write_checkpoint({"seed": 2**4000}, "own.ckpt")
    assert load_checkpoint("own.ckpt") == {"seed": 2**4000}


def test_jobs_add_to_the_list_at_once():
    with ThreadPoolExecutor(8) as jobs:
        list(jobs.map(lambda job: write_checkpoint({"sizes": Sizes(job)}, f"{job}.ckpt"), range(32)))
    assert [load_checkpoint(f"{job}.ckpt")["sizes"].width for job in range(32)] == list(range(32))


def test_without_a_home_the_temporary_folder_serves(monkeypatch, tmp_path):
    Path("home").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "home" / "state"))
    write_checkpoint({"sizes": Sizes()}, "own.ckpt")
    assert not trust._unlisted
    assert not is_refused("own.ckpt")

    shutil.rmtree("tmp")  # as on another machine
    with pytest.raises(UntrustedCheckpoint, match="Set XDG_STATE_HOME"):
        load_checkpoint("own.ckpt")


def test_with_no_folder_at_all_the_process_still_knows_its_files(monkeypatch, tmp_path):
    Path("tmp").rmdir()
    Path("tmp").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "tmp"))
    write_checkpoint({"sizes": Sizes()}, "own.ckpt")
    assert not is_refused("own.ckpt")
    assert main(["trust", from_elsewhere({})]) == 2


@posix_only
def test_a_list_that_others_can_write_is_not_believed():
    write_checkpoint({"sizes": Sizes()}, "own.ckpt")
    trust.home_folder().chmod(0o777)
    assert is_refused("own.ckpt")


def test_one_foreign_file_is_trusted_without_the_others(capsys):
    chosen, other = (from_elsewhere({"extra": leaves_a_mark(), "n": n}, f"run {n}.ckpt") for n in (1, 2))
    with pytest.raises(UntrustedCheckpoint, match=r"`lightning-compat trust 'run 1\.ckpt'`"):
        load_checkpoint(chosen)
    assert main(["trust", "absent.ckpt", chosen]) == 2
    assert "absent.ckpt: No such file" in capsys.readouterr().err
    assert is_refused(other)
    assert not Path("mark").exists()

    load_checkpoint(chosen)["extra"].close()
    assert Path("mark").exists()
    assert main(["trust", "--forget", chosen]) == 0
    assert is_refused(chosen)


def test_a_stored_list_is_read_and_is_written_alike():
    file, stored = SAMPLES / "one-cycle.ckpt", SAMPLES / "trusted-1"
    assert is_refused(file)
    shutil.copytree(stored, trust.home_folder()).chmod(0o700)
    assert not is_refused(file)

    shutil.rmtree(trust.home_folder())
    assert main(["trust", str(file)]) == 0
    assert sorted(os.listdir(trust.home_folder())) == sorted(os.listdir(stored))


def test_a_file_that_may_run_code_is_not_looked_through_first(monkeypatch):
    compat.install("0.9.0")
    torch.save([Vocabulary("a")], "own.pt")
    foreign = from_elsewhere([Vocabulary("b")])
    monkeypatch.delattr(survey, "names_in")
    assert torch.load("own.pt")[0].words == ("a",)
    assert torch.load(foreign, weights_only=False)[0].words == ("b",)
    compat.install(trust_checkpoints=True)
    assert torch.load(foreign)[0].words == ("b",)


@pytest.mark.filterwarnings("ignore")
def test_a_fit_resumes_from_its_own_file_with_objects_among_the_hyperparameters(use_release):
    def fit(epochs, path=None):
        pl = use_release("1.6.5")

        class Module(pl.LightningModule):
            def __init__(self, loss, sizes):
                super().__init__()
                self.save_hyperparameters()
                self.layer = torch.nn.Linear(1, 1)

            def training_step(self, batch, batch_idx):
                return self.hparams.loss(self.layer(batch), batch)

            def configure_optimizers(self):
                return torch.optim.SGD(self.parameters(), 0.1)

        trainer = pl.Trainer(max_epochs=epochs, logger=False, enable_checkpointing=False)
        trainer.fit(Module(torch.nn.MSELoss(), Sizes(5)), torch.utils.data.DataLoader(torch.ones(2, 1)), ckpt_path=path)
        trainer.save_checkpoint("own.ckpt")
        assert Module.load_from_checkpoint("own.ckpt").hparams.sizes == Sizes(5)
        compat.uninstall()
        return trainer.global_step

    assert [fit(1), fit(2, "own.ckpt")] == [2, 4]
