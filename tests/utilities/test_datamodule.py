import pickle
from argparse import ArgumentParser

import pytest
import torch

from compat.legacy.datamodule import LightningDataModule
from compat.loop.hooks.dispatch import defines


class Recording:
    def prepare_data(self):
        self.calls.append("prepare_data")

    def setup(self, step=None):
        self.calls.append(step)


class Data(Recording, LightningDataModule):
    def __init__(self, root: str, batch_size: int = 4, shuffle: bool = False, transform=None):
        self.calls = []
        self.hparams = {"root": root, "batch_size": batch_size, "shuffle": shuffle}

    def train_dataloader(self):
        self.calls.append("train_dataloader")


def flags(data):
    return data.has_prepared_data, data.has_setup_fit, data.has_setup_test


@pytest.mark.parametrize(("stage", "done"), [("fit", (True, False)), ("test", (False, True)), (None, (True, True))])
def test_inherited_hooks_are_tracked_for_each_instance(stage, done):
    data, other = Data("."), Data(".")
    data.prepare_data()
    data.setup(stage)
    assert data.calls == ["prepare_data", stage]
    assert flags(data) == flags(pickle.loads(pickle.dumps(data))) == (True, *done)
    assert flags(other) == (False, False, False)


def test_default_hooks_are_tracked_but_do_not_count_as_the_users():
    data = type("Bare", (LightningDataModule,), {})()
    data.setup(stage="test")
    assert flags(data) == (False, False, True)
    assert not any(defines(data, name) for name in ("setup", "prepare_data", "val_dataloader"))
    assert data.val_dataloader() is None
    assert defines(Data("."), "setup")


@pytest.mark.parametrize(("local_rank", "calls"), [("0", ["prepare_data"]), ("1", [])])
def test_one_process_on_each_machine_prepares(monkeypatch, local_rank, calls):
    monkeypatch.setenv("LOCAL_RANK", local_rank)
    data = Data(".")
    data.prepare_data()
    assert (data.calls, data.has_prepared_data) == (calls, True)


def test_printing_builds_no_loader():
    data = Data(".")
    assert "Data" in str(data)
    assert data.calls == []


def test_transforms_and_sizes():
    data = LightningDataModule("flip", dims=(1, 28))
    data.val_transforms = "crop"
    assert (data.train_transforms, data.val_transforms, data.test_transforms) == ("flip", "crop", None)
    assert (data.size(), data.size(1), Data(".").size()) == ((1, 28), 28, ())


def test_flags_come_from_annotations_and_yield_to_the_scripts_own():
    parent = ArgumentParser()
    parent.add_argument("--batch_size", type=int, default=9)
    args = Data.add_argparse_args(parent).parse_args(["--root", "here", "--shuffle"])
    assert Data.from_argparse_args(args).hparams == vars(args) == {"root": "here", "batch_size": 9, "shuffle": True}


def test_a_data_module_comes_back_from_a_checkpoint(use_release):
    class Data(use_release("1.7.7").LightningDataModule):
        def __init__(self, rows, size=1):
            super().__init__()
            self.save_hyperparameters()

        def load_state_dict(self, state):
            self.state = state

    torch.save({"datamodule_hyper_parameters": {"rows": 3, "size": 2}, Data.__qualname__: {"at": 5}}, "one.ckpt")
    data = Data.load_from_checkpoint("one.ckpt", size=4)
    assert (dict(data.hparams), data.state) == ({"rows": 3, "size": 4}, {"at": 5})
