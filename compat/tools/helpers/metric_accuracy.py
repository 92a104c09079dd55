"""The accuracy of torchmetrics before 0.11, for a project that gives it no option but a threshold."""

from typing import Any

import torch

from .metric_base import LegacyMetric


def _hits(preds: torch.Tensor, target: torch.Tensor, threshold: float) -> torch.Tensor:
    """Which predictions are right. They are labels, a probability for each target, or a score for each class."""
    if preds.numel() != target.numel():
        preds = preds.argmax(1)
    elif preds.is_floating_point():
        preds = preds >= threshold  # logits get no sigmoid
    return preds.reshape(target.shape) == target


def accuracy(preds: torch.Tensor, target: torch.Tensor, *, threshold: float = 0.5) -> torch.Tensor:
    """The share of right predictions. Like the old function, it tells the kind of task from its inputs."""
    return _hits(preds, target, threshold).float().mean()


class Accuracy(LegacyMetric):
    """The share of right predictions. Like the old metric, it tells the kind of task from its inputs."""

    correct: torch.Tensor
    total: torch.Tensor

    def __init__(self, threshold: float = 0.5, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.threshold = threshold
        self.add_state("correct", torch.tensor(0), dist_reduce_fx="sum")
        self.add_state("total", torch.tensor(0), dist_reduce_fx="sum")

    def update(self, preds: torch.Tensor, target: torch.Tensor) -> None:
        self.correct = self.correct + _hits(preds, target, self.threshold).sum()
        self.total = self.total + target.numel()

    def compute(self) -> torch.Tensor:
        return self.correct.float() / self.total
