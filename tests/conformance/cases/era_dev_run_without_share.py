# releases: 0.6.0 0.7.1 0.7.6
"""fast_dev_run validates even where val_percent_check is 0."""
import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def forward(self, x):
        return self.net(x)

    def training_step(self, batch, batch_idx):
        probe.note("steps", "training")
        return {"loss": F.mse_loss(self.net(batch[0]), batch[1])}

    def validation_step(self, batch, batch_idx):
        probe.note("steps", "validation")
        return {}

    def validation_end(self, outputs):
        return {}

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)

    @pl.data_loader
    def train_dataloader(self):
        return probe.loader()

    @pl.data_loader
    def val_dataloader(self):
        return probe.loader(seed=1)


pl.Trainer(fast_dev_run=True, val_percent_check=0.0, checkpoint_callback=False, early_stop_callback=False).fit(Model())
