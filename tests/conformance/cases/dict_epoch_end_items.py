# releases: 0.7.3 0.7.5 0.8.1 0.8.3 0.8.4
"""The items of training_epoch_end have three shapes. Defining it adds no step before 0.8.5."""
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
        loss = F.mse_loss(self(batch[0]), batch[1])
        return {"loss": loss, "rows": 4, "log": {"twice": 2 * loss}, "progress_bar": {"root": loss.sqrt()}}

    def training_epoch_end(self, outputs):
        probe.note("training_epoch_end", [self.current_epoch, self.trainer.global_step, outputs])
        return {}

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


trainer = pl.Trainer(max_epochs=2, accumulate_grad_batches=2, logger=False, checkpoint_callback=False)
trainer.fit(Model(), probe.loader(rows=8))
