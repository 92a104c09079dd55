"""The areas under curves that Lightning had up to 1.1."""

from typing import Any

import torch
from torchmetrics.functional.classification import binary_auroc

from .metric_per_batch import _ScoreOfBatch


def auroc(pred: torch.Tensor, target: torch.Tensor, *, pos_label: float = 1.0) -> Any:
    """The area under the ROC curve of one class. Of several columns of scores, it reads the first."""
    scores = (pred[:, 0] if pred.ndim > target.ndim else pred).flatten()
    ranks = scores.unique(return_inverse=True)[1]  # which torchmetrics cannot take for logits
    return binary_auroc(ranks.double() / len(ranks), (target.flatten() == pos_label).long()).float()


def multiclass_auroc(pred: torch.Tensor, target: torch.Tensor, *, num_classes: int | None = None) -> torch.Tensor:
    classes = range(num_classes or int(target.max()) + 1)
    return torch.stack([auroc(pred[:, each], target, pos_label=each) for each in classes]).mean()


class AUROC(_ScoreOfBatch):
    score = staticmethod(auroc)
