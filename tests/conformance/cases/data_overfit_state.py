# releases: 0.9.0 0.10.0 1.0.8 1.2.10 1.4.9 1.5.10 1.7.7
"""From 0.10 to 1.5 overfitting evaluates on a copy of the training loader, which leaves the original's state alone."""
import random

import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F
from torch.utils.data import DataLoader, Dataset


class Augmented(Dataset):
    def __init__(self):
        self.rows, self.generator = probe.dataset(16), random.Random(0)

    def __len__(self):
        return len(self.rows)

    def __getitem__(self, index):
        x, y = self.rows[index]
        return x + self.generator.random(), y


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def training_step(self, batch, batch_idx):
        probe.note("trained", batch[0].sum())
        return {"loss": F.mse_loss(self.net(batch[0]), batch[1])}

    def validation_step(self, batch, batch_idx):
        probe.note("validated", batch[0].sum())

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


model = Model()
trainer = pl.Trainer(max_epochs=2, overfit_batches=2)
trainer.fit(model, DataLoader(Augmented(), batch_size=4), probe.loader(seed=1))
probe.weights(model)
