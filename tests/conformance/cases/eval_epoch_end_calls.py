# releases: 0.8.5 1.0.8
"""When `validation_epoch_end` is called: under an interval, with more sanity steps than batches, and around a test."""

import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def forward(self, x):
        return self.net(x)

    def loss(self, batch):
        return F.mse_loss(self(batch[0]), batch[1])

    def training_step(self, batch, batch_idx):
        loss = self.loss(batch)
        return {"loss": loss, "log": {"error": loss}}

    def validation_step(self, batch, batch_idx):
        return {"val_loss": self.loss(batch)}

    def validation_epoch_end(self, outputs):
        probe.note("validated", [self.trainer.global_step, len(outputs)])
        return {"val_loss": torch.tensor(1.0)}

    def val_dataloader(self):
        return probe.loader(4, seed=1)

    def test_step(self, batch, batch_idx):
        return {"val_loss": self.loss(batch)}

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


def fit(model, **arguments):
    trainer = pl.Trainer(**{"max_epochs": 2, "logger": False, "checkpoint_callback": False, **arguments})
    trainer.fit(model, probe.loader(20))
    probe.weights(model)
    return trainer


fit(Model(), val_check_interval=2, num_sanity_val_steps=3)
model = Model()
fit(model).test(model, probe.loader(8, seed=2))
