# releases: 1.4.9 1.5.10 1.6.5 1.7.7 1.9.5
"""`trainer._results`, `fit_loop.restarting`, `predict_loop`, the two trackers of epochs, and the bar's old hook."""

import probe
import pytorch_lightning as pl
import torch

QUIET = {"logger": False, "enable_checkpointing" if probe.at_least("1.5") else "checkpoint_callback": False}


class Model(pl.LightningModule):
    asked = False

    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def training_step(self, batch, batch_idx):
        loss = self.net(batch[0]).mean()
        self.log("loss", loss, on_epoch=True, prog_bar=True)
        probe.note("restarting", [self.current_epoch, self.trainer.fit_loop.restarting])
        if self.current_epoch == batch_idx == 0:
            self.trainer.save_checkpoint("midway.ckpt")
            results = self.trainer._results
            probe.note("results", [results.training, "training_step.loss" in results, "loss" in results, list(results)])
        return loss

    def on_train_epoch_end(self, *_):
        metrics = self.trainer._results.metrics(False)
        probe.note("metrics", [metrics["callback"], metrics["log"], metrics["pbar"]])

    def predict_step(self, batch, batch_idx, dataloader_idx=0):
        probe.note("indices", self.trainer.predict_loop.epoch_loop.current_batch_indices or [])
        return batch_idx

    def on_predict_epoch_end(self, results):
        loop = self.trainer.predict_loop
        probe.note("predicted", [loop.predictions, loop.return_predictions, self.trainer._results])

    def get_progress_bar_dict(self):
        Model.asked = True
        return {}

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


trainer = pl.Trainer(max_epochs=2, **QUIET)
trainer.fit(Model(), probe.loader(8))
probe.note("after the fit", [trainer._results, trainer.fit_loop.restarting, Model.asked])
trainer.save_checkpoint("ended.ckpt")
trainer.predict(Model(), probe.loader(8))

if probe.at_least("1.6"):
    epochs = trainer.fit_loop.epoch_progress
    epochs.total.completed = 7
    probe.note("epochs", [trainer.current_epoch, epochs.total.completed])
    epochs.current.completed = 5
    probe.note("epochs", [trainer.current_epoch, epochs.total.completed])
    epochs.current.reset()
    probe.note("epochs", [trainer.current_epoch, epochs.total.completed, epochs.total.processed])
    trainer.fit(Model(), probe.loader(4))
    probe.note("epochs", [trainer.current_epoch, epochs.total.completed, epochs.total.processed])
    trainer = pl.Trainer(max_epochs=2, **QUIET)
    trainer.fit(Model(), probe.loader(8))
    for name in ("ended.ckpt", "midway.ckpt"):
        pl.Trainer(max_epochs=3, **QUIET).fit(Model(), probe.loader(8), ckpt_path=name)
