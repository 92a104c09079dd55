"""What `check` believes of Lightning 2 and of other libraries is true of those that are installed."""

import inspect
import json
import re
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

import lightning.pytorch as pl
import numpy
import pytest
import torch
import torchmetrics
from check import lightning2_table

from compat.diagnostics import RULES
from compat.drift.python import numpy_names
from compat.releases.libraries.numpy import REMOVED
from compat.tools.check import guide
from compat.tools.constructs import attribute_tables, library_names, old_torchmetrics, removed_hooks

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
    for dotted in (*library_names.GONE, *(f"numpy.{name}" for name in REMOVED - {"row_stack"})):
        module, _, name = dotted.rpartition(".")
        if (left := getattr(import_module(module), name, None)) and dotted != "inspect.getargspec":  # until 3.11
            with pytest.raises((RuntimeError, TypeError)):
                left(torch.eye(2))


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
