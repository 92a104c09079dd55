# releases: 0.10.0 1.0.1 1.0.3
"""Up to 1.0.1, self.log in validation_step sends the logger the last batch's value. Callbacks get the mean."""
import probe
import pytorch_lightning as pl
import torch
from recorder import Recorder
from torch.nn import functional as F


class Curves(Recorder):
    def log_metrics(self, metrics, step=None):
        probe.logged({name: value for name, value in metrics.items() if name != "epoch"}, step)


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def training_step(self, batch, batch_idx):
        return F.mse_loss(self.net(batch[0]), batch[1])

    def validation_step(self, batch, batch_idx):
        self.log("val_loss", F.mse_loss(self.net(batch[0]), batch[1]), prog_bar=True)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


trainer = pl.Trainer(max_epochs=2, logger=Curves(), checkpoint_callback=False)
trainer.fit(Model(), probe.loader(), probe.loader(rows=9, seed=1))
probe.note("for callbacks", trainer.callback_metrics["val_loss"])
probe.note("on the bar", trainer.progress_bar_metrics["val_loss"])
