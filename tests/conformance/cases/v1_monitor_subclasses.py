# releases: 1.1.8 1.2.10 1.3.8 1.4.9 1.5.10 1.6.5 1.7.7 1.8.6 1.9.5
"""The methods of ModelCheckpoint and EarlyStopping that subclasses override and call, as each release had them."""

import os

import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F
from pytorch_lightning.callbacks import EarlyStopping, ModelCheckpoint


def described(value):
    if isinstance(value, (pl.Trainer, pl.LightningModule, dict)):
        return "dict" if isinstance(value, dict) else type(value).__name__
    return os.path.basename(value) if isinstance(value, str) else value


def spy_on(cls, names):
    base = cls.__base__

    def spy(name):
        def method(self, *args, **kwargs):
            probe.note(name, [described(each) for each in (*args, *kwargs.values())])
            return getattr(base, name)(self, *args, **kwargs)

        return method

    for name in names.split():
        setattr(cls, name, spy(name))


class Saver(ModelCheckpoint):
    CHECKPOINT_NAME_LAST, CHECKPOINT_JOIN_CHAR, FILE_EXTENSION = "{epoch}-last", "_", ".pt"


class Stopper(EarlyStopping):
    pass


spy_on(Saver, "_save_model _save_checkpoint _del_model _remove_checkpoint check_monitor_top_k format_checkpoint_name")
spy_on(Saver, "_update_best_and_save _save_last_checkpoint _save_topk_checkpoint _get_metric_interpolated_filepath_name")
spy_on(Stopper, "_run_early_stopping_check _evaluate_stopping_criteria")


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def training_step(self, batch, batch_idx):
        return F.mse_loss(self.net(batch[0]), batch[1])

    def validation_step(self, batch, batch_idx):
        self.log("score", [0.5, 0.25, 0.75][self.current_epoch])

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


callbacks = [Saver(dirpath="saved", monitor="score", save_last=True), Stopper("score")]
trainer = pl.Trainer(max_epochs=3, logger=False, callbacks=callbacks, num_sanity_val_steps=0)
trainer.fit(Model(), probe.loader(8), probe.loader(4, seed=1))
probe.files("saved")
