# releases: 0.7.1 0.9.0 1.0.8 1.2.10 1.3.8 1.4.9 1.5.10 1.6.5
"""Between which hooks, and in which epochs, loaders are asked for again."""

import probe
import pytorch_lightning as pl
import torch
from probe import at_least, note
from torch.nn import functional as F


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def forward(self, x):
        return self.net(x)

    def loss(self, batch):
        return F.mse_loss(self(batch[0]), batch[1])

    def training_step(self, batch, batch_idx):
        return {"loss": self.loss(batch)}

    def validation_step(self, batch, batch_idx):
        pass

    def train_dataloader(self):
        self.mark("train_dataloader")
        return probe.loader(rows=4)

    def val_dataloader(self):
        self.mark("val_dataloader")
        return probe.loader(rows=4)

    def mark(self, name):
        note(self.label, "%s in %d" % (name, self.trainer.current_epoch))

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)

class Marks(pl.Callback):
    def on_sanity_check_start(self, trainer, module):
        module.mark("on_sanity_check_start")

    def on_train_start(self, trainer, module):
        module.mark("on_train_start")

    def on_epoch_start(self, trainer, module):
        module.mark("on_epoch_start")


def fit(label, **options):
    model = Model()
    model.label = label
    pl.Trainer(logger=False, checkpoint_callback=False, callbacks=[Marks()], **options).fit(model)


each_epoch = {"reload_dataloaders_every_n_epochs" if at_least("1.4.0") else "reload_dataloaders_every_epoch": 1}
fit("with a sanity check", max_epochs=2, **each_epoch)
fit("without one", max_epochs=2, num_sanity_val_steps=0, **each_epoch)
if at_least("1.4.0"):
    fit("every other epoch", max_epochs=4, reload_dataloaders_every_n_epochs=2, check_val_every_n_epoch=2)
