import pickle
import random
import subprocess
import sys

import numpy as np
import pytest
import torch
import torchvision
from drift.vision.recording import picture
from PIL import Image
from torch.utils.data import DataLoader
from torchvision import transforms

import compat


def test_a_crop_draws_from_python_and_leaves_torch_alone():
    """The numbers are those of torchvision 0.7."""
    compat.install("0.9.0")
    image = Image.fromarray(np.arange(256, dtype="uint8").reshape(16, 16))
    random.seed(0)
    torch.manual_seed(0)
    assert [transforms.RandomCrop(8)(image).getpixel((0, 0)) for _ in range(4)] == [102, 4, 135, 100]
    assert float(torch.rand(1, dtype=torch.float32)) == pytest.approx(0.4963, abs=1e-4)


@pytest.mark.parametrize(("version", "corner"), [("1.12", 0), ("2.1", 0), ("2.2", pytest.approx(0.18, abs=0.01))])
def test_tensors_are_antialiased_from_the_version_that_did(version, corner):
    compat.install("1.9.5", torch=version)
    stripes = torch.zeros(1, 8, 8)
    stripes[:, :, ::4] = 1
    assert transforms.Resize((2, 2))(stripes)[0, 0, 1].item() == corner


def test_a_transform_that_was_pickled_without_the_patches_draws_as_the_old_one():
    pickled = pickle.dumps(transforms.Compose([transforms.RandomResizedCrop(5), transforms.ColorJitter(0.5)]))
    compat.install("0.9.0", torch="1.5")
    state = torch.get_rng_state()
    random.seed(1)
    first = pickle.loads(pickled)(picture())
    random.seed(1)
    assert transforms.Compose([transforms.RandomResizedCrop(5), transforms.ColorJitter(0.5)])(picture()) == first
    assert torch.equal(torch.get_rng_state(), state)


def test_patched_functions_pickle_by_name():
    compat.install("0.9.0")
    for function in (
        transforms.functional.resize,
        transforms.RandomCrop.get_params,
        torchvision.ops.nms,
        Image.fromarray,
    ):
        assert pickle.loads(pickle.dumps(function)) is function


@pytest.mark.slow
def test_forked_and_spawned_workers_draw_as_the_old_ones(tmp_path):
    """The sums are those of torch 1.6 and torchvision 0.7."""
    (tmp_path / "script.py").write_text(
        """
import torch
from torchvision import datasets, transforms as T

if __name__ == "__main__":
    steps = T.Compose([T.RandomResizedCrop((6, 4)), T.RandomHorizontalFlip(), T.ColorJitter(0.4), T.PILToTensor()])
    data = datasets.FakeData(2, (3, 30, 9), transform=steps)
    for way in "fork", "spawn":
        torch.manual_seed(0)
        loader = torch.utils.data.DataLoader(data, num_workers=1, multiprocessing_context=way)
        print([int(images.sum()) for images, _ in loader])
"""
    )
    command = [sys.executable, "-m", "compat", "run", "--release", "0.9.0", "script.py"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == ["[9570, 10335]"] * 2


def test_scripting_keeps_the_old_default_and_says_nothing(recwarn):
    compat.install("1.5.10")
    steps = torch.nn.Sequential(transforms.Resize([5, 4]), transforms.RandomCrop(3), transforms.Normalize([0.0], [2.0]))
    image = torch.rand(3, 21, 14)
    results = []
    for each in steps, torch.jit.script(steps):
        torch.manual_seed(0)
        results.append(each(image))
    assert torch.equal(*results)
    assert not [each for each in recwarn if "TorchScript compiles" in str(each.message)]


def test_scripting_a_transform_whose_draws_differ_warns():
    compat.install("1.1.8", torch="1.7")
    with pytest.warns(UserWarning, match="TorchScript compiles today's `ColorJitter"):
        jitter = torch.jit.script(transforms.ColorJitter(0.5))
    assert jitter(torch.rand(3, 4, 4)).shape == (3, 4, 4)


def test_a_crop_that_does_not_fit_is_refused():
    compat.install("0.9.0")
    with pytest.raises(ValueError, match="does not fit"):
        transforms.RandomCrop(15)(picture())


class Jpegs(torch.utils.data.Dataset):
    def __len__(self):
        return 2

    def __getitem__(self, index):
        return np.array(Image.open("a.jpg"))


@pytest.mark.slow
def test_workers_warn_of_jpeg_once_in_all(monkeypatch, tmp_path):
    compat.install("0.9.0")
    picture().save("a.jpg")
    monkeypatch.setattr("compat.drift.vision.pillow_jpeg._decoder", lambda: None)

    def note(message, place):
        with open("said", "a") as file:
            print(place[0], file=file)

    monkeypatch.setattr("compat.drift.notices.warn_difference", note)
    loader = DataLoader(Jpegs(), num_workers=1, multiprocessing_context="fork")
    assert len([*loader, *loader]) == 4
    assert (tmp_path / "said").read_text().splitlines() == [__file__]
    assert any("decoded JPEG" in line for line in compat.diagnostics.summary.lines())
