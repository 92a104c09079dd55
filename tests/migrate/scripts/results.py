import pytorch_lightning as pl
import torch
import toy
from torch.nn import functional as F


class Data(pl.LightningDataModule):
    def train_dataloader(self):
        return toy.loader(28, seed=0, shuffle=True)

    def val_dataloader(self):
        return toy.loader(12, seed=1)

    def test_dataloader(self):
        return toy.loader(12, seed=2)


class Classifier(pl.LightningModule):
    def __init__(self, lr=0.2):
        super().__init__()
        self.save_hyperparameters()
        self.net = toy.network()

    def training_step(self, batch, batch_idx):
        x, y = batch
        loss = F.cross_entropy(self.net(x), y)
        result = pl.TrainResult(minimize=loss)
        result.log("train_loss", loss, on_epoch=True, prog_bar=True)
        return result

    def validation_step(self, batch, batch_idx):
        x, y = batch
        logits = self.net(x)
        loss = F.cross_entropy(logits, y)
        result = pl.EvalResult(checkpoint_on=loss, early_stop_on=loss)
        result.log_dict({"val_loss": loss, "val_acc": (logits.argmax(1) == y).float().mean()})
        return result

    def test_step(self, batch, batch_idx):
        x, y = batch
        result = pl.EvalResult()
        result.log("test_loss", F.cross_entropy(self.net(x), y))
        return result

    def configure_optimizers(self):
        optimizer = torch.optim.Adam(self.parameters(), lr=self.hparams.lr)
        return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, 2, 0.9)]


data = Data()
trainer = pl.Trainer(max_epochs=12, early_stop_callback=True, progress_bar_refresh_rate=0)
trainer.fit(Classifier(), data)
assert trainer.current_epoch < 11
trainer.test()
