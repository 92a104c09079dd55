# releases: 1.0.8 1.1.8 1.3.8 1.4.9 1.5.10 1.9.5
"""Each epoch has the same values in another order. Rounding in float32 alone then picks the best checkpoint."""

import probe
import pytorch_lightning as pl
import torch

SIZES = [7] * 29 + [3]


def accuracies(epoch):
    """The last batch, which is short, stays in its place."""
    values = probe.values(len(SIZES), seed=1).abs().float()
    return torch.cat([values[:-1].roll(3 * epoch), values[-1:]])


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def training_step(self, batch, batch_idx):
        return self.net(batch[0]).mean()

    def validation_step(self, batch, batch_idx):
        accuracy = accuracies(self.current_epoch)[batch_idx]
        self.log("accuracy", accuracy)
        if probe.at_least("1.4"):
            self.log("total", accuracy, reduce_fx="sum")

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


class Noting(pl.Callback):
    def on_validation_end(self, trainer, module):
        value = float(trainer.callback_metrics["accuracy"])
        if probe.at_least("1.4"):
            probe.note("bits", [value.hex(), float(trainer.callback_metrics["total"]).hex()])
        else:  # The bits of a dot product depend on the processor.
            found = [torch.dot(accuracies(trainer.current_epoch), sizes) / sizes.sum() for sizes in WEIGHTS]
            probe.note("is a dot product", [value == float(each) for each in found if abs(value - each) < 1e-5])


WEIGHTS = torch.tensor(SIZES, dtype=torch.float32), torch.ones(len(SIZES))
saver = pl.callbacks.ModelCheckpoint(dirpath="files", filename="{epoch}", monitor="accuracy", mode="max")
trainer = pl.Trainer(logger=False, callbacks=[Noting(), saver], max_epochs=8, num_sanity_val_steps=0)
trainer.fit(Model(), probe.loader(4), probe.loader(sum(SIZES), batch_size=7))
if probe.at_least("1.4"):
    probe.files("files")
