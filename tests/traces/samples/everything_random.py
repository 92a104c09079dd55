"""A 0.9 script that shuffles, augments and drops out in every way that the recorder has a rule for.

real_0.9.0.trace is this script on the real Lightning 0.9.0 and torch 1.6:

    lightning-compat record -o real_0.9.0.trace --python OLD_PYTHON everything_random.py
"""

import random

import numpy as np
import pytorch_lightning as pl
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset, SubsetRandomSampler, WeightedRandomSampler


class Jittered(Dataset):
    def __init__(self, rows):
        self.sequences = torch.randn(rows, 5, 4)

    def __len__(self):
        return len(self.sequences)

    def __getitem__(self, row):
        jitter = random.random() + np.random.rand() + torch.rand(1)  # noqa: NPY002
        return self.sequences[row] + 0.1 * jitter, self.sequences[row].mean()


class Regressor(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(4, 4, num_layers=2, dropout=0.3, batch_first=True)
        self.rnn = nn.RNN(4, 4, num_layers=2, dropout=0.3)
        self.attention = nn.MultiheadAttention(4, 2, dropout=0.3)
        self.channels = nn.Dropout2d(0.2)
        self.head = nn.Sequential(nn.BatchNorm1d(4), nn.Dropout(0.2), nn.AlphaDropout(0.1), nn.Linear(4, 1))

    def loss_on(self, batch):
        x, y = batch
        x = self.rnn(self.lstm(x)[0].transpose(0, 1))[0]
        x = x + self.attention(x, x, x, need_weights=False)[0]
        x = self.channels(x.unsqueeze(-1)).squeeze(-1).mean(0)
        return nn.functional.mse_loss(self.head(x * torch.empty_like(x).bernoulli_(0.9)).squeeze(1), y)

    def training_step(self, batch, batch_idx):
        loss = self.loss_on(batch)
        return {"loss": loss, "log": {"train_loss": loss}}

    def validation_step(self, batch, batch_idx):
        return {"loss": self.loss_on(batch)}

    def validation_epoch_end(self, outputs):
        loss = torch.stack([output["loss"] for output in outputs]).mean()
        return {"val_loss": loss, "log": {"val_loss": loss}}

    def test_step(self, batch, batch_idx):
        return self.validation_step(batch, batch_idx)

    def test_epoch_end(self, outputs):
        return {"log": {"test_loss": self.validation_epoch_end(outputs)["val_loss"]}}

    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), lr=0.05, momentum=0.9)
        return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, 1, gamma=0.5)]

    def train_dataloader(self):
        return DataLoader(Jittered(32), batch_size=8, shuffle=True)

    def val_dataloader(self):
        return DataLoader(Jittered(20), batch_size=8, sampler=SubsetRandomSampler(range(2, 20)))

    def test_dataloader(self):
        return DataLoader(Jittered(8), batch_size=8, sampler=WeightedRandomSampler(range(1, 9), 16))


if __name__ == "__main__":
    torch.set_default_dtype(torch.float64)
    trainer = pl.Trainer(max_epochs=3, progress_bar_refresh_rate=0, weights_summary=None)
    trainer.fit(Regressor())
    trainer.test()
