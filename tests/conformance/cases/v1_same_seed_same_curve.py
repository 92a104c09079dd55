# releases: 1.2.10 1.5.10 1.9.5
"""Everything random comes from one seed: initial weights, the shuffle, dropout and the sanity check's draws.

torch 1.x drew its dropout masks from MKL on Intel CPUs only, so on a real release this tells torch that it has one.
"""
import ctypes
from pathlib import Path

import probe
import pytorch_lightning as pl
import torch
from torch import nn
from torch.nn import functional as F
from torch.utils.data import DataLoader

if torch.__version__.startswith("1."):
    library = ctypes.CDLL(str(Path(torch.__file__).parent / "lib" / "libtorch_cpu.so"))
    library.cpuinfo_initialize()
    library.cpuinfo_get_core.restype = ctypes.c_void_p
    offset_of_vendor, intel = 32, 1
    ctypes.c_uint32.from_address(library.cpuinfo_get_core(0) + offset_of_vendor).value = intel


class Net(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(4, 6), nn.Tanh(), nn.Dropout(0.3), nn.Linear(6, 1))
        nn.init.trunc_normal_(self.layers[0].weight, std=0.5)

    def forward(self, x):
        return self.layers(x + 0.01 * torch.randn_like(x))

    def training_step(self, batch, batch_idx):
        x, y = batch
        loss = F.mse_loss(self(x), y)
        probe.note("loss", loss)
        return loss

    def validation_step(self, batch, batch_idx):
        x, y = batch
        probe.note("val_loss", F.mse_loss(self(x), y))

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), lr=0.02)


torch.set_default_dtype(torch.float64)
pl.seed_everything(7)
model = Net()
shuffled = DataLoader(probe.dataset(rows=20), batch_size=4, shuffle=True)
pl.Trainer(max_epochs=3, logger=False).fit(model, shuffled, probe.loader(seed=1))
probe.weights(model)
