# releases: 1.2.10 1.3.8
"""From 1.3 the bundled `F1` is that of torchmetrics, and has its states."""

import probe
import torch
from pytorch_lightning.metrics import F1

probe.note("states", sorted(F1(2)._defaults))
for average in "micro", "macro":
    probe.note(average, F1(3, average=average)(torch.tensor([0, 1, 1, 0]), torch.tensor([0, 1, 0, 0])))
