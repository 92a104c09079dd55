"""Files from before torch 1.6, on a torch whose safe reader takes only archives."""

import io
import pickle
from pathlib import Path

import pytest
import torch

from compat.checkpoints.errors import UnreadableCheckpoint, UntrustedCheckpoint
from compat.checkpoints.loading import load_checkpoint, load_object

FILES = Path(__file__).parents[1] / "conformance" / "files"


@pytest.fixture(autouse=True)
def _as_on_torch_2_16(monkeypatch):
    def refuse(*args, **kwargs):
        raise pickle.UnpicklingError("not in the zipfile format")

    monkeypatch.setattr(torch.serialization, "_legacy_load", refuse)


def saved(*objects):
    file = io.BytesIO()
    for each in objects:
        torch.save(each, file, _use_new_zipfile_serialization=False)
    file.seek(0)
    return file


@pytest.mark.parametrize("release", ["0.6.0", "0.10.0"])
def test_a_real_file_gives_what_its_archive_does(release):
    old, archive = (load_checkpoint(FILES / f"{release}-{kind}.ckpt") for kind in ("nonzip", "zip"))
    assert old.keys() == archive.keys()
    torch.testing.assert_close(old["state_dict"], archive["state_dict"], rtol=0, atol=0)


def test_types_views_and_sharing_survive_and_the_next_object_follows():
    grid = torch.arange(6.0).reshape(2, 3)
    values = {"grid": grid, "column": grid[:, 1], "nothing": torch.zeros(0), "none": None}
    values |= {str(dtype): grid.to(dtype) for dtype in (torch.bool, torch.half, torch.long, torch.double)}
    file = saved(values, "next")
    loaded = load_object(file)
    torch.testing.assert_close(loaded, values, rtol=0, atol=0)
    assert loaded["column"].data_ptr() == loaded["grid"][0, 1].data_ptr()
    assert load_object(file) == "next"


def test_a_file_that_is_cut_in_a_tensor_is_refused():
    with pytest.raises(UnreadableCheckpoint, match="cut short"):
        load_object(io.BytesIO(saved(torch.ones(9)).read()[:-1]))


def test_a_whole_module_still_needs_trust():
    with pytest.raises(UntrustedCheckpoint, match="Linear"):
        load_object(saved(torch.nn.Linear(1, 1)))
