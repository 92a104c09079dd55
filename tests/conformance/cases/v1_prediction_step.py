# releases: 1.2.10 1.3.8 1.4.9
"""What the prediction step is given for one loader, and the type of what `predict` returns."""

import probe
import pytorch_lightning as pl
from probe import at_least, note


class Model(pl.LightningModule):
    def predict_step(self, batch, batch_idx, dataloader_idx="not given"):
        note("loader", dataloader_idx)
        return batch[0].sum(dim=1)

    if not at_least("1.3.0"):
        predict = predict_step


for predictions in pl.Trainer(logger=False).predict(Model(), probe.loader(rows=8)):
    note("predictions", [type(predictions).__name__, predictions])
