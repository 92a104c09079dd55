from collections import OrderedDict

import torch
import toy
from pytorch_lightning import LightningModule, Trainer
from torch import nn
from torch.nn import functional as F


class GAN(LightningModule):
    def __init__(self):
        super().__init__()
        self.generator = nn.Sequential(nn.Linear(2, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Linear(8, 4))
        self.critic = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 1))
        self.fakes = None

    def forward(self, z):
        return self.generator(z)

    def training_step(self, batch, batch_idx, optimizer_idx):  # noqa: RET503
        real, _ = batch
        if optimizer_idx == 0:
            self.fakes = self(torch.randn(len(real), 2))
            g_loss = F.softplus(-self.critic(self.fakes)).mean()
            tqdm_dict = {"g_loss": g_loss}
            return OrderedDict({"loss": g_loss, "progress_bar": tqdm_dict, "log": tqdm_dict})
        if optimizer_idx == 1:
            d_loss = F.softplus(self.critic(self.fakes.detach())).mean() + F.softplus(-self.critic(real)).mean()
            return {"loss": d_loss, "log": {"d_loss": d_loss}}

    def configure_optimizers(self):
        opt_g = torch.optim.Adam(self.generator.parameters(), lr=0.05, betas=(0.5, 0.999))
        opt_d = torch.optim.Adam(self.critic.parameters(), lr=0.05, betas=(0.5, 0.999))
        schedulers = [torch.optim.lr_scheduler.ExponentialLR(each, 0.5) for each in (opt_g, opt_d)]
        return [opt_g, opt_d], schedulers

    def train_dataloader(self):
        return toy.loader(28, seed=0, shuffle=True)

    def on_epoch_end(self):
        self.logger.experiment.add_histogram("fakes", self(torch.ones(4, 2).cumsum(0)), self.current_epoch)


Trainer(max_epochs=3, progress_bar_refresh_rate=0).fit(GAN())
