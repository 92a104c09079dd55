# releases: 0.5.2.1 0.5.3.2 0.6.0 0.7.3 0.7.5 0.7.6 0.8.1 0.8.4
"""Building a loader draws random numbers here, so the weights show how often, and when, each was asked for."""
import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F
from torch.utils.data import DataLoader, random_split


def some_rows(count, **options):
    return DataLoader(random_split(probe.dataset(rows=20), [count, 20 - count])[0], batch_size=4, **options)


def as_required(method):
    return method if probe.at_least("0.7.0") else pl.data_loader(method)


class Model(pl.LightningModule):
    def __init__(self, hparams=None):  # 0.8.1 passes them to any module that it rebuilds
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def forward(self, x):
        return self.net(x + 0.1 * torch.rand_like(x))

    def training_step(self, batch, batch_idx):
        return {"loss": F.mse_loss(self(batch[0]), batch[1])}

    def validation_step(self, batch, batch_idx):
        return F.mse_loss(self(batch[0]), batch[1])

    def validation_end(self, outputs):
        probe.note("evaluated", outputs)
        return {"val_loss": torch.stack(outputs).mean()}

    test_step, test_end = validation_step, validation_end

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)

    def train_dataloader(self):
        return some_rows(12, shuffle=True)

    @as_required
    def val_dataloader(self):
        return some_rows(16)

    @as_required
    def test_dataloader(self):
        return some_rows(4)


torch.manual_seed(3)
model = Model()
trainer = pl.Trainer(**{"max_epochs" if probe.at_least("0.6.0") else "max_nb_epochs": 2})
trainer.fit(model)
probe.weights(model)
trainer.test()
probe.note("next draw", torch.rand(1))
