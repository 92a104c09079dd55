import argparse
import io
import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
from checkpoint_files.support import RELEASE_FILES, Vocabulary, from_elsewhere, leaves_a_mark

import compat


@pytest.fixture(autouse=True)
def _installed():
    compat.install("0.9.0")


def test_old_files_open():
    assert torch.load(RELEASE_FILES / "0.9.0-zip.ckpt")["hyper_parameters"].rate == 0.05
    args, mean = torch.load(from_elsewhere([argparse.Namespace(rate=0.1), np.float32(2)]), "cpu")
    assert (args.rate, mean) == (0.1, 2)


def test_a_file_from_elsewhere_runs_no_code():
    with pytest.raises(pickle.UnpicklingError, match=r"io\.open.*--trust-checkpoints"):
        torch.load(from_elsewhere(leaves_a_mark()))
    assert not Path("mark").exists()


def test_the_user_can_ask():
    path = from_elsewhere(Vocabulary("a"))
    assert torch.load(path, weights_only=False).words == ("a",)
    assert torch.load(path, pickle_module=pickle).words == ("a",)
    compat.install("0.9.0", trust_checkpoints=True)
    assert torch.load(path).words == ("a",)


def test_asking_for_the_restriction_gets_torchs_own(monkeypatch):
    torch.save(Vocabulary(), "own.pt")
    with pytest.raises(pickle.UnpicklingError, match="Weights only load failed"):
        torch.load("own.pt", weights_only=True)
    monkeypatch.setenv("TORCH_FORCE_WEIGHTS_ONLY_LOAD", "1")
    with pytest.raises(pickle.UnpicklingError, match="Weights only load failed"):
        torch.load("own.pt")


@pytest.mark.parametrize("options", [{}, {"_use_new_zipfile_serialization": False}, {"pickle_protocol": 4}])
def test_what_a_run_saved_reloads(options):
    nets, buffer = [torch.nn.Linear(2, 1) for _ in range(3)], io.BytesIO()
    torch.save(nets[0], "by_name.pt", **options)
    with open("by_file.pt", "wb") as file:
        torch.save(nets[1], file, **options)
    torch.save(obj=nets[2], f=buffer, **options)
    buffer.seek(0)

    for net, source in zip(nets, ["by_name.pt", "by_file.pt", buffer], strict=True):
        assert torch.equal(torch.load(f=source).weight, net.weight)


def test_several_objects_in_one_file():
    with open("both.pt", "wb") as file:
        for number in 1, 2:
            torch.save([torch.tensor(number), np.int64(number)], file, _use_new_zipfile_serialization=False)
    with open("both.pt", "rb") as file:
        assert [torch.load(file), torch.load(file)] == [[1, 1], [2, 2]]


def test_todays_options():
    path = from_elsewhere({"weight": torch.ones(2), "sparse": torch.eye(2).to_sparse(), "mean": np.float64(1)})
    assert torch.load(path, mmap=True)["weight"].tolist() == [1, 1]
    assert torch.load(from_elsewhere(torch.ones(2), "dense.pt"), map_location="meta").is_meta


@pytest.mark.parametrize("old_class", [EOFError, RuntimeError, pickle.UnpicklingError])
def test_old_handlers_catch_a_damaged_file(old_class):
    Path("empty.pt").touch()
    with pytest.raises(old_class, match="is empty"):
        torch.load("empty.pt")
