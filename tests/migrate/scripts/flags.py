from argparse import ArgumentParser

import pytorch_lightning as pl
import torch
import toy
from torch.nn import functional as F


class Printer(pl.Callback):
    def on_validation_end(self, trainer, pl_module):
        print(trainer.proc_rank, trainer.callback_metrics["val_loss"], trainer.callback_metrics["loss"])

    def on_batch_end(self, trainer, pl_module):
        pl_module.head.weight.data.clamp_(-0.5, 0.5)


class Model(pl.LightningModule):
    def __init__(self, hparams):
        super().__init__()
        self.hparams = hparams
        self.body = toy.network()
        self.head = torch.nn.Linear(2, 2)

    @staticmethod
    def add_model_specific_args(parent):
        parser = ArgumentParser(parents=[parent], add_help=False)
        parser.add_argument("--lr", type=float, default=0.01)
        return parser

    def forward(self, x):
        return self.head(self.body(x))

    def training_step(self, batch, batch_idx):
        x, y = batch
        return {"logits": self(x), "target": y}

    def training_step_end(self, parts):
        loss = F.cross_entropy(parts["logits"], parts["target"])
        return {"loss": loss, "log": {"train_loss": loss}}

    def validation_step(self, batch, batch_idx):
        x, y = batch
        return {"loss": F.cross_entropy(self(x), y)}

    def validation_epoch_end(self, outputs):
        total = 0
        for output in outputs:
            loss = output["loss"]
            if self.trainer.use_dp or self.trainer.use_ddp2:
                loss = loss.mean()
            total += loss
        return {"val_loss": total / len(outputs), "log": {"mean": total / len(outputs)}}

    def test_step(self, batch, batch_idx):
        return self.validation_step(batch, batch_idx)

    def test_epoch_end(self, outputs):
        result = self.validation_epoch_end(outputs)
        return {"log": {"test_loss": result["val_loss"]}}

    def configure_optimizers(self):
        return torch.optim.SGD(self.head.parameters(), lr=self.hparams.lr, momentum=0.9)


if __name__ == "__main__":
    parser = ArgumentParser()
    parser = pl.Trainer.add_argparse_args(parser)
    parser = Model.add_model_specific_args(parser)
    args = parser.parse_args()

    model = Model(args)
    trainer = pl.Trainer.from_argparse_args(args, callbacks=[Printer()])
    trainer.fit(model, train_dataloader=toy.loader(36, seed=0), val_dataloaders=toy.loader(12, seed=1))
    trainer.test(model, test_dataloaders=toy.loader(12, seed=2))
