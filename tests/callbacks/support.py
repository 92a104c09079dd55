"""A module of 1.x with a score that improves, and a fit of it with given callbacks."""

import torch
from conformance import probe


def model_of(pl, scores=(0.5, 0.25, 0.125, 0.0625)):
    class Model(pl.LightningModule):
        def __init__(self):
            super().__init__()
            self.net, self.lr, self.batch_size = probe.init(torch.nn.Linear(4, 1)), 0.1, 4

        def train_dataloader(self):
            return probe.loader(8, self.batch_size)

        def val_dataloader(self):
            return probe.loader(4)

        def training_step(self, batch, batch_idx):
            return torch.nn.functional.mse_loss(self.net(batch[0]), batch[1])

        def validation_step(self, batch, batch_idx):
            self.log("score", scores[min(self.current_epoch, len(scores) - 1)])

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), lr=self.lr)

    return Model()


def fit(pl, *callbacks, model=None, ckpt_path=None, **options):
    trainer = pl.Trainer(**{"max_epochs": 2, "logger": False, "callbacks": list(callbacks)} | options)
    trainer.fit(model or model_of(pl), ckpt_path=ckpt_path)
    return trainer
