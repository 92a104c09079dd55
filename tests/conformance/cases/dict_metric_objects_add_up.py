# releases: 1.0.5 1.0.6 1.0.8
"""From 1.0.6, a metric object that training_step logs on_epoch is never reset, unless the script computes it itself."""
import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))
        self.left, self.computed = pl.metrics.MeanAbsoluteError(), pl.metrics.MeanAbsoluteError()

    def training_step(self, batch, batch_idx):
        for name in ("left", "computed") if probe.at_least("1.0.6") else ("left",):
            getattr(self, name)(self.net(batch[0]).detach().float(), batch[1].float())
            self.log(name, getattr(self, name), on_step=False, on_epoch=True)
        return F.mse_loss(self.net(batch[0]), batch[1])

    def training_epoch_end(self, outputs):
        if probe.at_least("1.0.6"):  # before, that made the logged value NaN
            probe.note("computed", self.computed.compute())

    def on_epoch_end(self):
        probe.note("callback_metrics", self.trainer.callback_metrics)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


pl.Trainer(max_epochs=3, checkpoint_callback=False).fit(Model(), probe.loader())
