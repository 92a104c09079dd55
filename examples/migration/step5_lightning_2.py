"""Pure Lightning 2. lightning-compat can be uninstalled."""

import lightning.pytorch as pl
import rings
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger


class Classifier(pl.LightningModule):
    def __init__(self, width, lr):
        super().__init__()
        self.save_hyperparameters()
        self.net = rings.network(self.hparams.width)

    def forward(self, points):
        return self.net(points)

    def training_step(self, batch, batch_idx):
        loss, acc = rings.loss_and_accuracy(self, batch)
        self.log("train_loss", loss)
        self.log("acc", acc, prog_bar=True, logger=False)
        return loss

    def validation_step(self, batch, batch_idx):
        loss, acc = rings.loss_and_accuracy(self, batch)
        # The old code gave each batch one vote. Without batch_size=1, the short last batch would count for less.
        self.log_dict({"val_loss": loss, "val_acc": acc}, batch_size=1)

    def test_step(self, batch, batch_idx):
        self.log("test_acc", rings.loss_and_accuracy(self, batch)[1], batch_size=1)

    def configure_optimizers(self):
        return rings.optimizers(self, self.hparams.lr)


class Rings(pl.LightningDataModule):
    def train_dataloader(self):
        return rings.loader(320, shuffle=True)

    def val_dataloader(self):
        return rings.loader(100)

    def test_dataloader(self):
        return rings.loader(100)


if __name__ == "__main__":
    pl.seed_everything(2020)
    model, data = Classifier(width=32, lr=0.05), Rings()
    trainer = pl.Trainer(
        max_epochs=4,
        accelerator="cpu",
        callbacks=[ModelCheckpoint(monitor="val_loss")],
        logger=CSVLogger("."),
        log_every_n_steps=5,
    )
    trainer.fit(model, datamodule=data)
    trainer.test(model, datamodule=data)  # the last weights, which is what a bare test() meant in 0.7
