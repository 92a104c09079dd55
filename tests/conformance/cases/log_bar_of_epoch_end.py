# releases: 0.7.5 0.7.6 0.8.5 0.9.0
"""The bar that `training_epoch_end` returns, and the bar's loss under accumulation."""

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
        return {"loss": F.mse_loss(self(batch[0]), batch[1])}

    def training_epoch_end(self, outputs):
        return {"progress_bar": {"outputs": len(outputs)}}

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


trainer = pl.Trainer(max_epochs=2, accumulate_grad_batches=2, logger=False, checkpoint_callback=False)
trainer.fit(Model(), probe.loader(16))
probe.note("bar", trainer.progress_bar_dict)
