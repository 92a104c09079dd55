"""A script that runs on every 1.x and on Lightning 2.

real_1.5.10.trace is this script on the real Lightning 1.5.10 and torch 1.12:

    lightning-compat record -o real_1.5.10.trace --python OLD_PYTHON any_1_x.py
"""

import pytorch_lightning as pl
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


class Data(pl.LightningDataModule):
    def __init__(self):
        super().__init__()
        self.rows = TensorDataset(torch.randn(22, 4), torch.randn(22, 1))

    def train_dataloader(self):
        return DataLoader(self.rows, batch_size=4, shuffle=True)

    def val_dataloader(self):
        return DataLoader(self.rows, batch_size=11, shuffle=True)

    def test_dataloader(self):
        return DataLoader(self.rows, batch_size=11)


class Regressor(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = nn.Sequential(nn.Linear(4, 6), nn.Dropout(0.3), nn.Linear(6, 1))

    def loss_on(self, batch, name):
        x, y = batch
        loss = nn.functional.mse_loss(self.net(x + 0.1 * torch.randn_like(x)), y)
        self.log(name, loss)
        return loss

    def training_step(self, batch, batch_idx):
        return self.loss_on(batch, "train_loss")

    def validation_step(self, batch, batch_idx):
        self.loss_on(batch, "val_loss")

    def test_step(self, batch, batch_idx):
        self.loss_on(batch, "test_loss")

    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), lr=0.05, momentum=0.9)
        return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, 1, gamma=0.5)]


if __name__ == "__main__":
    torch.set_default_dtype(torch.float64)
    model, data = Regressor(), Data()
    trainer = pl.Trainer(max_epochs=2, callbacks=[pl.callbacks.ModelCheckpoint(monitor="val_loss")])
    trainer.fit(model, datamodule=data)
    trainer.test(model, datamodule=data)
