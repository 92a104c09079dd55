"""What a fit of 1.2 to 1.5 has prepared in the script's process reaches the ranks that it really spawns."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """
import pytorch_lightning as pl
import torch


class Model(pl.LightningModule):
    def __init__(self, has_lambda):
        super().__init__()
        self.has_lambda = has_lambda

    def setup(self, stage):
        self.weight = torch.nn.Parameter(torch.ones(1, dtype=torch.float64))

    def training_step(self, batch, batch_idx):
        self.log("weight", self.weight.detach())
        return self.weight.square().sum()

    def configure_optimizers(self):
        optimizer, schedulers = torch.optim.Adam(self.parameters(), lr=0.1), torch.optim.lr_scheduler
        if self.has_lambda:
            return [optimizer], [schedulers.LambdaLR(optimizer, lambda epoch: 0.5**epoch)]
        return [optimizer], [schedulers.StepLR(optimizer, 1, 0.5)]


def fit(has_lambda, epochs, resume=None, **options):
    model = Model(has_lambda)
    trainer = pl.Trainer(max_epochs=epochs, replace_sampler_ddp=False, log_every_n_steps=1, **options)
    trainer.fit(model, torch.utils.data.DataLoader(torch.ones(2)), ckpt_path=resume)
    return model.weight.item(), trainer.checkpoint_callback.best_model_path


if __name__ == "__main__":
    for has_lambda in (False, True):
        _, path = fit(has_lambda, 1)
        strategy = "ddp_spawn" if has_lambda else "ddp_sharded_spawn"
        loggers = [pl.loggers.CSVLogger(strategy), pl.loggers.TensorBoardLogger(strategy, "events")]
        spawned, _ = fit(has_lambda, 3, path, strategy=strategy, num_processes=2, logger=loggers)
        alone, _ = fit(has_lambda, 3, path)
        assert abs(spawned - alone) < 1e-12, (spawned, alone)
"""


@pytest.mark.slow
@pytest.mark.warm
def test_layers_and_resumed_optimizers_reach_the_ranks():
    Path("train.py").write_text(SCRIPT)
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo", "MASTER_ADDR": "127.0.0.1"}
    command = [sys.executable, "-m", "compat", "run", "--release", "1.5.10", "train.py"]
    done = subprocess.run(command, env=os.environ | loopback, capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stderr
    (curves,) = Path("ddp_spawn").rglob("metrics.csv")
    assert len(curves.read_text().splitlines()) == 5
