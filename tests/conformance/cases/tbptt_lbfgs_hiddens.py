# releases: 1.1.8 1.3.8 1.4.9 1.5.10
"""The hidden state that each run of the closure gets, where LBFGS runs one split several times."""

import probe
import pytorch_lightning as pl
import torch
from probe import at_least, note
from torch.utils.data import DataLoader, TensorDataset


class Model(pl.LightningModule):
    truncated_bptt_steps = 2

    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(2, 2))

    def training_step(self, batch, batch_idx, hiddens):
        note("hiddens", hiddens)
        state = (0 if hiddens is None else hiddens) * 0.5 + self.net.bias + batch[0].mean()
        return {"loss": state.pow(2).sum(), "hiddens": state}

    def configure_optimizers(self):
        return torch.optim.LBFGS(self.parameters(), lr=0.1, max_iter=2)


model, options = Model(), {} if at_least("1.3.0") else {"truncated_bptt_steps": 2}
trainer = pl.Trainer(max_epochs=1, logger=False, checkpoint_callback=False, **options)
trainer.fit(model, DataLoader(TensorDataset(probe.values(3, 4)), batch_size=3))
probe.weights(model)
