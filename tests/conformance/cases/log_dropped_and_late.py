# releases: 0.10.0 1.0.1 1.0.3 1.0.8 1.1.8 1.3.8 1.4.9 1.5.10
"""Which hooks' `self.log` is heard, a parameter that is itself logged, and a sum that float32 cannot hold."""

import probe
import pytorch_lightning as pl
import torch
from probe import at_least, note
from recorder import Recorder
from torch.nn import functional as F


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def loss(self, batch):
        return F.mse_loss(self.net(batch[0]), batch[1])

    def training_step(self, batch, batch_idx):
        loss = self.loss(batch)
        self.log("loss_logged", loss)
        return loss

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


class Late(Model):
    def training_step(self, batch, batch_idx):
        self.log("bias", self.net.bias, on_step=False, on_epoch=True)
        self.log("copied", self.net.bias.clone(), on_step=False, on_epoch=True)
        return self.loss(batch)

    def validation_step(self, batch, batch_idx):
        self.log("huge", self.loss(batch) * 0 + 2e38)


class BesideDict(Model):
    def training_step(self, batch, batch_idx):
        loss = super().training_step(batch, batch_idx)
        return {"loss": loss, "log": {"returned": loss.detach()}}

    def training_epoch_end(self, outputs):
        self.log("outputs", torch.tensor(float(len(outputs))))


class Hooked(Model):
    def mark(self, name):
        if at_least("1.0.2") or not name.endswith(("epoch_end", "batch_start")):  # which crashed after a validation
            self.log(name, self.net.bias.detach().sum())

    def on_train_batch_start(self, *arguments):
        self.mark("batch_start")

    def on_after_backward(self):
        self.mark("after_backward")

    def optimizer_step(self, *arguments, **named):
        if at_least("1.0.4") and not at_least("1.4.0"):
            self.mark("ahead_of_step")
        super().optimizer_step(*arguments, **named)
        self.mark("after_step")

    def on_train_batch_end(self, *arguments):
        self.mark("batch_end")

    def on_train_epoch_end(self, *outputs):
        self.mark("train_epoch_end")

    def on_validation_batch_start(self, *arguments):
        self.mark("validation_batch_start")

    def validation_step(self, batch, batch_idx):
        self.log("twice", self.loss(batch))
        return self.loss(batch)

    def validation_epoch_end(self, outputs):
        self.log("twice", torch.stack(outputs).sum())

    def on_validation_epoch_end(self):
        self.mark("validation_epoch_end")

    def test_step(self, batch, batch_idx):
        return self.loss(batch)

    def test_epoch_end(self, outputs):
        self.log("tested", torch.stack(outputs).sum())


for model in (Late(), BesideDict(), Hooked()):
    trainer = pl.Trainer(
        max_epochs=2, logger=Recorder(), log_every_n_steps=1, checkpoint_callback=False, num_sanity_val_steps=0
    )
    trainer.fit(model, probe.loader(), *[probe.loader(seed=1)] * (not isinstance(model, BesideDict)))
    note("callback_metrics", trainer.callback_metrics)
note("tested", trainer.test(model, probe.loader(seed=2)))
