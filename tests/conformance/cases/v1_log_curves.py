# releases: 1.1.3 1.1.7 1.2.5 1.4.0 1.4.5 1.4.8 1.5.2 1.5.3 1.5.7 1.6.2 1.6.3 1.7.1 1.7.2
"""The curves that `self.log` gives, with their x values, in a fit and after a resume."""

import probe
import pytorch_lightning as pl
import torch
from recorder import Recorder
from torch.nn import functional as F


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def val_dataloader(self):
        return [probe.loader(6, seed=1), probe.loader(4, seed=2)]

    def training_step(self, batch, batch_idx):
        loss = F.mse_loss(self.net(batch[0]), batch[1])
        self.log("loss", loss, on_epoch=True, **({"batch_size": 1 + batch_idx} if probe.at_least("1.4") else {}))
        self.log("least", loss, on_step=False, on_epoch=True, reduce_fx=torch.min)
        self.log("weighed", loss, on_step=False, on_epoch=True)
        if self.current_epoch == 0:
            self.log("early", loss)
        return loss

    def on_train_batch_end(self, outputs, batch, batch_idx, dataloader_idx=0):
        self.log("closing", 1.0)

    def validation_step(self, batch, batch_idx, dataloader_idx):
        self.log("score", F.mse_loss(self.net(batch[0]), batch[1]), on_step=True, on_epoch=True)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


if probe.at_least("1.6"):
    Model.on_train_batch_end = lambda self, outputs, batch, batch_idx: None


def fit(epochs, callbacks, period, **options):
    trainer = pl.Trainer(
        max_epochs=epochs,
        logger=Recorder(),
        callbacks=callbacks,
        log_every_n_steps=1,
        num_sanity_val_steps=0,
        accumulate_grad_batches=2,
        check_val_every_n_epoch=period,
        **options,
    )
    trainer.fit(Model(), probe.loader(10))
    probe.note("ended", [trainer.current_epoch, trainer.global_step])


saver = pl.callbacks.ModelCheckpoint(dirpath="saved")
fit(2, [saver], 1)
stopper = pl.callbacks.EarlyStopping("weighed", min_delta=9.0, patience=1, strict=False)
fit(6, [stopper], 2, resume_from_checkpoint=saver.best_model_path)
