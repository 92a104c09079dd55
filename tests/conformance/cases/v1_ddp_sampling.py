# releases: 1.2.10 1.5.10 1.6.5 1.9.5
# own-process
"""The rows that each of two ranks gets, and where its random stream stands. From 1.3 the injected sampler takes the
global seed, from 1.6 it shuffles a shuffled validation loader, and from 1.7 it shares out the loader's own order.
"""

import probe
import pytorch_lightning as pl
import torch
from torch.utils.data import DataLoader


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(1, 1))
        self.rows = []

    def training_step(self, batch, batch_idx):
        self.rows.append([*batch.tolist(), torch.rand(()).item()])
        return self.net(batch[:, None].double() / 10).square().mean()

    def validation_step(self, batch, batch_idx):
        self.rows.append(batch.tolist())

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)

    def train_dataloader(self):
        return DataLoader(range(9), batch_size=3, shuffle=True)

    def val_dataloader(self):
        return DataLoader(range(100, 104), batch_size=2, shuffle=True)

    def on_train_end(self):  # not the weights: up to 1.6, spawned CPU ranks raced for them in shared memory
        probe.note("rows of rank %d" % self.global_rank, self.rows)


if __name__ == "__main__":
    pl.seed_everything(7)
    torch.rand(3)  # lost where a rank starts again from the seed
    how = dict(strategy="ddp_spawn") if probe.at_least("1.6") else dict(accelerator="ddp_cpu")
    pl.Trainer(num_processes=2, max_epochs=2, num_sanity_val_steps=0, logger=False, **how).fit(Model())
