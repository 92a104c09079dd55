"""Which torch is imitated."""

from pathlib import Path

import pytest
import torch
from torch.utils.data import DataLoader

import compat
from compat.detection import other_pins
from compat.releases import find_release

LIGHTNING = "pytorch-lightning==1.2.1\n"


def pins(release="1.2.1"):
    return other_pins(find_release(release), Path("train.py"))


@pytest.mark.parametrize(
    ("files", "version"),
    [
        ({"requirements.txt": "torch==1.7.1+cu110"}, "1.7.1"),
        ({"requirements.txt": 'torch==1.7.1; python_version < "3.9"'}, "1.7.1"),
        ({"requirements.txt": "torch~=1.6.0"}, "1.6"),
        ({"requirements.txt": "torch>=1.7,<1.8"}, "1.7"),
        ({"requirements.txt": "torch<1.9"}, "1.8"),
        ({"requirements.txt": "torch>=1.13"}, "1.13"),
        ({"requirements.txt": "torch==2.0.1"}, "2.0.1"),
        ({"requirements.txt": "-r base.txt", "base.txt": "torch==1.6.0"}, "1.6.0"),
        ({"requirements.txt": "torch\ntorchvision==0.9.1"}, "1.8"),
        ({"requirements.txt": "torch>=1.4", "environment.yml": "dependencies:\n- pytorch=1.8.1=py3.8_cuda"}, "1.8.1"),
        ({"Dockerfile": "FROM pytorch/pytorch:1.6.0-cuda10.1-cudnn7-runtime"}, "1.6.0"),
        ({"Dockerfile": "FROM nvcr.io/nvidia/pytorch:20.12-py3"}, "1.8"),
        ({"Dockerfile": "FROM pytorch/pytorch:1.6.0\nRUN pip install \\\n  torch==1.9.0"}, "1.9.0"),
        ({"setup.py": "setup(install_requires=['torch==1.10.2'])"}, "1.10.2"),
        ({"pyproject.toml": '[tool.poetry.dependencies]\ntorch = "1.7.0"'}, "1.7.0"),
        ({"README.md": "We used PyTorch 1.7.1 on one GPU."}, "1.7.1"),
        ({"README.md": "    conda install pytorch==1.8.0 torchvision -c pytorch"}, "1.8.0"),
        ({"requirements.txt": "torch>=1.7"}, None),
        ({"requirements.txt": "# torch==1.7.1\ngpytorch==1.7.0"}, None),
        ({"requirements.txt": "torch==2.14.1"}, None),
        ({"README.md": "It does not work with PyTorch 1.8."}, None),
    ],
)
def test_wherever_it_is_pinned(detect, files, version):
    detect(files)
    assert pins().torch == version


def test_a_pin_that_the_release_could_not_run_on_gives_way_with_a_note(detect):
    detect({"requirements.txt": "torch==1.4.0"})
    assert (pins("0.7.6").torch, pins("0.7.6").notes) == ("1.4.0", ())
    assert pins("1.7.7").torch == "1.9"
    assert "needed torch 1.9 or later" in pins("1.7.7").notes[0]


def test_a_torch_older_than_any_imitated_is_noted(detect):
    detect({"requirements.txt": "torch==1.1.0"})
    assert pins("0.4.9").torch == "1.2"
    assert "can be imitated is 1.2, so numbers may differ" in pins("0.4.9").notes[0]


@pytest.mark.parametrize("way", ["pin", "argument", "variable"])
def test_it_shuffles_as_the_pinned_torch_however_the_release_was_chosen(detect, monkeypatch, way):
    def order(*release, **options):
        with compat.installed(*release, **options):
            torch.manual_seed(0)
            return next(iter(DataLoader(range(10), batch_size=10, shuffle=True))).tolist()

    detect({"requirements.txt": LIGHTNING + "torch==1.6.0"})
    if way == "variable":
        monkeypatch.setenv("COMPAT_RELEASE", "1.2.1")
    found = order(*["1.2.1"] if way == "argument" else [])
    assert found == order("1.2.1", torch="1.6") != order("1.2.1", torch="1.12")


def test_leaving_out_a_patch_keeps_the_pinned_torch(detect):
    def order():
        torch.manual_seed(0)
        return next(iter(DataLoader(range(10), batch_size=10, shuffle=True))).tolist()

    detect({"requirements.txt": LIGHTNING + "torch==1.6.0"})
    compat.install()
    pinned = order()
    compat.drift.apply(compat.releases.active_release(), without=["dropout"])
    assert order() == pinned
