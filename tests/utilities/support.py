"""A module of 1.x that saves its hyperparameters."""

import torch


def linear(pl):
    class Linear(pl.LightningModule):
        def __init__(self, rate=0.1):
            super().__init__()
            self.save_hyperparameters()
            self.net = torch.nn.LazyLinear(1)

        def training_step(self, batch, batch_idx):
            return self.net(batch[0].float()).square().mean()

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), self.hparams.rate)

    return Linear
