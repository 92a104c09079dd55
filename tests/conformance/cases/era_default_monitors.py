# releases: 0.5.1.3 0.5.2.1 0.5.3.2
"""0.5.1 shows monitors the bar, 0.5.2 an output's top level, and 0.5.3 everything. Only 0.5.3 stops early unasked."""
import glob
import os

import probe
import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import EarlyStopping, ModelCheckpoint
from recorder import Recorder
from torch.nn import functional as F


def curve(best_epoch, epoch):
    return torch.tensor(1.0 + abs(epoch - best_epoch))


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def forward(self, x):
        return self.net(x)

    def training_step(self, batch, batch_nb):
        loss = F.mse_loss(self.forward(batch[0]), batch[1])
        return {"loss": loss, "log": {"train_loss": loss}}

    def validation_step(self, batch, batch_nb):
        return {}

    def validation_end(self, outputs):
        top, bar, log = (curve(best, self.current_epoch) for best in (3, 4, 1))
        return {"val_loss": top, "progress_bar": {"val_loss": bar}, "log": {"val_loss": log}}

    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), lr=0.1)
        return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, step_size=2, gamma=0.5)]

    @pl.data_loader
    def train_dataloader(self):
        return probe.loader(rows=16)

    @pl.data_loader
    def val_dataloader(self):
        return probe.loader(rows=4, seed=1)


def fit(label, **options):
    model, trainer = Model(), pl.Trainer(max_nb_epochs=8, default_save_path=label, **options)
    trainer.fit(model)
    saved = sorted(map(os.path.basename, glob.glob(label + "/**/*.ckpt", recursive=True)))
    probe.note(label, {"epoch": trainer.current_epoch, "global_step": trainer.global_step, "saved": saved})
    probe.weights(model)


fit("defaults")
fit(
    "asked",
    logger=Recorder(),
    row_log_interval=2,
    train_percent_check=0.5,
    early_stop_callback=EarlyStopping(patience=1),
    checkpoint_callback=ModelCheckpoint("asked", save_best_only=True),
)
