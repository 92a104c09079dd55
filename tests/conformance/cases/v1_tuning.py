# releases: 1.1.8 1.2.10 1.3.8 1.4.9 1.5.10 1.6.5 1.7.7 1.8.6 1.9.5
"""The two searches: what they find, and where they leave the counters, the weights and the random numbers."""

import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F
from torch.utils.data import ConcatDataset, DataLoader


class Model(pl.LightningModule):
    def __init__(self, lr=0.01, batch_size=4):
        super().__init__()
        self.lr, self.batch_size, self.channel = lr, batch_size, None
        self.net = probe.init(torch.nn.Linear(4, 1))

    def training_step(self, batch, batch_idx):
        if len(batch[0]) > 11:
            raise RuntimeError("CUDA out of memory.")
        if self.channel and batch_idx == 0:
            rate = self.trainer.optimizers[0].param_groups[0]["lr"]
            probe.note(self.channel, [self.current_epoch, self.global_step, len(batch[0]), rate])
        return F.mse_loss(self.net(batch[0]), batch[1])

    def train_dataloader(self):
        return DataLoader(ConcatDataset([probe.dataset(4)] * 6), self.batch_size)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=self.lr, momentum=0.5)


def search_and_fit(name, search, **options):
    torch.manual_seed(0)
    model, trainer = Model(), pl.Trainer(logger=False, **dict(dict(max_epochs=4), **options))
    before = torch.get_rng_state()
    probe.note(name, search(trainer, model))
    probe.note(name, [model.lr, model.batch_size, torch.equal(before, torch.get_rng_state())])
    model.channel = name + ", then fit"
    trainer.reset_train_dataloader(model)  # some releases kept the loader that had run out of memory
    trainer.fit(model)
    if probe.at_least("1.2"):  # 1.1 went on stepping the optimizer of the search
        probe.weights(model, name)


def sweep(**options):
    def search(trainer, model):
        found = trainer.tuner.lr_find(model, min_lr=1e-3, **options)
        return [found.results, found.suggestion(skip_begin=2)]

    return search


def tune(trainer, model):
    return sorted(trainer.tune(model) or ())


search_and_fit("sweep", sweep(num_training=16))
search_and_fit("diverging", sweep(max_lr=1e3, num_training=20))
search_and_fit("accumulating", sweep(num_training=8, mode="linear", max_lr=0.2), accumulate_grad_batches=2)
search_and_fit("tune", tune, auto_lr_find=True, max_epochs=17)
if not probe.RELEASE.startswith("1.6"):  # its trials trained nothing after the first, so every size fitted
    search_and_fit("power", lambda trainer, model: trainer.tuner.scale_batch_size(model))
    search_and_fit("binsearch", tune, auto_scale_batch_size="binsearch")
if probe.at_least("1.8"):
    finder = pl.callbacks.LearningRateFinder(min_lr=1e-3, num_training_steps=16, update_attr=True)
    model = Model()
    pl.Trainer(logger=False, max_epochs=4, callbacks=[finder]).fit(model)
    probe.note("callback", [model.lr, finder.optimal_lr.suggestion(), model.net.bias])
