"""What `check` believes of Lightning 2 and of other libraries is true of those that are installed."""

import inspect
import json
import re
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from pkgutil import resolve_name
from types import SimpleNamespace

import lightning.pytorch as pl
import numpy
import pytest
import torch
import torchmetrics
from check import lightning2_table

import compat
from compat.diagnostics import RULES
from compat.drift.patching import Changes
from compat.drift.python import numpy_names
from compat.releases.libraries.numpy import REMOVED
from compat.tools.check import guide
from compat.tools.constructs import attribute_tables, library_names, library_tables, old_torchmetrics, removed_hooks
from compat.tools.editing.helpers import stock

_PINS = (Path(__file__).parents[2] / "requirements-dev.txt").read_text().split()
on_the_pinned_versions = pytest.mark.skipif(
    any(f"{name}=={version(name).partition('+')[0]}" not in _PINS for name in ("lightning", "numpy", "torch")),
    reason="the tables describe the versions in requirements-dev.txt",
)


@on_the_pinned_versions
def test_the_generated_table_is_that_of_the_installed_lightning():
    """If it is not: python tests/check/lightning2_table.py"""
    assert json.loads(lightning2_table.TABLE.read_text()) | {"about": ""} == lightning2_table.table() | {"about": ""}


def test_what_is_listed_as_gone_is_gone():
    instances = {
        "Trainer": pl.Trainer(logger=False, accelerator="cpu"),
        "LightningModule": pl.LightningModule(),
        "LightningDataModule": pl.LightningDataModule(),
        "Callback": pl.Callback(),
        "ModelCheckpoint": pl.callbacks.ModelCheckpoint(),
        "EarlyStopping": pl.callbacks.EarlyStopping("loss"),
        "ProgressBar": pl.callbacks.ProgressBar(),
        "ProgressBarBase": pl.callbacks.ProgressBar(),
        "TQDMProgressBar": pl.callbacks.TQDMProgressBar(),
        "Logger": pl.loggers.CSVLogger("logs"),
    }
    for owner, names in (*attribute_tables.GONE.items(), *removed_hooks.REMOVED.items()):
        assert not names & set(dir(instances[owner])), owner


@pytest.mark.filterwarnings("ignore")
@on_the_pinned_versions
def test_the_removed_names_of_libraries_are_gone_or_only_raise():
    going = {"torch.cholesky", "torch.qr", "numpy.row_stack"}  # only the newest versions lack these
    names = {*library_tables.SUCCESSORS, *library_tables.WITHOUT_SUCCESSOR, *(f"numpy.{name}" for name in REMOVED)}
    for dotted in names - going - {"inspect.getargspec"}:  # which is there until Python 3.11
        with pytest.raises((RuntimeError, TypeError, AttributeError, ImportError)):
            resolve_name(dotted)(torch.eye(2))


@on_the_pinned_versions
def test_every_name_that_run_puts_back_is_found_and_its_successor_exists(monkeypatch):
    for library in "torchvision", "torchaudio", "PIL.ImageFont", "PIL.ImageMath", "yaml", "fractions":
        import_module(library)
    added, add = set(), Changes.add

    def noting(changes, owner, name, value):
        if inspect.ismodule(owner) and not hasattr(owner, name):
            added.add(f"{owner.__name__}.{name}")
        add(changes, owner, name, value)

    monkeypatch.setattr(Changes, "add", noting)
    with compat.installed("0.9.0"):
        assert len(added) > 200
    # `mobilenet` gets all that its successor imports, and `zip` is no name of the schedulers' own.
    names = {name for name in added if not re.search(r"^numpy\.|\.mobilenet\.|\.zip$", name)}
    assert {name for name in names if not library_names.gone_part(name)} == set()
    for new in filter(None, map(library_names.entry_for, {*names, *library_tables.SUCCESSORS})):
        file, _, name = new.rpartition(":")
        assert new.startswith("=") or (f" {name}" in stock(file) if file else resolve_name(new)) is not False


def test_what_is_said_of_torchmetrics_is_true():
    homes = torchmetrics, torchmetrics.functional
    assert not [name for name in old_torchmetrics.GONE for home in homes if hasattr(home, name)]
    for name in old_torchmetrics.NEED_TASK:
        found = getattr(torchmetrics, name).__new__ if name[0].isupper() else getattr(torchmetrics.functional, name)
        assert inspect.signature(found).parameters["task"].default is inspect.Parameter.empty, name


@on_the_pinned_versions
def test_every_numpy_name_that_run_puts_back_is_found():
    added = []
    numpy_names.apply(numpy, SimpleNamespace(add=lambda _, name, __: added.append(name)))
    assert set(added).difference(vars(numpy)) <= REMOVED


def test_the_names_that_the_guide_offers_for_removed_imports_exist():
    offered = re.findall(r"`((?:callbacks|loggers|profilers|strategies|utilities)\.[\w.]+)`", guide.section("LC401"))
    assert len(offered) > 5
    for path in offered:
        module, _, name = path.rpartition(".")
        assert hasattr(import_module(f"lightning.pytorch.{module}"), name), path


def test_rules_wait_only_for_other_rules_and_imports_go_last():
    assert all(set(rule.first) <= RULES.keys() - {code} for code, rule in RULES.items())
    assert not any("LC402" in rule.first for rule in RULES.values())
