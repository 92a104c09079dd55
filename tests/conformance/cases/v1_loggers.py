# releases: 1.1.8 1.4.9 1.5.10 1.6.5 1.8.6 1.9.5
"""Default names, `prefix`, `sub_dir`, what `trainer.logger` is for several loggers, and where checkpoints go."""

import csv
import os

import probe
import pytorch_lightning as pl
import torch
from pytorch_lightning.loggers import CSVLogger, TensorBoardLogger
from torch.nn import functional as F


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def training_step(self, batch, batch_idx):
        loss = F.mse_loss(self.net(batch[0]), batch[1])
        self.log("error", loss)
        return loss

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


board = TensorBoardLogger("boards", **({"sub_dir": "part"} if probe.at_least("1.4") else {}))
table = CSVLogger("tables", prefix="run")
trainer = pl.Trainer(max_epochs=1, logger=[board, table], log_every_n_steps=1)
trainer.fit(Model(), probe.loader())
probe.note("folders", [board.log_dir, table.log_dir, os.path.relpath(trainer.checkpoint_callback.dirpath)])
probe.note("logger", [type(trainer.logger).__name__, trainer.logger.name, trainer.logger.version])
with open(os.path.join(table.log_dir, "metrics.csv")) as file:
    probe.note("rows", [sorted((name, float(cell)) for name, cell in row.items()) for row in csv.DictReader(file)])
probe.note("a list of one", type(pl.Trainer(logger=[table]).logger).__name__)
