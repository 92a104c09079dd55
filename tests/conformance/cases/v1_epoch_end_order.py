# releases: 1.1.7 1.2.5 1.4.0 1.4.5 1.4.8 1.5.7 1.6.2
"""When the epoch ends are called and what they get, and whether callbacks see what one returns, also after a resume."""

import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def val_dataloader(self):
        probe.note("order", "validation loaders")
        return [probe.loader(6, seed=1), probe.loader(4, seed=2)]

    def training_step(self, batch, batch_idx):
        loss = F.mse_loss(self.net(batch[0]), batch[1])
        self.log("weighed", loss, on_step=False, on_epoch=True)
        return loss

    def training_epoch_end(self, outputs):
        probe.note("order", [each["loss"] for each in outputs])

    def validation_step(self, batch, batch_idx, dataloader_idx):
        self.log("score", F.mse_loss(self.net(batch[0]), batch[1]))

    def validation_epoch_end(self, outputs):
        probe.note("order", "validated")
        return {"returned": torch.tensor(1.0)}

    def on_validation_end(self):
        probe.note("callbacks see it", "returned" in self.trainer.callback_metrics)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


def fit(epochs, callbacks, period, **options):
    trainer = pl.Trainer(
        max_epochs=epochs,
        logger=False,
        callbacks=callbacks,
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
