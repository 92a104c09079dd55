# releases: 1.6.3 1.6.5 1.7.2 1.7.4 1.7.7 1.9.5
"""A schedule that is as long as `estimated_stepping_batches`, under each way to limit a fit."""

import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F


class Stream(torch.utils.data.IterableDataset):
    def __iter__(self):
        return iter(probe.dataset(20))


class Annealed(pl.LightningModule):
    def __init__(self, streams):
        super().__init__()
        self.net, self.streams = probe.init(torch.nn.Linear(4, 1)), streams

    def training_step(self, batch, batch_idx):
        if self.global_step == 8:
            self.trainer.should_stop = True
        return F.mse_loss(self.net(batch[0]), batch[1])

    def train_dataloader(self):
        probe.note("asked", "loader")
        return torch.utils.data.DataLoader(Stream(), batch_size=4) if self.streams else probe.loader(20)

    def configure_optimizers(self):
        steps = self.trainer.estimated_stepping_batches
        probe.note("asked", f"estimate: {steps}")
        optimizer = torch.optim.SGD(self.parameters(), lr=0.1)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: 0.5 ** (step / steps))
        return [optimizer], [{"scheduler": schedule, "interval": "step"}]


for streams, limits in [
    (False, dict(max_epochs=2, accumulate_grad_batches=2)),
    (False, dict(max_epochs=2, max_steps=7)),
    (False, dict(max_steps=7)),
    (False, dict(max_steps=3)),
    (False, dict(max_epochs=-1)),
    (True, dict(max_steps=7)),
    (True, dict(max_epochs=1)),
]:
    model = Annealed(streams)
    pl.Trainer(logger=False, enable_checkpointing=False, **limits).fit(model)
    probe.weights(model)

trainer = pl.Trainer(logger=False, enable_checkpointing=False, max_epochs=1)
for rows in (8, 16):
    trainer.fit(Annealed(False), probe.loader(rows))
