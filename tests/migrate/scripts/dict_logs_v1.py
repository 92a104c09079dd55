from argparse import Namespace

import pytorch_lightning as pl
import torch
import toy
from torch.nn import functional as F


class Classifier(pl.LightningModule):
    def __init__(self, hparams):
        super().__init__()
        self.hparams = hparams
        self.net = toy.network(hparams.width)

    def training_step(self, batch, batch_idx):
        x, y = batch
        loss = F.cross_entropy(self.net(x), y)
        return {"loss": loss, "log": {"train_loss": loss}}

    def validation_step(self, batch, batch_idx):
        x, y = batch
        return {"scores": self.net(x), "y": y}

    def validation_step_end(self, parts):
        return F.cross_entropy(parts["scores"], parts["y"])

    def validation_epoch_end(self, outputs):
        mean = torch.stack(outputs).mean()
        return {"val_loss": mean, "log": {"val_loss": mean}}

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), lr=self.hparams.lr)


stopping = pl.callbacks.EarlyStopping("val_loss", patience=2)
trainer = pl.Trainer(max_epochs=9, callbacks=[stopping], log_every_n_steps=1, terminate_on_nan=True)
trainer.fit(Classifier(Namespace(lr=0.2, width=8)), toy.loader(44, seed=0, shuffle=True), toy.loader(20, seed=1))
