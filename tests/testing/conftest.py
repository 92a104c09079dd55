import os
import sys
from importlib import import_module

import pytest

PLUGIN = "pytest_lightning_compat"

MODELS = """
import pytorch_lightning as pl
import registry
import torch

IMPORTED_UNDER = getattr(pl, "__version__", "0.4")


@registry.register
class Model(pl.LightningModule):
    rate = 0.1

    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(1))

    def training_step(self, batch, batch_idx):
        loss = (self.weight * batch).sum()
        return {"loss": loss, "log": {"train_loss": loss}}

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=self.rate)

    def train_dataloader(self):
        return torch.utils.data.DataLoader(torch.ones(3))
"""
REGISTRY = """
CLASSES = {}


def register(cls):
    assert cls.__name__ not in CLASSES
    return CLASSES.setdefault(cls.__name__, cls)
"""


def pytest_configure(config):
    config.pluginmanager.import_plugin("pytester")  # only the topmost conftest.py may have `pytest_plugins`


@pytest.fixture(scope="session")
def _preloaded():
    """pytester forgets each module that a run imported, and these cannot be imported twice."""
    for name in ("legacy.trainer", "testing.session", "traces.observer.session"):
        import_module(f"compat.{name}")
    import_module("torch._dynamo")


@pytest.fixture
def project(pytester, monkeypatch, _preloaded):
    """A project with an old-style models.py. Its pytest runs load our plugin alone."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTEST_PLUGINS", PLUGIN)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # files are rewritten within one second
    pytester.makepyfile(models=MODELS, registry=REGISTRY)
    environment = os.environ.get("COMPAT_INSTALL"), list(sys.meta_path)
    yield pytester
    assert (os.environ.get("COMPAT_INSTALL"), sys.meta_path) == environment
