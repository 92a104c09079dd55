# releases: 1.3.8 1.5.10 1.6.5 1.9.5
"""A precision plugin takes the place of `precision`, and `trainer.precision_plugin` clips as its release did."""

import math

import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F
from torch.utils.data import DataLoader, TensorDataset

QUIET = {"logger": False, "enable_checkpointing" if probe.at_least("1.5") else "checkpoint_callback": False}


class Model(pl.LightningModule):
    def __init__(self, channel):
        super().__init__()
        self.net, self.channel = probe.init(torch.nn.Linear(4, 1)).float(), channel

    def training_step(self, batch, batch_idx):
        output = self.net(batch[0])
        probe.note(self.channel, [str(each.dtype) for each in (batch[0], self.net.weight, output, torch.zeros(1))])
        return F.mse_loss(output.to(batch[1].dtype), batch[1])

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


def fit(channel, plugin):
    rows = TensorDataset(*(each.float() for each in probe.dataset(8).tensors))
    model, trainer = Model(channel), pl.Trainer(plugins=[plugin], max_epochs=1, **QUIET)
    trainer.fit(model, DataLoader(rows, batch_size=4))
    probe.note(channel, [str(trainer.precision), isinstance(trainer.precision_plugin, type(plugin))])
    return model, trainer


probe.weights(fit("double", pl.plugins.DoublePrecisionPlugin())[0], "weights in 64 bits")
if probe.at_least("1.5"):
    mixed = pl.plugins.MixedPrecisionPlugin if probe.at_least("1.9") else pl.plugins.NativeMixedPrecisionPlugin
    weight = fit("bfloat16", mixed("bf16", "cpu"))[0].net.weight
    by_hand = Model("by hand")  # How bfloat16 rounds depends on torch's version, so the weights are compared here.
    optimizer = by_hand.configure_optimizers()
    for x, y in probe.loader(8):
        with torch.autocast("cpu", torch.bfloat16):
            loss = F.mse_loss(by_hand.net(x.float()).float(), y.float())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    probe.note("weights are those of plain autocast", torch.equal(weight, by_hand.net.weight))
model, trainer = fit("plain", pl.plugins.PrecisionPlugin())
probe.weights(model)

for options in [{}] if probe.at_least("1.4") else [{}, {"eps": 0.5}, {"norm_type": 1.0}, {"norm_type": math.inf}]:
    model.net.weight.grad, model.net.bias.grad = probe.values(1, 4).float(), torch.ones(1)
    trainer.precision_plugin.clip_grad_by_norm(trainer.optimizers[0], 0.1, **options)
    probe.note("clipped", model.net.weight.grad)
