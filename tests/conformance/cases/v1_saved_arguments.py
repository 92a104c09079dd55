# releases: 1.3.8 1.4.9 1.5.10 1.6.5 1.7.7 1.9.5
"""Whose arguments `save_hyperparameters` keeps. From 1.5 it takes in the constructors around the caller's, and those
win: any object's, and from 1.7 a module's.
"""

import probe
import pytorch_lightning as pl
import torch


class Base(pl.LightningModule):
    def __init__(self, rate=1, layer=None, **more):
        super().__init__()
        self.save_hyperparameters(ignore="layer")


class Child(Base):
    def __init__(self, rate=2, width=3):
        super().__init__(rate * 10, torch.nn.Identity(), depth=4)


class Parent(pl.LightningModule):
    def __init__(self, rate=5):
        super().__init__()
        self.inner = Base(6)


class Experiment:
    def __init__(self, rate=7, seed=8):
        super().__init__()
        self.module = Base(9)


class Named(pl.LightningModule):
    def __init__(self, config, other=1):
        super().__init__()
        self.save_hyperparameters(dict(config))


for module in Child(), Parent().inner, Experiment().module, Named({"a": 1}):
    probe.note(type(module).__name__, [sorted(module.hparams.items()), module._hparams_name])
try:
    module.hparams = {}
except AttributeError:
    probe.note("assigning", "refused")
