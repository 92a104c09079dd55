"""Scores made from the numbers of true and false positives and negatives."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor

from compat.errors import user_error
from compat.legacy.metrics.checks import require_choice
from compat.legacy.metrics.functional.reduction import fbeta_terms
from compat.legacy.metrics.v1_1.base import BuiltinMetric
from compat.legacy.metrics.v1_1.inputs import Kind, as_decisions, squeezed

_IGNORED = -1  # in place of each count of the class `ignore_index`
_FOR_EACH_CLASS = ("macro", "weighted", "none", None)
_INPUT_OPTIONS = {"ignore_index": None, "top_k": None, "multiclass": None}


def _decisions(options: Any, preds: Tensor, target: Tensor) -> tuple[Tensor, Tensor, Kind]:
    if options.ignore_index is not None and options.ignore_index < 0:  # which marks rows, and is no class
        preds, target = squeezed(preds), squeezed(target)
        kept = target != options.ignore_index
        preds, target = (preds.movedim(1, -1) if preds.ndim > target.ndim else preds)[kept], target[kept]
    return as_decisions(preds, target, options.threshold, options.top_k, options.num_classes, options.multiclass)


def _counts(options: Any, predicted: Tensor, true: Tensor) -> list[Tensor]:
    if predicted.ndim == 3 and options.mdmc_reduce is None:
        raise user_error(ValueError('Each sample holds several labels, so pass mdmc_average="global" or "samplewise".'))
    if predicted.ndim == 3 and options.mdmc_reduce == "global":
        predicted, true = (each.movedim(1, -1).flatten(0, 1) for each in (predicted, true))
    cells = torch.stack([predicted & true, predicted & ~true, ~predicted & ~true, ~predicted & true])
    by_class = (
        cells.sum(3) if predicted.ndim == 3 and options.reduce != "samples" else cells.long()
    )  # (4, rows, classes)
    if options.ignore_index is not None and options.ignore_index >= 0:
        if options.ignore_index >= predicted.shape[1] or predicted.shape[1] == 1:
            raise user_error(
                ValueError(
                    f"ignore_index is {options.ignore_index}, which is not valid for {predicted.shape[1]} classes."
                )
            )
        by_class[:, :, options.ignore_index] = 0
    if predicted.ndim == 2 and options.reduce != "samples":
        by_class = by_class.sum(1)
    if options.reduce != "macro":
        return list(by_class.sum(2 if by_class.ndim == 4 else -1))
    if options.ignore_index is not None and options.ignore_index >= 0:
        by_class[..., options.ignore_index] = _IGNORED
    return list(by_class)


def _ratio(numerator: Tensor, denominator: Tensor) -> Tensor:
    return torch.where(denominator == 0, 0, numerator.float() / denominator.float())


class StatScores(BuiltinMetric):
    defaults: ClassVar = {
        **{"threshold": 0.5, "top_k": None, "reduce": "micro", "num_classes": None},
        **{"ignore_index": None, "mdmc_reduce": None, "multiclass": None},
    }
    state_names: ClassVar[tuple[str, ...]] = ("tp", "fp", "tn", "fn")

    @classmethod
    def resolve_options(cls, options: Any) -> None:
        require_choice("reduce", options.reduce, ("micro", "macro", "samples"))
        require_choice("mdmc_average", options.mdmc_reduce, (None, "global", "samplewise"))
        if options.reduce == "macro" and not options.num_classes:
            raise user_error(ValueError(f"{cls.__name__} needs num_classes to score each class by itself."))
        options.keeps_batches = options.reduce == "samples" or options.mdmc_reduce == "samplewise"

    @classmethod
    def batch_states(cls, options: Any, preds: Tensor, target: Tensor) -> Sequence[Tensor]:
        return _counts(options, *_decisions(options, preds, target)[:2])

    @classmethod
    def from_states(cls, options: Any, *states: Tensor) -> Any:
        return torch.stack([*states, states[0] + states[3]], -1).clamp(min=_IGNORED)

    def _get_final_stats(self) -> tuple[Tensor, ...]:
        states = (getattr(self, name) for name in StatScores.state_names)
        return tuple(torch.cat(state) if isinstance(state, list) else state for state in states)


class _Averaged(StatScores):
    higher_is_better = True
    defaults: ClassVar = {
        **{"num_classes": None, "threshold": 0.5, "average": "micro", "mdmc_average": None, **_INPUT_OPTIONS},
        **{"multilabel": None, "class_reduction": None},  # the first had no effect; the second is `average` in 1.1
    }
    order = "num_classes threshold average mdmc_average ignore_index top_k multiclass"

    @classmethod
    def resolve_options(cls, options: Any) -> None:
        options.average = getattr(options, "class_reduction", None) or options.average
        require_choice("average", options.average, ("micro", "samples", *_FOR_EACH_CLASS))
        options.reduce = "macro" if options.average in _FOR_EACH_CLASS else options.average
        options.mdmc_reduce = options.mdmc_average
        super().resolve_options(options)

    @classmethod
    def averaged(cls, options: Any, scores: Tensor, counts: Sequence[Tensor], support: Tensor | None = None) -> Tensor:
        tp, fp, _, fn = counts[:4]
        is_samplewise = options.mdmc_reduce == "samplewise"
        left_out = tp < 0
        skips_absent = options.average != "macro" or support is None  # specificity has a score for those
        behaviour = cls.behaviour()
        skips_absent &= (
            behaviour.skips_absent_classes if options.average == "macro" else behaviour.absent_class_scores_nan
        )
        if options.reduce == "macro" and not is_samplewise and skips_absent:
            left_out = left_out | ((tp + fp + fn == 0) & (options.average != "weighted"))
        if options.average in ("none", None):
            scores = scores.masked_fill(left_out, torch.nan)
        elif options.average != "micro":
            weights = (tp + fn if support is None else support) if options.average == "weighted" else 1
            shares = weights * ~left_out
            scores = (scores * _ratio(shares, shares.sum(-1, keepdim=True))).sum(-1)
        return scores.mean(0) if is_samplewise and scores.ndim else scores


class Precision(_Averaged):
    @classmethod
    def from_states(cls, options: Any, *states: Tensor) -> Any:
        tp, fp, _, _ = states
        return cls.averaged(options, _ratio(tp, tp + fp), states)


class Recall(_Averaged):
    @classmethod
    def from_states(cls, options: Any, *states: Tensor) -> Any:
        tp, _, _, fn = states
        return cls.averaged(options, _ratio(tp, tp + fn), states)


class PrecisionAndRecall(_Averaged):
    @classmethod
    def from_states(cls, options: Any, *states: Tensor) -> Any:
        return Precision.from_states(options, *states), Recall.from_states(options, *states)


class Specificity(_Averaged):
    @classmethod
    def from_states(cls, options: Any, *states: Tensor) -> Any:
        _, fp, tn, _ = states
        return cls.averaged(options, _ratio(tn, tn + fp), states, support=tn + fp)


class FBetaScore(_Averaged):
    defaults: ClassVar = {**_Averaged.defaults, "beta": 1.0}
    order = "num_classes beta threshold average mdmc_average ignore_index top_k multiclass"

    @classmethod
    def from_states(cls, options: Any, *states: Tensor) -> Any:
        tp, fp, _, fn = states
        terms = fbeta_terms(_ratio(tp, tp + fp), _ratio(tp, tp + fn), options.beta)
        return cls.averaged(options, _ratio(*terms), states)


class F1Score(FBetaScore):
    order = _Averaged.order

    @classmethod
    def resolve_options(cls, options: Any) -> None:
        options.beta = 1.0  # the function took one, and ignored it
        super().resolve_options(options)


class Dice(_Averaged):
    defaults: ClassVar = {**_Averaged.defaults, "zero_division": 0, "mdmc_average": "global"}
    order = f"zero_division {_Averaged.order}"

    @classmethod
    def from_states(cls, options: Any, *states: Tensor) -> Any:
        tp, fp, _, fn = states
        total = 2 * tp + fp + fn
        return cls.averaged(options, _ratio(2 * tp, total).masked_fill(total == 0, options.zero_division), states)


class Accuracy(_Averaged):
    """For probabilities of the target's shape, the share of right decisions. For classes, that of right labels."""

    defaults: ClassVar = {
        **{"threshold": 0.5, "num_classes": None, "average": "micro", "mdmc_average": "global"},
        **{**_INPUT_OPTIONS, "subset_accuracy": False},
    }
    order = " ".join(defaults)
    state_names = (*StatScores.state_names, "correct", "total")

    @classmethod
    def batch_states(cls, options: Any, preds: Tensor, target: Tensor) -> Sequence[Tensor]:
        predicted, true, kind = _decisions(options, preds, target)
        if kind == "multilabel" and options.top_k:
            raise user_error(
                ValueError(
                    "top_k needs one true class for each sample, but this target is multi-label. Leave out top_k."
                )
            )
        counts = tp, fp, tn, fn = _counts(options, predicted, true)
        if options.subset_accuracy and (kind == "multilabel" or predicted.ndim == 3):
            wrong = predicted != true if kind == "multilabel" else true & ~predicted
            return *counts, (~wrong.flatten(1).any(1)).sum().expand_as(tp), torch.full_like(tp, len(predicted))
        if kind == "multilabel" or (kind == "binary" and options.reduce != "macro"):
            return *counts, tp + tn, tp + fp + tn + fn
        return *counts, tp, tp + fn

    @classmethod
    def from_states(cls, options: Any, *states: Tensor) -> Any:
        return cls.averaged(options, _ratio(*states[4:]), states)


class HammingDistance(BuiltinMetric):
    higher_is_better = False
    defaults: ClassVar = {"threshold": 0.5}
    state_names = ("correct", "total")

    @classmethod
    def batch_states(cls, options: Any, preds: Tensor, target: Tensor) -> Sequence[Tensor]:
        predicted, true, _ = as_decisions(preds, target, options.threshold)
        return (predicted == true).sum(), torch.tensor(predicted.numel(), device=predicted.device)

    @classmethod
    def from_states(cls, options: Any, *states: Tensor) -> Any:
        return 1 - states[0].float() / states[1]
