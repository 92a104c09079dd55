"""Scores of how sure the predictions are: calibration, the hinge loss, and the ranking of labels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor
from torch.nn.functional import one_hot
from torchmetrics.functional import classification

from compat.errors import user_error
from compat.legacy.metrics.checks import require_choice
from compat.legacy.metrics.v1_1.base import BuiltinMetric
from compat.legacy.metrics.v1_1.inputs import kind_of, squeezed


class CalibrationError(BuiltinMetric):
    higher_is_better = False
    computes_on_step = False
    defaults: ClassVar = {"n_bins": 15, "norm": "l1"}
    state_names = ("confidences", "accuracies")
    keeps_batches = True

    @classmethod
    def resolve_options(cls, options: Any) -> None:
        require_choice("norm", options.norm, ("l1", "l2", "max"))

    @classmethod
    def batch_states(cls, options: Any, preds: Tensor, target: Tensor) -> Sequence[Tensor]:
        preds, target = squeezed(preds), squeezed(target)
        kind = kind_of(preds, target)
        if kind == "multilabel" or not preds.is_floating_point():
            raise user_error(
                ValueError(
                    "The calibration error needs one probability for each sample, or for each class of each sample. "
                    "Pass floating-point probabilities, and a target with one label for each sample."
                )
            )
        if cls.behaviour().calibration_takes_logits and preds.ndim <= 2 and (preds.min() < 0 or preds.max() > 1):
            preds = preds.sigmoid() if kind == "binary" else preds.softmax(1)
        if kind == "binary":
            return preds.float(), target.float()
        confidence, label = preds.max(1)
        return confidence.flatten().float(), (label == target).flatten().float()

    @classmethod
    def from_states(cls, options: Any, *states: Tensor) -> Any:
        """A bin takes in its upper edge, and a confidence of 0 or above 1 lies in none."""
        confidence, right = states
        bins = torch.bucketize(confidence, torch.linspace(0, 1, options.n_bins + 1, device=right.device))
        counts, errors = (
            bins.bincount(weights, options.n_bins + 2)[1:-1] for weights in (None, (right - confidence).detach())
        )
        gaps, shares = (errors / counts.clamp(min=1)).abs().float(), counts / len(right)
        if options.norm == "max":
            return gaps.max()
        return (gaps * shares).sum() if options.norm == "l1" else (gaps.square() * shares).sum().sqrt()


class _MeanOverRows(BuiltinMetric):
    state_names = ("measure", "total")


class HingeLoss(_MeanOverRows):
    higher_is_better = False
    is_differentiable = True
    defaults: ClassVar = {"squared": False, "multiclass_mode": None}

    @classmethod
    def resolve_options(cls, options: Any) -> None:
        require_choice("multiclass_mode", options.multiclass_mode, (None, "crammer-singer", "one-vs-all"))

    @classmethod
    def batch_states(cls, options: Any, preds: Tensor, target: Tensor) -> Sequence[Tensor]:
        preds, target = squeezed(preds), squeezed(target)
        true = target.bool() if preds.ndim == 1 else one_hot(target.long(), preds.shape[1]).bool()
        if preds.ndim == 1 or options.multiclass_mode == "one-vs-all":
            margins = torch.where(true, preds, -preds)
        else:
            margins = preds[true] - preds.masked_fill(true, -torch.inf).amax(1)
        losses = (1 - margins).relu() ** (2 if options.squared else 1)
        return losses.sum(0), torch.tensor(len(target), device=target.device)


class CoverageError(_MeanOverRows):
    todays: ClassVar[Callable[..., Tensor]] = staticmethod(classification.multilabel_coverage_error)

    @classmethod
    def batch_states(cls, options: Any, preds: Tensor, target: Tensor) -> Sequence[Tensor]:
        mean = cls.todays(preds, target.long(), preds.shape[1])
        return mean * len(target), torch.tensor(len(target), device=target.device)


class LabelRankingAveragePrecision(CoverageError):
    todays = staticmethod(classification.multilabel_ranking_average_precision)


class LabelRankingLoss(CoverageError):
    todays = staticmethod(classification.multilabel_ranking_loss)
