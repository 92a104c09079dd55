"""Writes samples/ on Python 3.8 with torch 1.6, with one old release of Lightning on PYTHONPATH at a time.

0.8.5, 0.9.0 and 0.10.0:       make_samples.py argparse
0.8.5:                         make_samples.py one_cycle
0.8.1:                         make_samples.py counted_from_one
0.10.0, with OmegaConf 2.0.6:  make_samples.py values callbacks omegaconf
With OmegaConf 1.4.1:          make_samples.py omegaconf
1.1.8, 1.4.9, 1.5.10, 1.7.7 and 1.9.5, with torch 1.12:  make_samples.py fit
"""

import argparse
import collections
import datetime
import os
import pathlib
import sys

import numpy as np
import torch

SAMPLES = pathlib.Path(__file__).with_name("samples")
CONFIG = {
    "seed": 3,
    "home": "${env:COMPAT_TEST_HOME}",
    "model": {"rate": 0.05, "widths": [4, {"out": 1}], "seed": "${seed}", "name": "run-${seed}", "bias": None},
}


def values():
    """What people put in hyperparameters and in `on_save_checkpoint`."""
    return {
        "args": argparse.Namespace(rate=0.1, data=pathlib.Path("data/train"), inner=argparse.Namespace(depth=2)),
        "scalars": [np.float64(0.5), np.float32(1.5), np.int64(-3), np.bool_(True), np.str_("é"), np.str_("")],
        "arrays": [
            np.arange(6.0).reshape(2, 3),
            np.asfortranarray(np.arange(6, dtype=">i2").reshape(2, 3)),
            np.zeros((0, 2)),
            np.array(7),
            np.array(["cat", "horse"]),
            np.array([[None, {"a": 1}], [(1, 2), "b"]], dtype=object).T,
            np.array([(1, [2.0, 3.0])], dtype=[("id", "u1"), ("box", "f4", (2,))]),
            np.array(["2020-10-01"], dtype="datetime64[D]"),
        ],
        "plain": [range(2, 9, 3), slice(1, None), {1, 2}, frozenset([3]), b"", b"\xff", 2j, 10**30, float, np.float32],
        "times": [datetime.datetime(2020, 10, 1, 12, 30), datetime.date(2020, 1, 2), datetime.timedelta(hours=3)],
        "history": collections.defaultdict(list, loss=[np.float64(0.25)]),
        "milestones": collections.Counter([3, 5]),
        "torch": [torch.device("cuda", 1), torch.Size([2]), torch.float16],
    }


def fit_and_save(name, hparams, scheduler=None, **options):
    import pytorch_lightning as pl

    class Model(pl.LightningModule):
        def __init__(self, hparams):
            super().__init__()
            self.hparams = hparams
            self.net = torch.nn.Linear(1, 1)

        def forward(self, x):
            return self.net(x)

        def training_step(self, batch, batch_idx):
            return {"loss": self(batch).sum()}

        def configure_optimizers(self):
            optimizer = torch.optim.SGD(self.parameters(), lr=0.1)
            return ([optimizer], [scheduler(optimizer)]) if scheduler else optimizer

    trainer = pl.Trainer(max_epochs=1, logger=False, checkpoint_callback=False, **options)
    trainer.fit(Model(hparams), torch.utils.data.DataLoader(torch.ones(1, 1)))
    trainer.save_checkpoint(str(SAMPLES / f"{name}.ckpt"))


def write_argparse():
    import pytorch_lightning as pl

    hparams = pl.Trainer.add_argparse_args(argparse.ArgumentParser()).parse_args([])
    torch.save({"args": hparams}, str(SAMPLES / f"argparse-{pl.__version__}.ckpt"))


def write_omegaconf():
    import omegaconf

    os.environ["COMPAT_TEST_HOME"] = "then"
    config = omegaconf.OmegaConf.create(CONFIG)
    omegaconf.OmegaConf.set_struct(config, True)
    path = SAMPLES / f"omegaconf-{omegaconf.__version__}.ckpt"
    if omegaconf.__version__.startswith("1."):
        torch.save({"hyper_parameters": config}, str(path))
    else:
        fit_and_save(path.stem, config)
        torch.save({"hyper_parameters": config.model}, str(SAMPLES / "omegaconf-part.ckpt"))


def write_callbacks():
    import pytorch_lightning as pl

    class Counting(pl.Callback):
        def on_save_checkpoint(self, trainer, pl_module):
            return {"count": 4}

    Counting.__module__, Counting.__qualname__ = "__main__", "Counting"
    globals()["Counting"] = Counting
    fit_and_save("callbacks", {"rate": 0.1}, callbacks=[Counting(), pl.callbacks.EarlyStopping("loss", strict=False)])


def write_one_cycle():
    fit_and_save("one-cycle", {}, lambda optimizer: torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.1, total_steps=10))


def write_counted_from_one():
    fit_and_save("counted-from-one", {})


def write_fit():
    """Two epochs of three batches, with what a file of 1.x holds: callbacks, flags and a scheduler's function."""
    import pytorch_lightning as pl

    sys.path.insert(0, str(SAMPLES.parents[1] / "conformance"))
    import probe

    class Model(pl.LightningModule):
        def __init__(self, gpus, stage, anneal):
            super().__init__()
            self.save_hyperparameters()
            self.net = probe.init(torch.nn.Linear(4, 1), seed=3)

        def training_step(self, batch, batch_idx):
            return torch.nn.functional.mse_loss(self.net(batch[0]), batch[1])

        def validation_step(self, batch, batch_idx):
            self.log("val_loss", [0.5, 0.7][self.current_epoch])

        def configure_optimizers(self):
            optimizer = torch.optim.Adam(self.parameters(), lr=0.05)
            return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, 1, 0.5)]

    gpus = pl.Trainer.add_argparse_args(argparse.ArgumentParser()).parse_args([]).gpus
    stage = pl.trainer.states.RunningStage.TRAINING if hasattr(pl.trainer.states, "RunningStage") else "train"
    saver = pl.callbacks.ModelCheckpoint(dirpath="memory://saved", monitor="val_loss", save_last=True)
    timers = [pl.callbacks.Timer()] if hasattr(pl.callbacks, "Timer") else []
    trainer = pl.Trainer(max_epochs=2, logger=False, callbacks=[saver, pl.callbacks.EarlyStopping("val_loss"), *timers])
    trainer.fit(Model(gpus, stage, torch.optim.swa_utils.SWALR._cosine_anneal), probe.loader(), probe.loader(rows=4))
    (SAMPLES / f"fit-{pl.__version__}.ckpt").write_bytes(saver._fs.cat(saver.last_model_path))


def write_values():
    torch.save(values(), str(SAMPLES / "values.ckpt"))


if __name__ == "__main__":
    for kind in sys.argv[1:]:
        globals()[f"write_{kind}"]()
