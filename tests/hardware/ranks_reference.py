"""What two ranks must arrive at, worked out in one process with plain torch."""

import torch
from torch import nn
from torch.utils.data import TensorDataset

ROWS, BATCH, RATE, EPOCHS, RANKS = 32, 4, 0.05, 3, 2


def make_data():
    generator = torch.Generator().manual_seed(1)
    return TensorDataset(*(torch.randn(ROWS, width, generator=generator, dtype=torch.float64) for width in (3, 1)))


def make_net(batch_norm):
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4) if batch_norm else nn.Tanh(), nn.Linear(4, 1)).double()


def trained_weights(*, batch_norm=False, accumulate=1, rate=RATE, reshuffles=True):
    net, (x, y) = make_net(batch_norm), make_data().tensors
    optimizer = torch.optim.SGD(net.parameters(), lr=rate)
    for epoch in range(EPOCHS):
        order = torch.randperm(ROWS, generator=torch.Generator().manual_seed(epoch if reshuffles else 0))
        for index, rows in enumerate(order.split(BATCH * RANKS)):
            (nn.functional.mse_loss(net(x[rows]), y[rows]) / accumulate).backward()
            if (index + 1) % accumulate == 0:
                optimizer.step()
                optimizer.zero_grad()
    return net.state_dict()
