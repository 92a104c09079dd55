# releases: 1.2.10 1.3.8 1.4.9 1.5.10 1.6.5 1.7.7 1.8.6 1.9.5
"""The callbacks that a Trainer adds, their order, `configure_callbacks`, LambdaCallback, Timer and a prediction writer."""

import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F
from pytorch_lightning import callbacks


class Model(pl.LightningModule):
    def __init__(self, *own):
        super().__init__()
        self.net, self.own = probe.init(torch.nn.Linear(4, 1)), list(own)

    def forward(self, batch):
        return self.net(batch[0])[:, 0]

    def training_step(self, batch, batch_idx):
        probe.note("accumulating", self.trainer.accumulate_grad_batches)
        return F.mse_loss(self.net(batch[0]), batch[1])

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)

    def configure_callbacks(self):
        return self.own


def fit(model, *listed, **options):
    trainer = pl.Trainer(max_epochs=2, logger=False, callbacks=list(listed), **options)
    trainer.fit(model, probe.loader(8))
    probe.note("order", [type(each).__name__.replace("TQDM", "") for each in trainer.callbacks])
    probe.note("after fit", [trainer.global_step, trainer.checkpoint_callback.filename])
    return trainer


lambdas = callbacks.LambdaCallback(on_train_start=lambda trainer, module: probe.note("lambda", trainer.max_epochs))
fit(Model(), callbacks.ModelCheckpoint(filename="listed"), lambdas, accumulate_grad_batches={1: 2})
fit(Model(callbacks.ModelCheckpoint(filename="own"), lambdas), callbacks.GradientAccumulationScheduler({1: 2}))

if probe.at_least("1.3"):

    class Writer(callbacks.BasePredictionWriter):
        def write_on_batch_end(self, trainer, pl_module, prediction, batch_indices, batch, batch_idx, dataloader_idx):
            probe.note("batch", [prediction, batch_indices, batch_idx, dataloader_idx])

        def write_on_epoch_end(self, trainer, pl_module, predictions, batch_indices):
            probe.note("epoch", [predictions, batch_indices])

    fit(Model(), max_time="00:00:00:00", min_epochs=0)
    fit(Model(), callbacks.Timer({"seconds": 0}, interval="epoch"), min_epochs=0)
    pl.Trainer(logger=False, callbacks=[Writer("batch_and_epoch")]).predict(Model(), probe.loader(6))
