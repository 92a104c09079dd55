import pytorch_lightning as pl
import torch
import toy
from pytorch_lightning.logging import TestTubeLogger
from torch.nn import functional as F


class CoolModel(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = toy.network()

    def forward(self, x):
        return self.net(x)

    def training_step(self, batch, batch_nb):
        x, y = batch
        loss = F.cross_entropy(self.forward(x), y)
        return {"loss": loss, "log": {"train_loss": loss}}

    def validation_step(self, batch, batch_nb):
        x, y = batch
        return {"val_loss": F.cross_entropy(self.forward(x), y)}

    def validation_end(self, outputs):
        mean = torch.stack([x["val_loss"] for x in outputs]).mean()
        return {"avg_val_loss": mean, "log": {"val_loss": mean}}

    def optimizer_step(self, epoch_nb, batch_nb, optimizer, optimizer_i, second_order_closure=None):
        if self.trainer.global_step < 3:
            for group in optimizer.param_groups:
                group["lr"] = 0.2 * (self.trainer.global_step + 1) / 3
        optimizer.step()
        optimizer.zero_grad()

    def configure_optimizers(self):
        optimizer = torch.optim.Adam(self.parameters(), lr=0.2)
        return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, 2, 0.8)]

    @pl.data_loader
    def train_dataloader(self):
        return toy.loader(28, seed=0, shuffle=True)

    @pl.data_loader
    def val_dataloader(self):
        return toy.loader(12, seed=1)


trainer = pl.Trainer(TestTubeLogger("logs", debug=False), max_nb_epochs=12, show_progress_bar=False)
trainer.fit(CoolModel())
assert trainer.current_epoch < 11
