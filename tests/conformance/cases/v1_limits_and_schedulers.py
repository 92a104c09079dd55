# releases: 1.1.8 1.2.10 1.3.8 1.4.9 1.5.10 1.6.5 1.7.7 1.8.6 1.9.5
"""Which epochs step their schedulers and validate, and where a stop, a -1 or `max_steps` leaves the counters."""

import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F
from torch.optim.lr_scheduler import StepLR


class Model(pl.LightningModule):
    def __init__(self, stops_at=None, abandons_at=None, frequencies=None):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))
        self.stops_at, self.abandons_at, self.frequencies = stops_at, abandons_at, frequencies

    def rates(self):
        return [optimizer.param_groups[0]["lr"] for optimizer in self.trainer.optimizers]

    def on_train_batch_start(self, batch, batch_idx, dataloader_idx=0):
        return -1 if batch_idx == self.abandons_at else None

    def training_step(self, batch, batch_idx, optimizer_idx=None):
        probe.note(channel, [self.current_epoch, batch_idx, optimizer_idx, self.global_step, self.rates()])
        if (self.current_epoch, batch_idx) == self.stops_at:
            self.trainer.should_stop = True
        return F.mse_loss(self.net(batch[0]), batch[1])

    def validation_step(self, batch, batch_idx):
        probe.note(channel, ["validation", self.global_step, self.rates()])

    def configure_optimizers(self):
        optimizers = [torch.optim.SGD([parameter], lr=0.1) for parameter in self.parameters()]
        if self.frequencies:
            pairs = zip(optimizers, self.frequencies)
            return [{"optimizer": each, "frequency": n, "lr_scheduler": StepLR(each, 1, 0.5)} for each, n in pairs]
        each_step = {"scheduler": StepLR(optimizers[0], 1, 0.9), "interval": "step"}
        return optimizers[:1], [StepLR(optimizers[0], 1, 0.5), each_step]


if probe.at_least("1.7"):
    Model.on_train_batch_start = lambda self, batch, batch_idx: -1 if batch_idx == self.abandons_at else None
runs = [
    ("twice an epoch", Model(), dict(val_check_interval=0.5)),
    ("at three", Model(), dict(val_check_interval=3)),
    ("every other epoch", Model(), dict(check_val_every_n_epoch=2)),
    ("max_steps", Model(), dict(max_steps=3, accumulate_grad_batches=3)),
    ("stopped", Model(stops_at=(1, 1)), {}),
    ("abandoned", Model(abandons_at=2), {}),
    ("frequencies", Model(frequencies=(2, 1)), {}),
    ("frequencies unvalidated", Model(frequencies=(2, 1)), dict(limit_val_batches=0)),
]
if probe.at_least("1.2"):
    runs.append(("stopped too soon", Model(stops_at=(0, 1)), dict(min_epochs=2)))
if probe.at_least("1.7"):
    runs.append(("across epochs", Model(), dict(check_val_every_n_epoch=None, val_check_interval=5)))
for channel, model, options in runs:
    trainer = pl.Trainer(max_epochs=3, logger=False, num_sanity_val_steps=0, default_root_dir=channel, **options)
    trainer.fit(model, probe.loader(16), probe.loader(4, seed=1))
    probe.note(channel, [trainer.current_epoch, trainer.global_step, model.rates()])
    probe.weights(model, channel + " weights")
