"""`BoringModel` and its kin, on which bug reports and projects' own tests are built. [v1_boring_classes]"""

from __future__ import annotations

from typing import Any

import torch
from lightning.pytorch.demos.boring_classes import RandomDataset
from torch import Tensor, nn
from torch.utils.data import DataLoader, Subset

from compat.legacy.datamodule import LightningDataModule
from compat.legacy.module import LightningModule
from compat.releases import active_release

_FEATURES, _ROWS = 32, 64
# Each split of the data module, in the order of its rows, and the stages that need it.
_SPLITS = {"train": ("fit",), "val": ("fit", "validate"), "test": ("test",), "predict": ("predict",)}


def _fresh_loader(module: Any) -> DataLoader[Any]:
    return DataLoader(RandomDataset(_FEATURES, _ROWS))


def _ignore_outputs(module: Any, outputs: Any) -> None:
    """An epoch end that does nothing. It makes the loop gather outputs for a subclass that calls `super()`."""


class BoringModel(LightningModule):
    """One linear layer, which learns to answer random rows with ones."""

    def __init__(self) -> None:
        super().__init__()
        self.layer = nn.Linear(_FEATURES, 2)

    def forward(self, x: Tensor) -> Tensor:
        return self.layer(x)

    def loss(self, *positional: Any, preds: Any = None, labels: Any = None, batch: Any = None) -> Tensor:
        """The loss.

        Early releases took the batch and the predictions, and later ones the predictions and the labels.
        """
        order = ("batch", "preds") if active_release().boring_loss_takes_batch else ("preds", "labels")
        given = {"preds": preds, "labels": labels} | dict(zip(order, positional, strict=False))
        target = torch.ones_like(given["preds"]) if given["labels"] is None else given["labels"]
        return nn.functional.mse_loss(given["preds"], target)

    def step(self, batch: Tensor) -> Tensor:
        if active_release().boring_loss_takes_batch:
            return BoringModel.loss(self, batch, self(batch))
        return self.loss(self(batch))

    def _loss_of(self, batch: Tensor) -> Tensor:
        return self.loss(batch, self(batch)) if active_release().boring_loss_takes_batch else self.step(batch)

    def training_step(self, batch: Tensor, batch_idx: int) -> Any:
        return {"loss": self._loss_of(batch)}

    def training_step_end(self, training_step_outputs: Any) -> Any:
        return training_step_outputs

    def validation_step(self, batch: Tensor, batch_idx: int) -> Any:
        return {"x": self._loss_of(batch)}

    def test_step(self, batch: Tensor, batch_idx: int) -> Any:
        return {"y": self._loss_of(batch)}

    def configure_optimizers(self) -> Any:
        optimizer = torch.optim.SGD(self.layer.parameters(), lr=0.1)
        return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, 1)]

    training_epoch_end = validation_epoch_end = test_epoch_end = _ignore_outputs
    train_dataloader = val_dataloader = test_dataloader = predict_dataloader = _fresh_loader


class ManualOptimBoringModel(BoringModel):
    def __init__(self) -> None:
        super().__init__()
        self.automatic_optimization = False

    def training_step(self, batch: Tensor, batch_idx: int) -> Any:
        optimizer, loss = self.optimizers(), self._loss_of(batch)
        optimizer.zero_grad()
        self.manual_backward(loss)
        optimizer.step()
        return loss


class BoringDataModule(LightningDataModule):
    def __init__(self, data_dir: str = "./") -> None:
        super().__init__()
        self.data_dir, self.non_picklable, self.checkpoint_state = data_dir, None, None
        self.random_full = RandomDataset(_FEATURES, _ROWS * len(_SPLITS))

    def setup(self, stage: str | None = None) -> None:
        for index, (split, stages) in enumerate(_SPLITS.items()):
            if stage in (None, *stages):
                setattr(self, f"random_{split}", Subset(self.random_full, range(index * _ROWS, (index + 1) * _ROWS)))

    def _loader(self, split: str) -> DataLoader[Any]:
        return DataLoader(getattr(self, f"random_{split}"))

    def train_dataloader(self) -> Any:
        return self._loader("train")

    def val_dataloader(self) -> Any:
        return self._loader("val")

    def test_dataloader(self) -> Any:
        return self._loader("test")

    def predict_dataloader(self) -> Any:
        return self._loader("predict")


class DemoModel(LightningModule):
    """The module of LightningCLI's tutorial."""

    def __init__(self, out_dim: int = 10, learning_rate: float = 0.02) -> None:
        super().__init__()
        self.l1, self.learning_rate = nn.Linear(_FEATURES, out_dim), learning_rate

    def forward(self, x: Tensor) -> Tensor:
        return self.l1(x.flatten(1)).relu()

    def training_step(self, batch: Tensor, batch_nb: int) -> Any:
        return self(batch).sum()

    def configure_optimizers(self) -> Any:
        return torch.optim.Adam(self.parameters(), self.learning_rate)
