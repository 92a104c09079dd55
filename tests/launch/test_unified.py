"""A project that pins the distribution `lightning` at 1.8 or 1.9."""

import builtins
import runpy
import sys
from pathlib import Path

import pytest

import compat
from compat.detection import other_pins
from compat.releases import find_release

SPELLINGS = """
import importlib
import lightning as L
import lightning.pytorch as pl
import lightning.pytorch.callbacks
from lightning import Trainer
from lightning.pytorch.utilities.seed import seed_everything

found = [
    L.Trainer, Trainer, pl.Trainer, lightning.pytorch.Trainer, importlib.import_module("lightning.pytorch").Trainer,
    __import__("lightning.pytorch", fromlist=["Trainer"]).Trainer,
]
"""


@pytest.fixture
def pinned(write):
    def install(version):
        write("requirements.txt", f"lightning=={version}\n")
        write("train.py", SPELLINGS)
        compat.install()

    yield install
    compat.uninstall()


@pytest.mark.parametrize(
    ("version", "part", "name"), [("1.8.6", "lite", "LightningLite"), ("1.9.5", "fabric", "Fabric")]
)
def test_its_own_code_gets_the_release(pinned, write, version, part, name):
    statement = builtins.__import__
    pinned(version)
    seen = runpy.run_path("train.py")
    assert set(seen["found"]) == {sys.modules["pytorch_lightning"].Trainer}
    assert seen["L"].__version__ == version
    lite = runpy.run_path(write("lite.py", f"from lightning.{part} import {name} as Lite"))["Lite"]
    assert lite is getattr(seen["L"], name) is getattr(sys.modules[f"lightning_{part}"], name)
    with pytest.raises(ModuleNotFoundError, match=r"lightning\.app is not supported"):
        runpy.run_path(write("app.py", "import lightning.app"))
    compat.uninstall()
    assert builtins.__import__ is statement


def test_libraries_get_lightning_2_unless_they_read_the_projects_configuration(pinned, write):
    pinned("1.9.5")
    library = write(
        f"{Path.cwd()}/site-packages/library/part.py", "from lightning.pytorch import __version__ as version"
    )
    assert runpy.run_path(library, run_name="library.part")["version"].startswith("2.")
    assert runpy.run_path(library, run_name="hydra.utils_of_ours")["version"] == "1.9.5"


@pytest.mark.parametrize(
    ("pin", "imports", "expected"),
    [
        ("lightning>=1.9", "lightning", True),
        ("lightning==1.9.5", "lightning, pytorch_lightning", True),
        ("lightning>=1.9", "lightning, pytorch_lightning", False),
        ("pytorch-lightning==1.9.5", "lightning, pytorch_lightning", False),
        ("pytorch-lightning==1.9.5\nlightning==2.1.0", "lightning, pytorch_lightning", False),
    ],
)
def test_code_that_is_being_moved_keeps_lightning_2(write, pin, imports, expected):
    write("requirements.txt", pin)
    assert other_pins(find_release("1.9.5"), Path(write("train.py", f"import {imports}"))).unified is expected
