# releases: 0.7.1 0.7.3
"""0.7.1 undoes what a GradientAccumulationScheduler in `callbacks` sets."""
import probe
import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import GradientAccumulationScheduler
from torch.nn import functional as F


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def forward(self, x):
        return self.net(x)

    def on_epoch_start(self):
        probe.note("accumulating", self.trainer.accumulate_grad_batches)

    def training_step(self, batch, batch_idx):
        return {"loss": F.mse_loss(self.net(batch[0]), batch[1])}

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


model = Model()
trainer = pl.Trainer(max_epochs=2, callbacks=[GradientAccumulationScheduler({2: 2})], checkpoint_callback=False)
trainer.fit(model, probe.loader(rows=16))
probe.weights(model)
