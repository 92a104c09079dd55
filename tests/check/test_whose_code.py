"""Following names across files, and leaving alone what is not old Lightning."""

from pathlib import Path

import lightning.pytorch
import pytest

from compat.tools.analysis.sources import read_sources
from compat.tools.check import find

HOOK = "    def validation_end(self, outputs): ..."
MODERN = """
    import {package} as pl
    import torch

    class Model(pl.LightningModule):
        def validation_step(self, batch, batch_idx):
            self.log("val_acc", 1)
            return {{"val_acc": 1}}

        def on_train_epoch_end(self):
            self.on_epoch_end()

        def on_epoch_end(self): ...
        def on_test_batch_start(self, batch, batch_idx, dataloader_idx): ...

    pl.Trainer(callbacks=[pl.callbacks.ModelCheckpoint("out"), pl.callbacks.EarlyStopping(monitor="val_acc")])
    torch.load("weights.pt")
"""


@pytest.mark.parametrize(
    ("opening", "base"),
    [
        ("from app.models.base import Base", "Base"),
        ("from app.models import Exported as Renamed", "Renamed"),
        ("import app.models.base", "app.models.base.Base"),
        ("from .base import *", "Base"),
        ("from .. import models", "models.base.Base"),
        ("from base import Base", "Base"),
        ("from app.models.base import ptl", "ptl.LightningModule"),
        ("from app.models.base import Base; Alias = Base", "Alias"),
    ],
)
def test_a_base_class_is_found_in_another_file(marked, opening, base):
    marked({
        "app/models/__init__.py": "from app.models.base import Base as Exported",
        "app/models/base.py": "import pytorch_lightning as ptl  # LC402\nclass Base(ptl.LightningModule): ...",
        "app/models/child.py": f"{opening}\nclass Child({base}):\n{HOOK}  # LC201!",
    })  # fmt: skip


def test_two_classes_of_one_name_are_told_apart(marked):
    marked({
        "new/base.py": "from torch import nn\nclass Base(nn.Module): ...",
        "new/child.py": f"from base import Base\nclass Child(Base):\n{HOOK}",
        "old/base.py": "from lightning import LightningModule\nclass Base(LightningModule): ...",
        "old/child.py": f"from base import Base\nclass Child(Base):\n{HOOK}  # LC201!",
    })  # fmt: skip


def test_a_file_that_is_checked_alone_still_has_its_base(write, check):
    write({
        "base.py": "import pytorch_lightning as pl\nclass Base(pl.LightningModule):\n    def test_end(self, o): ...",
        "child.py": f"from base import Base\nclass Child(Base):\n{HOOK}",
    })  # fmt: skip
    assert [(each["path"], each["code"]) for each in check("child.py")[1]["findings"]] == [("child.py", "LC201")]


def test_mixins_and_bases_from_other_packages(marked):
    marked("""
        from pl_bolts.models import VAE

        class Evaluating:
            def validation_end(self, outputs): ...  # LC201!

        class Model(Evaluating, pl.LightningModule): ...

        class Tuned(VAE):
            def configure_optimizers(self): ...
            def on_epoch_end(self): ...  # LC204!
    """)


def test_code_that_is_not_lightnings_is_left_alone(marked):
    marked("""
        import keras
        from transformers import Trainer

        class Plain(torch.nn.Module):
            def __init__(self, hparams):
                self.hparams = hparams
            def configure_optimizers(self): ...
            def training_step(self, batch, batch_idx):
                return {"log": self.trainer.use_dp}
            def validation_epoch_end(self, outputs): ...

        class Watcher(keras.callbacks.Callback):
            def on_epoch_end(self, epoch, logs): ...

        class ModelCheckpoint:
            def __init__(self, filepath): ...

        def report(trainer):
            return trainer.batch_idx

        Trainer(gpus=1).fit(train_dataloader=None), ModelCheckpoint(filepath="x")
        text = "pl.Trainer(gpus=1)"  # self.hparams = hparams
    """)


def test_cycles_end(marked):
    marked({
        "a.py": "from b import *\nfrom b import B, x\nclass A(B): ...\ny = x\ny.use_dp\ndef f(): return f()\nf().gpus",
        "b.py": "from a import *\nfrom a import A, y\nclass B(A): ...\nx = y\nclass C(C): ...",
    })  # fmt: skip


@pytest.mark.parametrize(("package", "release"), [("lightning.pytorch", "0.9.0"), ("pytorch_lightning", None)])
def test_code_that_is_right_for_lightning_2_has_no_finding(marked, package, release):
    marked({"model.py": MODERN.format(package=package)}, release)


@pytest.mark.parametrize("pin", ["", "pytorch-lightning==2.2.0", "lightning>=2"])
def test_a_project_on_lightning_2_passes(write, check, pin):
    write({"model.py": MODERN.format(package="pytorch_lightning"), "requirements.txt": pin})
    status, report = check()
    assert (status, report["findings"]) == (0, [])


def test_the_same_code_is_reported_when_it_is_pinned_to_an_old_release(write, check):
    write({"model.py": MODERN.format(package="pytorch_lightning"), "requirements.txt": "pytorch-lightning==0.9.0"})
    assert {each["code"] for each in check()[1]["findings"]} == {
        "LC205",
        "LC304",
        "LC307",
        "LC402",
        "LC502",
        "LC603",
    }


def test_lightning_2s_own_callbacks_and_demos_have_no_finding():
    package = Path(lightning.pytorch.__file__).parent
    sources, problems = read_sources([*package.glob("callbacks/**/*.py"), *package.glob("demos/*.py")])
    assert len(sources) > 20
    assert (find(sources, None), problems) == ([], [])
