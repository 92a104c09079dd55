# releases: 1.1.8 1.2.10 1.3.2 1.3.8 1.4.8 1.4.9 1.5.10
"""Features that seldom meet, each pair in a fit of its own."""

import probe
import pytorch_lightning as pl
import torch
from recorder import Recorder
from torch.nn import functional as F


class Base(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def loss(self, batch):
        return F.mse_loss(self.net(batch[0]), batch[1])

    def training_step(self, batch, batch_idx):
        return self.loss(batch)

    def validation_step(self, batch, batch_idx):
        self.log(type(self).__name__, self.loss(batch))

    def train_dataloader(self):
        return probe.loader(16)

    def val_dataloader(self):
        return probe.loader(6, seed=1)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


def fit(model, **arguments):
    trainer = pl.Trainer(max_epochs=2, logger=Recorder(), checkpoint_callback=False, **arguments)
    trainer.fit(model)
    probe.weights(model, type(model).__name__ + " weights")
    return trainer


class NewDataEachTime(Base):
    requests = 0

    def val_dataloader(self):
        self.requests += 1
        return probe.loader(6, seed=self.requests)


class NamesItsLoaders(Base):
    def validation_step(self, batch, batch_idx, dataloader_idx):
        self.log(f"own_{dataloader_idx}", self.loss(batch), add_dataloader_idx=False)

    def val_dataloader(self):
        return [probe.loader(6, seed=1), probe.loader(7, seed=2)]


class Truncates(Base):
    def tbptt_split_batch(self, batch, split_size):
        return [batch, batch]

    def training_step(self, batch, batch_idx, hiddens):
        return self.loss(batch)


class RunsClosuresAgain(Base):
    def training_step(self, batch, batch_idx, optimizer_idx):
        return self.loss(batch)

    def configure_optimizers(self):
        return [torch.optim.LBFGS([each], lr=0.1, max_iter=2) for each in self.parameters()]


class LogsBesideTheNorms(Base):
    def on_after_backward(self):
        self.log("beside", self.net.bias.detach().sum())


class TestsOnTwoLoaders(Base):
    def test_step(self, batch, batch_idx, dataloader_idx):
        self.log("error", self.loss(batch))

    def test_epoch_end(self, outputs):
        return {"log": {"returned": torch.tensor(1.0)}}


class PredictsWhileOverfitting(Base):
    def train_dataloader(self):
        return torch.utils.data.DataLoader(probe.dataset(), batch_size=4, shuffle=True)

    def predict_step(self, batch, batch_idx, dataloader_idx=None):
        probe.note("predicted", batch[1])


if probe.at_least("1.3.0"):
    torch.manual_seed(0)
    pl.Trainer(overfit_batches=2, logger=False).predict(PredictsWhileOverfitting(), probe.loader())
    model = NewDataEachTime()
    probe.note("validated again", fit(model).validate(model))
    model, trainer = NewDataEachTime(), pl.Trainer(max_epochs=1, logger=False, checkpoint_callback=False)
    trainer.validate(model)
    trainer.fit(model)
    probe.note("validated first", [model.requests, trainer.callback_metrics["NewDataEachTime"]])
    if probe.RELEASE in ("1.3.2", "1.3.8"):
        fit(NamesItsLoaders(), num_sanity_val_steps=0)
else:
    loaders = [probe.loader(6, seed=1), probe.loader(7, seed=2)]
    probe.note("tested", pl.Trainer(logger=False).test(TestsOnTwoLoaders(), loaders))
if probe.RELEASE in ("1.4.8", "1.4.9"):
    fit(Truncates(), truncated_bptt_steps=1)
    fit(LogsBesideTheNorms(), track_grad_norm=2, accumulate_grad_batches=2, log_every_n_steps=1)
if probe.RELEASE not in ("1.1.8", "1.3.8"):  # both crash
    fit(RunsClosuresAgain(), accumulate_grad_batches=2)
