"""The functions of old torchmetrics that are no metric's own, with the private ones that people's metrics import."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import one_hot
from torchmetrics.utilities.enums import DataType

from compat.legacy.metrics.functional import counts
from compat.legacy.metrics.functional.reduction import MEAN
from compat.legacy.metrics.v1_1 import stat_scores
from compat.legacy.metrics.v1_1.base import function_of
from compat.legacy.metrics.v1_1.inputs import as_decisions, kind_of, squeezed
from compat.releases.libraries.torchmetrics import torchmetrics_behaviour


class _Dice(stat_scores.Dice):
    is_bundled = False


_dice = function_of(_Dice, "dice_score", "")
_stat_scores = function_of(
    stat_scores.StatScores,
    "_stat_scores_update",
    "reduce mdmc_reduce num_classes top_k threshold multiclass ignore_index",
)


def dice_score(
    preds: Tensor,
    target: Tensor,
    bg: bool = False,
    nan_score: float = 0.0,
    no_fg_score: float = 0.0,
    reduction: str = MEAN,
) -> Tensor:
    """From torchmetrics 0.9 it was a macro average that left out absent classes, whatever the last two arguments."""
    if not torchmetrics_behaviour().dice_score_is_macro_dice:
        return counts.dice_score(preds, target, bg, nan_score, no_fg_score, reduction)
    return _dice(preds, target, average="macro", num_classes=preds.shape[1], ignore_index=None if bg else 0)


def get_num_classes(preds: Tensor, target: Tensor, num_classes: int | None = None) -> int:
    return counts.get_num_classes(preds, target, num_classes)


def get_group_indexes(indexes: Tensor) -> list[Tensor]:
    """The places of each value, in the order in which the values first come."""
    return [(indexes == value).nonzero().flatten() for value in dict.fromkeys(indexes.tolist())]


def _stat_scores_update(*args: Any, **kwargs: Any) -> tuple[Tensor, ...]:
    return _stat_scores(*args, **kwargs).unbind(-1)[:4]


def _input_squeeze(preds: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    return squeezed(preds), squeezed(target)


def _check_classification_inputs(preds: Tensor, target: Tensor, *_: Any, **__: Any) -> DataType:
    kind = kind_of(preds, target)
    if kind == "multiclass":
        return DataType.MULTICLASS if target.ndim == 1 else DataType.MULTIDIM_MULTICLASS
    return DataType.BINARY if kind == "binary" else DataType.MULTILABEL


def _input_format_classification(
    preds: Tensor,
    target: Tensor,
    threshold: float = 0.5,
    top_k: int | None = None,
    num_classes: int | None = None,
    multiclass: bool | None = None,
    ignore_index: int | None = None,  # it only loosened a check
) -> tuple[Any, ...]:
    if torchmetrics_behaviour().has_first_signatures:
        return _labels(preds, target, threshold), target
    predicted, true, _ = as_decisions(preds, target, threshold, top_k, num_classes, multiclass)
    return predicted.int(), true.int(), _check_classification_inputs(*_input_squeeze(preds, target))


def _input_format_classification_one_hot(
    num_classes: int, preds: Tensor, target: Tensor, threshold: float = 0.5, multilabel: bool = False
) -> tuple[Tensor, ...]:
    """Both with a row for each class."""
    are_labels = preds.ndim > target.ndim or preds.dtype in (torch.long, torch.int)
    both = [_labels(preds, target, threshold), target]
    if are_labels and num_classes > 1 and not multilabel:
        both = [one_hot(each.long(), num_classes).movedim(-1, 1).to(each.dtype) for each in both]
    return tuple((each.transpose(0, 1) if each.ndim > 1 else each).reshape(num_classes, -1) for each in both)


def _labels(preds: Tensor, target: Tensor, threshold: float) -> Tensor:
    if preds.ndim > target.ndim:
        return preds.argmax(1)
    return (preds >= threshold).long() if preds.is_floating_point() else preds
