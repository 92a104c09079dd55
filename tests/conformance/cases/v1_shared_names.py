# releases: 1.1.2 1.1.8 1.2.5 1.2.10 1.3.8 1.5.10
"""Which value counts when two sources log one name, and which x a returned `log` gets beside a logged `step`."""

import probe
import pytorch_lightning as pl
import torch
from recorder import Recorder
from torch.nn import functional as F


class Base(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def loss(self, batch):
        return F.mse_loss(self.net(batch[0]), batch[1])

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


class FirstOptimizerJoinsLate(Base):
    def training_step(self, batch, batch_idx, optimizer_idx):
        loss = self.loss(batch)
        self.log(f"own_{optimizer_idx}", loss)
        if optimizer_idx == 1 or batch_idx > 1:
            self.log("shared", loss + optimizer_idx, on_step=True, on_epoch=True)
        return loss

    def configure_optimizers(self):
        return [torch.optim.SGD([each], lr=0.1) for each in self.parameters()]


class StepJoinsLate(Base):
    def training_step(self, batch, batch_idx):
        loss = self.loss(batch)
        self.log("from_step", loss)
        if batch_idx > 1:
            self.log("contested", loss)
        return loss

    def on_train_batch_end(self, outputs, batch, batch_idx, dataloader_idx):
        self.log("contested", 10.0 + batch_idx, on_step=True, on_epoch=False)


class ReturnsAndLogs(Base):
    def training_step(self, batch, batch_idx):
        return {"loss": self.loss(batch), "log": {}}

    def training_epoch_end(self, outputs):
        self.log("step", float(self.current_epoch))
        self.log("twice", 1.0)
        self.log("on_bar", 1.0, prog_bar=True)
        return {"log": {"returned": self.net.bias.detach().sum(), "twice": torch.tensor(2.0), "on_bar": torch.tensor(2.0)}}


class ReturnsTheStep(ReturnsAndLogs):
    def training_epoch_end(self, outputs):
        self.log("logged", self.net.bias.detach().sum())
        return {"log": {"step": self.current_epoch}}


for kind in (FirstOptimizerJoinsLate, StepJoinsLate, *(() if probe.at_least("1.3.0") else (ReturnsAndLogs, ReturnsTheStep))):
    trainer = pl.Trainer(max_epochs=2, logger=Recorder(), checkpoint_callback=False, log_every_n_steps=1)
    trainer.fit(kind(), probe.loader(16))
    probe.note("callbacks see", {name: value for name, value in trainer.callback_metrics.items() if name != "epoch"})
