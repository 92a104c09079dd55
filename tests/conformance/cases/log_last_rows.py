# releases: 0.8.5 0.9.0 1.0.8 1.4.9 1.6.5
"""What `logged_metrics` and the bar keep of training and validation."""

import probe
import pytorch_lightning as pl
import torch
from probe import at_least, note
from recorder import Recorder
from torch.nn import functional as F


class Versioned(Recorder):
    version = "run_123456"


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def forward(self, x):
        return self.net(x)

    def loss(self, batch):
        return F.mse_loss(self(batch[0]), batch[1]) * 10

    def training_step(self, batch, batch_idx):
        loss = self.loss(batch)
        if at_least("1.0.0"):
            self.log("trained", loss)
            return loss
        return {"loss": loss, "log": {"trained": loss.detach()}}

    def validation_step(self, batch, batch_idx):
        return {"validated": self.loss(batch)}

    def validation_epoch_end(self, outputs):
        if at_least("1.0.0"):
            return self.log_dict(outputs[0])
        return {"log": outputs[0]}

    def on_train_batch_end(self, *arguments):
        if at_least("0.9.0"):
            note("title", self.trainer.progress_bar_callback.main_progress_bar.desc)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.01)

interval = {"log_every_n_steps" if at_least("1.0.0") else "row_log_interval": 1}
trainer = pl.Trainer(max_epochs=1, logger=Versioned(), checkpoint_callback=False, accumulate_grad_batches=2, **interval)
trainer.fit(Model(), probe.loader(rows=16), probe.loader(seed=1))
note("bar", trainer.progress_bar_dict)
if at_least("0.9.0"):
    note("logged_metrics", trainer.logged_metrics)
    if not at_least("1.1.0") or at_least("1.6.0"):  # in between, a tensor became a number once it was in a row
        note("is a tensor", torch.is_tensor(trainer.logged_metrics["trained"]))
