# releases: 0.4.2 0.4.3 0.4.4 0.4.6 0.4.8 0.4.9 0.5.0
"""What changed from patch to patch of 0.4: accumulation, the scheduler's turn, validation, and several optimizers."""
import probe
import pytorch_lightning as pl
import torch
from test_tube import Experiment
from torch.nn import functional as F

BAR_KEY = "progress" if probe.at_least("0.5.0") else "prog"


class Notebook(Experiment):
    def log(self, metrics_dict, global_step=None, walltime=None):
        probe.logged(metrics_dict, global_step)


class Model(pl.LightningModule):
    def __init__(self, label, optimizers=1, val_loaders=1):
        super().__init__()
        self.label, self.optimizer_count, self.val_loader_count = label, optimizers, val_loaders
        self.first = probe.init(torch.nn.Linear(4, 2))
        self.second = probe.init(torch.nn.Linear(2, 1), seed=5)

    def forward(self, x):
        return self.second(self.first(x))

    def training_step(self, batch, batch_nb, *optimizer_i):
        probe.note(self.label, [self.global_step, optimizer_i, self.trainer.optimizers[0].param_groups[0]["lr"]])
        loss = F.mse_loss(self.forward(batch[0]), batch[1])
        return {"loss": loss, BAR_KEY: {"root": loss.sqrt()}}

    def on_batch_end(self):
        probe.note(self.label, "on_batch_end")

    def validation_step(self, batch, batch_nb, dataloader_i=0):
        return F.mse_loss(self.forward(batch[0]), batch[1])

    def validation_end(self, outputs):
        probe.note(self.label, ["validation_end", outputs])
        return {"results": torch.tensor(len(outputs))}

    def configure_optimizers(self):
        parts = [self] if self.optimizer_count == 1 else [self.first, self.second]
        optimizers = [torch.optim.SGD(part.parameters(), lr=0.1) for part in parts]
        return optimizers, [torch.optim.lr_scheduler.StepLR(optimizers[0], step_size=2, gamma=0.5)]

    @pl.data_loader
    def tng_dataloader(self):
        return probe.loader(rows=16)

    train_dataloader = tng_dataloader  # its name from 0.5 on

    @pl.data_loader
    def val_dataloader(self):
        loaders = [probe.loader(rows=8, seed=1 + index) for index in range(self.val_loader_count)]
        return loaders if len(loaders) > 1 else loaders[0]

    @pl.data_loader
    def test_dataloader(self):
        return probe.loader(rows=4)


def fit(model, **options):
    options["show_progress_bar" if probe.at_least("0.4.7") else "progress_bar"] = False
    pl.Trainer(**options).fit(model)
    probe.weights(model)


rows = {"row_log_interval" if probe.at_least("0.5.0") else "add_log_row_interval": 3}
notebook = Notebook(save_dir=".")
fit(Model("one"), experiment=notebook, max_nb_epochs=3, accumulate_grad_batches=2, val_percent_check=0.5, **rows)
fit(Model("two optimizers", optimizers=2), max_nb_epochs=1)
if probe.at_least("0.4.4"):
    fit(Model("two loaders", val_loaders=2), max_nb_epochs=1)
