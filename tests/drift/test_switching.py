import importlib
import inspect
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.optim import lr_scheduler

from compat import drift
from compat.drift.patching import Changes
from compat.releases import find_release

RELEASE = find_release("0.9.0")


@pytest.fixture(autouse=True)
def _undone():
    yield
    drift.undo()


def snapshot():
    targets = [name for names in drift.PATCHES.values() for name in names]
    modules = [importlib.import_module(name) for name in targets if importlib.util.find_spec(name.partition(".")[0])]
    modules += [torch._VF, torch._utils, torch.nn.functional, torch.serialization, torch.functional]
    packages = [torch, torch.nn, torch.optim, lr_scheduler, torch.utils.data, torch.utils.data.dataloader, random]
    classes = [
        value for package in packages for value in vars(package).values() if type(value) in (type, type(torch.Tensor))
    ]
    owners = [*modules, *classes, torch.distributions.Distribution]
    names = {(id(owner), name): id(value) for owner in owners for name, value in vars(owner).items()}
    return names, type(torch.fft), list(sys.meta_path), "torch._six" in sys.modules


def test_undo_leaves_no_trace():
    drift.apply(RELEASE)  # the first time imports things
    drift.undo()
    before = snapshot()
    drift.apply(RELEASE)
    drift.apply(RELEASE)
    assert snapshot() != before
    drift.undo()
    assert snapshot() == before


def test_undo_keeps_what_the_script_patched_since():
    drift.apply(RELEASE)
    vars(np)["int"] = np.int64
    drift.undo()
    assert vars(np).pop("int") is np.int64


def test_each_patch_has_its_own_switch():
    drift.apply(RELEASE, without=["numpy_names"])
    assert hasattr(torch, "rfft")
    assert "asscalar" not in vars(np)
    with pytest.raises(ValueError, match="no drift patch 'numpy'"):
        drift.apply(RELEASE, without=["numpy"])


def test_the_docs_list_every_patch():
    manual = "".join(page.read_text() for page in (Path(__file__).parents[2] / "docs").glob("drift*.md"))
    assert [name for name in drift.PATCHES if f"`{name}`" not in manual] == []


@pytest.mark.parametrize("stopped", [False, True])
def test_a_watcher_acts_after_the_import_and_keeps_the_real_loader(stopped, monkeypatch):
    Path("watched.py").write_text("value = 1")
    monkeypatch.syspath_prepend(".")
    changes = Changes()
    changes.when_imported(["watched"], lambda module: setattr(module, "value", module.value + 1))
    if stopped:
        changes.undo()
    module = importlib.import_module("watched")
    changes.undo()
    del sys.modules["watched"]

    assert module.value == (1 if stopped else 2)
    assert type(module.__loader__) is type(module.__spec__.loader) is importlib.machinery.SourceFileLoader


@pytest.mark.slow
def test_nothing_heavy_is_imported_until_the_script_does():
    script = """
import sys
import compat.checkpoints.trust, compat.drift, compat.releases
compat.drift.apply(compat.releases.find_release("0.9.0"))
assert not {"torch", "numpy", "PIL", "yaml"} & set(sys.modules)
from compat.checkpoints.loading import load_checkpoint
from torch._six import inf
from numpy import Inf
from PIL.Image import ANTIALIAS
from fractions import gcd
import sklearn.linear_model, pandas
print(inf == Inf, gcd(4, 6))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert (done.stdout, done.stderr) == ("True 2\n", "")


class TestVerbose:
    @pytest.fixture
    def optimizer(self):
        drift.apply(RELEASE)
        return torch.optim.SGD([torch.nn.Parameter(torch.ones(1))], lr=1.0)

    @pytest.mark.parametrize("verbose", [False, True])
    def test_reports_a_change(self, optimizer, verbose, capsys):
        scheduler = lr_scheduler.StepLR(optimizer, 2, 0.5, verbose=verbose)
        optimizer.step()
        scheduler.step()
        scheduler.step()
        said = "Scheduler step 2: the learning rate of group 0 is now 5.0000e-01\n"
        assert capsys.readouterr().out == said * verbose

    def test_a_subclass_passes_it_on(self, optimizer):
        class Halved(lr_scheduler._LRScheduler):
            def __init__(self, optimizer):
                super().__init__(optimizer, -1, True)

            def get_lr(self):
                return [0.5]

        assert Halved(optimizer).verbose
        assert optimizer.param_groups[0]["lr"] == 0.5

    def test_is_in_the_signature(self, optimizer):
        assert list(inspect.signature(lr_scheduler.ReduceLROnPlateau).parameters)[4:6] == ["verbose", "threshold"]
