# releases: 1.1.1 1.1.2 1.1.3 1.1.5 1.1.6 1.2.1 1.2.2 1.3.1 1.3.2 1.4.2 1.5.1 1.9.1
"""Where patch releases differ in who zeroes, what is frozen, which batches are trained on and when schedulers step."""

import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F
from torch.optim.lr_scheduler import ReduceLROnPlateau, StepLR
from torch.utils.data import DataLoader


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def training_step(self, batch, batch_idx):
        return F.mse_loss(self.net(batch[0]), batch[1])

    def validation_step(self, batch, batch_idx):
        probe.note(channel, self.global_step)
        self.log("flat", 1.0)

    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), lr=0.1, momentum=0.5)
        return [optimizer], [StepLR(optimizer, 1, 0.5)] * (channel != "twice")


class Manual(Model):
    automatic_optimization = property(lambda self: False)

    def training_step(self, batch, batch_idx):
        self.manual_backward(super().training_step(batch, batch_idx), *[self.optimizers()] * (not probe.at_least("1.3")))
        self.optimizers().step()


class Overriding(Model):
    def optimizer_step(self, epoch, batch_idx, optimizer, optimizer_idx, optimizer_closure, **flags):
        optimizer.step(closure=optimizer_closure)


class Two(Model):
    def training_step(self, batch, batch_idx, optimizer_idx):
        return super().training_step(batch, batch_idx)

    def configure_optimizers(self):
        return [torch.optim.SGD([parameter], lr=0.1) for parameter in self.parameters()]


class Stopping(Model):
    def on_train_batch_end(self, *arguments):
        self.trainer.should_stop |= self.current_epoch == 0

    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), lr=0.1)
        return [optimizer], [{"scheduler": ReduceLROnPlateau(optimizer, patience=0), "monitor": "flat"}]


runs = [("rarely validated", Model(), dict(check_val_every_n_epoch=2)), ("overfit", Model(), dict(overfit_batches=2))]
if probe.at_least("1.3"):
    runs.append(("stopping", Stopping(), dict(min_epochs=3)))
else:
    runs += [("manual", Manual(), dict(accumulate_grad_batches=2)), ("override", Overriding(), {}), ("two", Two(), {})]
    runs.append(("twice", Model(), {}))
for channel, model, options in runs:
    trainer = pl.Trainer(max_epochs=3, logger=False, num_sanity_val_steps=0, default_root_dir=channel, **options)
    loaders = DataLoader(probe.dataset(12), batch_size=4, sampler=range(11, -1, -1)), probe.loader(4, seed=1)
    for _ in range(1 + (channel == "twice")):
        trainer.fit(model, *loaders)
    probe.weights(model, channel + " weights")
    probe.note(channel + " frozen", [not parameter.requires_grad for parameter in model.parameters()])
