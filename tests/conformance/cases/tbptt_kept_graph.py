# releases: 0.9.0 0.10.0 1.0.8 1.1.8 1.2.10 1.3.8
"""`backward` keeps the graph. Whether gradients then flow through `hiddens` depends on its form and on the output's."""

import probe
import pytorch_lightning as pl
import torch
from probe import note
from torch.utils.data import DataLoader
from torch.utils.data import TensorDataset


class Model(pl.LightningModule):
    def __init__(self, form):
        super().__init__()
        self.form, self.net = form, probe.init(torch.nn.Linear(2, 2))

    def training_step(self, batch, batch_idx, hiddens):
        state = 0 if hiddens is None else hiddens[0] if self.form == "tuple" else hiddens
        state = state * 0.5 + self.net.bias + batch[0].mean()
        output = {"loss": state.pow(2).sum(), "hiddens": (state,) if self.form == "tuple" else state}
        return {**output, "log": {}} if self.form == "beside log" else output

    def backward(self, *arguments):
        next(filter(torch.is_tensor, arguments)).backward(retain_graph=True)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)

for form in ("tensor", "beside log", "tuple")[: 2 if probe.at_least("1.3.0") else 3]:  # which could not detach a tuple
    model = Model(form)
    trainer = pl.Trainer(max_epochs=1, truncated_bptt_steps=2, logger=False, checkpoint_callback=False)
    trainer.fit(model, DataLoader(TensorDataset(probe.values(3, 4)), batch_size=3))
    note(form, model.net.bias)
