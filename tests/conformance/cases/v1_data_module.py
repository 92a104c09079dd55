# releases: 1.2.10 1.3.8 1.4.9 1.5.10 1.6.5 1.9.5
"""How often a data module's hooks run, what is logged of its hyperparameters, and `from_datasets`."""

import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F

calls = []


class Base(pl.LightningDataModule):
    def setup(self, stage=None):
        calls.append("base setup")


class Data(Base):
    def __init__(self, rows=8):
        super().__init__()
        if probe.at_least("1.4"):
            self.save_hyperparameters()

    def prepare_data(self):
        calls.append("prepare_data")

    def setup(self, stage=None):
        super().setup(stage)
        calls.append("setup %s" % getattr(stage, "value", stage))

    def teardown(self, stage=None):
        calls.append("teardown %s" % getattr(stage, "value", stage))

    def train_dataloader(self):
        return probe.loader()

    def test_dataloader(self):
        return probe.loader()


class Hparams(pl.loggers.Logger if probe.at_least("1.7") else pl.loggers.LightningLoggerBase):
    name, version, experiment = "hparams", 0, None

    def log_hyperparams(self, params):
        calls.append("log_hyperparams %s" % sorted(dict(params).items()))

    def log_metrics(self, metrics, step=None):
        pass


class Model(pl.LightningModule):
    def __init__(self, rate=0.1):
        super().__init__()
        self.save_hyperparameters()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def training_step(self, batch, batch_idx):
        return F.mse_loss(self.net(batch[0]), batch[1])

    def test_step(self, batch, batch_idx):
        pass

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=self.hparams.rate)


data = Data()
data.prepare_data()
data.setup("fit")
data.setup(stage="fit")
trainer, model = pl.Trainer(max_epochs=1, logger=Hparams()), Model()
trainer.fit(model, datamodule=data)
trainer.test(model, datamodule=data, verbose=False)
trainer.test(model, datamodule=data, verbose=False)
data.setup()
probe.note("calls", calls)

torch.manual_seed(0)
pl.Trainer(max_epochs=2, logger=False).fit(
    model, datamodule=pl.LightningDataModule.from_datasets(probe.dataset(8), batch_size=3)
)
probe.weights(model)
