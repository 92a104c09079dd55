# releases: 0.9.0
"""`get_batch_sizes` of the gathered results that an epoch end is given."""

import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def loss(self, batch):
        return F.mse_loss(self.net(batch[0]), batch[1])

    def training_step(self, batch, batch_idx):
        loss = self.loss(batch)
        return {"loss": loss, "log": {"error": loss}}

    def validation_step(self, batch, batch_idx):
        result = pl.EvalResult()
        result.log("error", self.loss(batch))
        return result

    def validation_epoch_end(self, outputs):
        probe.note("batch sizes", outputs.get_batch_sizes())
        return pl.EvalResult()

    def val_dataloader(self):
        return probe.loader(6, seed=1)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


model = Model()
pl.Trainer(max_epochs=2, logger=False, checkpoint_callback=False, num_sanity_val_steps=0).fit(model, probe.loader(20))
probe.weights(model)
