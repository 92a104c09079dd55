# releases: 1.0.3 1.0.7 1.0.8
"""From 1.0.4 step rates follow log_every_n_steps. 1.0.8 logs epoch rates at the step, not at the epoch's number."""
import probe
import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import LearningRateMonitor
from recorder import Recorder
from torch.nn import functional as F


class Model(pl.LightningModule):
    def __init__(self, interval):
        super().__init__()
        self.interval = interval
        self.net = probe.init(torch.nn.Linear(4, 1))

    def training_step(self, batch, batch_idx):
        return F.mse_loss(self.net(batch[0]), batch[1])

    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), lr=0.1)
        scheduler = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.5)
        return [optimizer], [{"scheduler": scheduler, "interval": self.interval, "name": self.interval + " rate"}]


for interval in ("step", "epoch"):
    trainer = pl.Trainer(
        max_steps=7, logger=Recorder(), log_every_n_steps=2, callbacks=[LearningRateMonitor()], checkpoint_callback=False
    )
    trainer.fit(Model(interval), probe.loader())
trainer.save_checkpoint("cut.ckpt")
probe.note("epoch saved after max_steps", torch.load("cut.ckpt")["epoch"])
