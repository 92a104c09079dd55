# releases: 1.1.6 1.2.1 1.2.2 1.3.1 1.3.2 1.4.2 1.5.1 1.9.1
"""Whether schedulers step in an epoch that does not validate, and in one whose stop waits for `min_epochs`."""

import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def loss(self, batch):
        return F.mse_loss(self.net(batch[0]), batch[1])

    def training_step(self, batch, batch_idx):
        return self.loss(batch)

    def validation_step(self, batch, batch_idx):
        probe.note("validated at", self.global_step)
        self.log("flat", 1.0)

    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), lr=0.1, momentum=0.5)
        return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, 1, 0.5)]


class Stopping(Model):
    def on_train_batch_end(self, *arguments):
        self.trainer.should_stop |= self.current_epoch == 0

    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), lr=0.1)
        plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, patience=0)
        return [optimizer], [{"scheduler": plateau, "monitor": "flat"}]


def fit(model, **options):
    backwards = torch.utils.data.DataLoader(probe.dataset(12), batch_size=4, sampler=range(11, -1, -1))
    trainer = pl.Trainer(max_epochs=3, logger=False, num_sanity_val_steps=0, **options)
    trainer.fit(model, backwards, probe.loader(4, seed=1))
    probe.weights(model)


fit(Model(), check_val_every_n_epoch=2)
if probe.at_least("1.3"):
    fit(Stopping(), min_epochs=3)
