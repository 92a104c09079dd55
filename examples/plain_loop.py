"""Train an old-style module from a plain torch loop, with the result core alone: `python examples/plain_loop.py`."""

from functools import partial

import torch
from torch import nn
from torch.nn import functional as F
from torch.utils.data import DataLoader, TensorDataset
from tqdm import tqdm

from compat import Closure, ClosureResult, ResultCollection, check_finite_loss


class OldModule(nn.Module):
    """Its steps return what they did in 2020. Nothing here imports Lightning."""

    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(4, 1)

    def training_step(self, batch, batch_idx):
        x, y = batch
        return [("error", F.mse_loss(self.layer(x), y)), ("decay", 1e-3 * self.layer.weight.square().sum())]

    def validation_step(self, batch, batch_idx):
        x, y = batch
        return {"val_loss": F.mse_loss(self.layer(x), y), "log": {"val_mae": F.l1_loss(self.layer(x), y)}}


def train_epoch(module, loader, optimizer):
    results = ResultCollection(training=True)

    def step(batch, batch_idx):
        output = module.training_step(batch, batch_idx)
        return ClosureResult.from_training_step_output(output, results=results, batch_size=len(batch[0]))

    bar = tqdm(loader, desc="training")
    for batch_idx, batch in enumerate(bar):
        closure = Closure(partial(step, batch, batch_idx), torch.Tensor.backward, optimizer.zero_grad)
        optimizer.step(closure)
        check_finite_loss(closure.get_result().loss)
        bar.set_postfix({name: float(value) for name, value in results.metrics(on_step=True)["pbar"].items()})
    return results.metrics(on_step=False)["log"]


@torch.no_grad()
def validate(module, loader):
    results = ResultCollection(training=False)
    for batch_idx, batch in enumerate(loader):
        results.log_step_output("validation_step", module.validation_step(batch, batch_idx), len(batch[0]))
    return results.metrics(on_step=False)["log"]


def make_loader(rows):
    x = torch.randn(rows, 4)
    return DataLoader(TensorDataset(x, x @ torch.tensor([[1.0], [-2.0], [0.5], [3.0]])), batch_size=32)


def main():
    torch.manual_seed(0)
    module, training, validation = OldModule(), make_loader(500), make_loader(100)
    optimizer = torch.optim.SGD(module.parameters(), lr=0.05)
    for epoch in range(3):
        means = train_epoch(module.train(), training, optimizer) | validate(module.eval(), validation)
        print(f"epoch {epoch}:", *(f"{name}={value:.4f}" for name, value in means.items()))


if __name__ == "__main__":
    main()
