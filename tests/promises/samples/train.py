"""The reader's own project, as the manual imagines it."""

from argparse import ArgumentParser

import pytorch_lightning as pl
import torch
from torch.utils.data import DataLoader, TensorDataset


class Classifier(pl.LightningModule):
    def __init__(self, lr=0.1):
        super().__init__()
        self.lr = lr
        self.net = torch.nn.Linear(2, 2)

    def forward(self, points):
        return self.net(points)

    def training_step(self, batch, batch_idx):
        loss = torch.nn.functional.cross_entropy(self(batch[0]), batch[1])
        return {"loss": loss, "log": {"train_loss": loss}}

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=self.lr)

    def train_dataloader(self):
        points = torch.randn(40, 2, generator=torch.Generator().manual_seed(0))
        return DataLoader(TensorDataset(points, (points[:, 0] > 0).long()), batch_size=8)

    def test_step(self, batch, batch_idx):
        return {"acc": (self(batch[0]).argmax(1) == batch[1]).float().mean()}

    def test_epoch_end(self, outputs):
        return {"log": {"test_acc": torch.stack([output["acc"] for output in outputs]).mean()}}

    def test_dataloader(self):
        return self.train_dataloader()


if __name__ == "__main__":
    parser = ArgumentParser()
    parser.add_argument("--lr", type=float, default=0.1)
    parser.add_argument("--epochs", type=int, default=2)
    args = parser.parse_args()
    pl.Trainer(max_epochs=args.epochs).fit(Classifier(args.lr))
