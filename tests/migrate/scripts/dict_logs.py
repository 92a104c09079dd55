import os
from argparse import Namespace
from collections import OrderedDict

import pytorch_lightning as pl
import torch
import toy
from pytorch_lightning.callbacks import EarlyStopping, ModelCheckpoint
from pytorch_lightning.loggers import TensorBoardLogger
from torch.nn import functional as F


class Classifier(pl.LightningModule):
    def __init__(self, hparams):
        super().__init__()
        self.hparams = hparams
        self.net = toy.network(hparams.width)

    def forward(self, x):
        return self.net(x)

    def training_step(self, batch, batch_nb):
        x, y = batch
        loss = F.cross_entropy(self(x), y)
        tqdm_dict = {"train_loss": loss}
        output = OrderedDict({"loss": loss, "progress_bar": tqdm_dict, "log": tqdm_dict})
        return output  # noqa: RET504

    def training_epoch_end(self, outputs):
        mean = torch.stack([output["loss"] for output in outputs]).mean()
        return {"log": {"mean_train_loss": mean}}

    def validation_step(self, batch, batch_nb):
        x, y = batch
        logits = self(x)
        return {"val_loss": F.cross_entropy(logits, y), "val_acc": (logits.argmax(1) == y).float().mean()}

    def validation_epoch_end(self, outputs):
        loss = torch.stack([output["val_loss"] for output in outputs]).mean()
        accuracy = torch.stack([output["val_acc"] for output in outputs]).mean()
        logs = {"val_loss": loss, "val_acc": accuracy}
        return {"val_loss": loss, "log": logs, "progress_bar": {"val_acc": accuracy}}

    def test_step(self, batch, batch_nb):
        x, y = batch
        return {"test_loss": F.cross_entropy(self(x), y)}

    def test_epoch_end(self, outputs):
        loss = torch.stack([output["test_loss"] for output in outputs]).mean()
        return {"avg_test_loss": loss, "log": {"test_loss": loss}}

    def configure_optimizers(self):
        optimizer = torch.optim.Adam(self.parameters(), lr=self.hparams.lr)
        scheduler = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, patience=0, factor=0.7, verbose=True)
        return [optimizer], [scheduler]

    def train_dataloader(self):
        return toy.loader(28, seed=0, shuffle=True)

    def val_dataloader(self):
        return toy.loader(12, seed=1)

    def test_dataloader(self):
        return toy.loader(12, seed=2)


model = Classifier(Namespace(lr=0.2, width=8))
checkpoint = ModelCheckpoint(filepath=os.path.join("out", "{epoch}-{val_acc:.2f}"), monitor="val_acc", period=1)
trainer = pl.Trainer(
    gpus=None,
    max_epochs=12,
    logger=TensorBoardLogger("logs"),
    checkpoint_callback=checkpoint,
    early_stop_callback=EarlyStopping(patience=4),
    gradient_clip_val=0.5,
    val_percent_check=1,
    row_log_interval=1,
    progress_bar_refresh_rate=0,
    weights_summary=None,
)
trainer.fit(model)
assert trainer.current_epoch < 11
trainer.test()
