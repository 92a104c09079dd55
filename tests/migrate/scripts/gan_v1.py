import pytorch_lightning as pl
import torch
import toy
from torch import nn
from torch.nn import functional as F


class GAN(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.generator = nn.Sequential(nn.Linear(2, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Linear(8, 4))
        self.critic = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 1))

    def training_step(self, batch, batch_idx, optimizer_idx):
        real, _ = batch
        fakes = self.generator(real[:, :2].flip(0))
        if optimizer_idx == 0:
            g_loss = F.softplus(-self.critic(fakes)).mean() * min(1.0, (self.global_step + 1) / 6)
            self.log("g_loss", g_loss, prog_bar=True)
            return g_loss
        d_loss = F.softplus(self.critic(fakes)).mean() + F.softplus(-self.critic(real)).mean()
        self.log("d_loss", d_loss, prog_bar=True)
        return d_loss

    def configure_optimizers(self):
        opt_g = torch.optim.Adam(self.generator.parameters(), lr=0.05, betas=(0.5, 0.999))
        opt_d = torch.optim.Adam(self.critic.parameters(), lr=0.05, betas=(0.5, 0.999))
        return [opt_g, opt_d], [torch.optim.lr_scheduler.ExponentialLR(opt_g, 0.5)]


pl.Trainer(gpus=0, max_steps=10).fit(GAN(), toy.loader(28, seed=0, shuffle=True))
