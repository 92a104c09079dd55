# releases: 0.8.5 0.9.0 0.10.0 1.0.8
"""From 0.10 overfitting also stops the training loader's shuffling. From 0.9 fast_dev_run is no more than limits."""
import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F
from torch.utils.data import DataLoader


class Model(pl.LightningModule):
    def __init__(self, val_loaders):
        super().__init__()
        self.val_loaders = val_loaders
        self.net = probe.init(torch.nn.Linear(4, 1))

    def forward(self, x):
        return self.net(x)

    def training_step(self, batch, batch_idx):
        probe.note("events", ["trained", batch[1].sum()])
        return {"loss": F.mse_loss(self.net(batch[0]), batch[1])}

    def validation_step(self, batch, batch_idx, dataloader_idx=0):
        probe.note("events", ["validated", dataloader_idx, batch[1].sum()])
        return {}

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)

    def collate(self, rows):
        probe.note("events", "fetched")
        return [torch.stack(column) for column in zip(*rows)]

    def train_dataloader(self):
        probe.note("events", "train_dataloader")
        return DataLoader(probe.dataset(16), batch_size=4, shuffle=True, collate_fn=self.collate)

    def val_dataloader(self):
        probe.note("events", "val_dataloader")
        return [probe.loader(seed=1 + index) for index in range(self.val_loaders)]


for val_loaders, options in (
    (2, {"overfit_batches": 2, "num_sanity_val_steps": 0}),
    (1, {"fast_dev_run": True}),
    (1, {"fast_dev_run": True, "overfit_batches": 0.5}),
):
    torch.manual_seed(0)
    model = Model(val_loaders)
    pl.Trainer(max_epochs=2, checkpoint_callback=False, **options).fit(model)
    probe.weights(model)
