"""A module of one linear layer whose step returns the loss itself, as 1.1 to 1.9 take it."""

import torch
from torch.utils.data import DataLoader, TensorDataset

QUIET = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False, "enable_model_summary": False}


def loader(rows=6):
    return DataLoader(TensorDataset(torch.arange(float(rows))[:, None]), batch_size=2)


def module_of(pl, **methods):
    class Model(pl.LightningModule):
        def __init__(self):
            super().__init__()
            self.net = torch.nn.Linear(1, 1)

        def forward(self, batch):
            return self.net(batch[0])

        def training_step(self, batch, batch_idx):
            return self(batch).square().mean()

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), lr=0.01)

    return type("Custom", (Model,), methods)()


def fit(pl, module=None, loaders=None, **options):
    trainer = pl.Trainer(**{"max_epochs": 1, "logger": False} | options)
    trainer.fit(module or module_of(pl), loaders or (None if module else loader()))
    return trainer
