"""The part of the project that is plain torch, and that no step changes."""

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


def loader(rows, shuffle=False):
    """Noisy points on three rings, labelled by their ring."""
    labels, angles = torch.randint(3, (rows,)), 6.2832 * torch.rand(rows)
    points = torch.stack([angles.cos(), angles.sin()], dim=1) * (labels[:, None] + 1)
    return DataLoader(TensorDataset(points + 0.2 * torch.randn(rows, 2), labels), batch_size=32, shuffle=shuffle)


def network(width):
    return nn.Sequential(nn.Linear(2, width), nn.ReLU(), nn.Dropout(0.1), nn.Linear(width, 3))


def loss_and_accuracy(net, batch):
    points, labels = batch
    logits = net(points)
    return nn.functional.cross_entropy(logits, labels), (logits.argmax(dim=1) == labels).float().mean()


def optimizers(net, lr):
    optimizer = torch.optim.Adam(net.parameters(), lr=lr)
    return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, step_size=2, gamma=0.5)]
