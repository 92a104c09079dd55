# releases: 0.8.4
# own-process
"""0.8.4 alone averages an epoch end's tensors over the ranks. One that stands under two keys is summed twice."""
import probe
import pytorch_lightning as pl
import torch
from recorder import Recorder
from torch.nn import functional as F


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def forward(self, x):
        return self.net(x)

    def training_step(self, batch, batch_idx):
        return {"loss": F.mse_loss(self(batch[0]), batch[1])}

    def validation_step(self, batch, batch_idx):
        return {"val_loss": F.mse_loss(self(batch[0]), batch[1])}

    def validation_epoch_end(self, outputs):
        mean = torch.stack([output["val_loss"] for output in outputs]).mean()
        probe.note("rank %d" % self.trainer.global_rank, mean)
        return {"val_loss": mean, "log": {"own tensor": mean.clone(), "shared tensor": mean, "float": float(mean)}}

    def configure_optimizers(self):
        for parameter in self.parameters():  # the real ddp_cpu lets the ranks race on one shared copy
            parameter.data = parameter.data.clone()
        return torch.optim.SGD(self.parameters(), lr=0.1)

    def train_dataloader(self):
        return probe.loader(rows=16)

    def val_dataloader(self):
        return probe.loader(rows=8, seed=1)


if __name__ == "__main__":
    pl.Trainer(distributed_backend="ddp_cpu", num_processes=2, max_epochs=2, logger=Recorder()).fit(Model())
