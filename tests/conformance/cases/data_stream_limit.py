# releases: 0.8.1 0.8.5 0.9.0
"""0.8 trains on the whole of a loader without a length, whatever count limit_train_batches gives."""
import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F
from torch.utils.data import DataLoader, IterableDataset


class Stream(IterableDataset):
    def __iter__(self):
        return iter(probe.dataset(16))


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def forward(self, x):
        return self.net(x)

    def training_step(self, batch, batch_idx):
        probe.note("steps", batch_idx)
        return {"loss": F.mse_loss(self.net(batch[0]), batch[1])}

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


model = Model()
pl.Trainer(max_epochs=2, limit_train_batches=2, checkpoint_callback=False).fit(model, DataLoader(Stream(), batch_size=4))
probe.weights(model)
