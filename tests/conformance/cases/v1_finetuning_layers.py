# releases: 1.2.10 1.3.8 1.6.5
"""In which hook fine-tuning freezes, and whether that takes in the own parameter of a layer with children."""

import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.body, self.head = torch.nn.Module(), torch.nn.Linear(4, 1)
        self.body.inner, self.body.scale = torch.nn.Linear(4, 4), torch.nn.Parameter(torch.ones(1))
        probe.init(self)

    def training_step(self, batch, batch_idx):
        return F.mse_loss(self.head(self.body.inner(batch[0]) * self.body.scale), batch[1])

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


class Freezing(pl.callbacks.BaseFinetuning):
    def freeze_before_training(self, pl_module):
        probe.note("order", "freeze")
        self.freeze(pl_module.body)

    def finetune_function(self, pl_module, epoch, optimizer, opt_idx):
        pass


class Ahead(pl.Callback):
    def setup(self, *args, **kwargs):
        probe.note("order", "an earlier callback's setup")


class Behind(pl.Callback):
    def setup(self, *args, **kwargs):
        probe.note("order", "a later callback's setup")


model = Model()
pl.Trainer(logger=False, max_epochs=1, callbacks=[Ahead(), Freezing(), Behind()]).fit(model, probe.loader(4))
probe.note("frozen", sorted(name for name, each in model.named_parameters() if not each.requires_grad))
