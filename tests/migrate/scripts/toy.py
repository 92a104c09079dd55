"""Data and a network for the scripts here. The last batch of each loader is short."""

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


def loader(rows, seed, shuffle=False):
    generator = torch.Generator().manual_seed(seed)
    x = torch.randn(rows, 4, generator=generator)
    y = (x.sum(1) + torch.randn(rows, generator=generator) > 0).long()
    return DataLoader(TensorDataset(x, y), batch_size=8, shuffle=shuffle)


def network(width=8):
    return nn.Sequential(nn.Linear(4, width), nn.ReLU(), nn.Dropout(0.1), nn.Linear(width, 2))
