"""Scores made from the numbers of true and false positives and negatives."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor

from compat.errors import user_error
from compat.legacy.metrics.checks import require_choice
from compat.legacy.metrics.inferring.base import Score
from compat.legacy.metrics.inferring.inputs import Kind, as_decisions, squeezed

_IGNORED = -1  # in place of each count of the class `ignore_index`
_FOR_EACH_CLASS = ("macro", "weighted", "none", None)
_INPUT_OPTIONS = {"ignore_index": None, "top_k": None, "multiclass": None}


def _decisions(options: Any, preds: Tensor, target: Tensor) -> tuple[Tensor, Tensor, Kind]:
    if options.ignore_index is not None and options.ignore_index < 0:  # which marks rows, and is no class
        preds, target = squeezed(preds), squeezed(target)
        kept = target != options.ignore_index
        preds, target = (preds.movedim(1, -1) if preds.ndim > target.ndim else preds)[kept], target[kept]
    return as_decisions(preds, target, options.threshold, options.top_k, options.num_classes, options.multiclass)


def _counts(options: Any, said: Tensor, true: Tensor) -> list[Tensor]:
    if said.ndim == 3 and options.mdmc_reduce is None:
        raise user_error(ValueError('A row holds several labels, so pass mdmc_average="global" or "samplewise".'))
    if said.ndim == 3 and options.mdmc_reduce == "global":
        said, true = (each.movedim(1, -1).flatten(0, 1) for each in (said, true))
    cells = torch.stack([said & true, said & ~true, ~said & ~true, ~said & true])
    by_class = cells.sum(3) if said.ndim == 3 and options.reduce != "samples" else cells.long()  # (4, rows, classes)
    if options.ignore_index is not None and options.ignore_index >= 0:
        if options.ignore_index >= said.shape[1] or said.shape[1] == 1:
            raise user_error(ValueError(f"ignore_index is {options.ignore_index}, of {said.shape[1]} classes."))
        by_class[:, :, options.ignore_index] = 0
    if said.ndim == 2 and options.reduce != "samples":
        by_class = by_class.sum(1)
    if options.reduce != "macro":
        return list(by_class.sum(2 if by_class.ndim == 4 else -1))
    if options.ignore_index is not None and options.ignore_index >= 0:
        by_class[..., options.ignore_index] = _IGNORED
    return list(by_class)


def _ratio(numerator: Tensor, denominator: Tensor) -> Tensor:
    return torch.where(denominator == 0, 0, numerator.float() / denominator.float())


class StatScores(Score):
    defaults: ClassVar[Mapping[str, Any]] = {
        **{"threshold": 0.5, "top_k": None, "reduce": "micro", "num_classes": None},
        **{"ignore_index": None, "mdmc_reduce": None, "multiclass": None},
    }
    state_names: ClassVar[tuple[str, ...]] = ("tp", "fp", "tn", "fn")

    @classmethod
    def settle(cls, options: Any) -> None:
        require_choice("reduce", options.reduce, ("micro", "macro", "samples"))
        require_choice("mdmc_average", options.mdmc_reduce, (None, "global", "samplewise"))
        if options.reduce == "macro" and not options.num_classes:
            raise user_error(ValueError(f"{cls.__name__} needs num_classes to score each class by itself."))

    @classmethod
    def keeps_batches(cls, options: Any) -> bool:
        return bool(options.reduce == "samples" or options.mdmc_reduce == "samplewise")

    @classmethod
    def parts(cls, options: Any, preds: Tensor, target: Tensor) -> Sequence[Tensor]:
        return _counts(options, *_decisions(options, preds, target)[:2])

    @classmethod
    def value(cls, options: Any, *states: Tensor) -> Any:
        return torch.stack([*states, states[0] + states[3]], -1).clamp(min=_IGNORED)

    def _get_final_stats(self) -> tuple[Tensor, ...]:
        states = (getattr(self, name) for name in StatScores.state_names)
        return tuple(torch.cat(state) if isinstance(state, list) else state for state in states)


class _Averaged(StatScores):
    higher_is_better = True
    defaults: ClassVar[Mapping[str, Any]] = {
        **{"num_classes": None, "threshold": 0.5, "average": "micro", "mdmc_average": None, **_INPUT_OPTIONS},
        **{"multilabel": None, "class_reduction": None},  # the first had no effect; the second is `average` in 1.1
    }
    order: ClassVar[str | None] = "num_classes threshold average mdmc_average ignore_index top_k multiclass"

    @classmethod
    def settle(cls, options: Any) -> None:
        options.average = getattr(options, "class_reduction", None) or options.average
        require_choice("average", options.average, ("micro", "samples", *_FOR_EACH_CLASS))
        options.reduce = "macro" if options.average in _FOR_EACH_CLASS else options.average
        options.mdmc_reduce = options.mdmc_average
        super().settle(options)

    @classmethod
    def averaged(cls, options: Any, scores: Tensor, counts: Sequence[Tensor], support: Tensor | None = None) -> Tensor:
        tp, fp, _, fn = counts[:4]
        is_samplewise = options.mdmc_reduce == "samplewise"
        left_out = tp < 0
        skips_absent = options.average != "macro" or support is None  # specificity has a score for those
        habits = cls.habits()
        skips_absent &= habits.skips_absent_classes if options.average == "macro" else habits.absent_class_scores_nan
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
    def value(cls, options: Any, *states: Tensor) -> Any:
        tp, fp, _, _ = states
        return cls.averaged(options, _ratio(tp, tp + fp), states)


class Recall(_Averaged):
    @classmethod
    def value(cls, options: Any, *states: Tensor) -> Any:
        tp, _, _, fn = states
        return cls.averaged(options, _ratio(tp, tp + fn), states)


class PrecisionAndRecall(_Averaged):
    @classmethod
    def value(cls, options: Any, *states: Tensor) -> Any:
        return Precision.value(options, *states), Recall.value(options, *states)


class Specificity(_Averaged):
    @classmethod
    def value(cls, options: Any, *states: Tensor) -> Any:
        _, fp, tn, _ = states
        return cls.averaged(options, _ratio(tn, tn + fp), states, support=tn + fp)


class FBetaScore(_Averaged):
    defaults: ClassVar[Mapping[str, Any]] = {**_Averaged.defaults, "beta": 1.0}
    order: ClassVar[str | None] = "num_classes beta threshold average mdmc_average ignore_index top_k multiclass"

    @classmethod
    def value(cls, options: Any, *states: Tensor) -> Any:
        tp, fp, _, fn = states
        precision, recall, weight = _ratio(tp, tp + fp), _ratio(tp, tp + fn), options.beta**2
        return cls.averaged(options, _ratio((1 + weight) * precision * recall, weight * precision + recall), states)


class F1Score(FBetaScore):
    order = _Averaged.order

    @classmethod
    def settle(cls, options: Any) -> None:
        options.beta = 1.0  # the function took one, and ignored it
        super().settle(options)


class Dice(_Averaged):
    defaults: ClassVar[Mapping[str, Any]] = {**_Averaged.defaults, "zero_division": 0, "mdmc_average": "global"}
    order = f"zero_division {_Averaged.order}"

    @classmethod
    def value(cls, options: Any, *states: Tensor) -> Any:
        tp, fp, _, fn = states
        total = 2 * tp + fp + fn
        return cls.averaged(options, _ratio(2 * tp, total).masked_fill(total == 0, options.zero_division), states)


class Accuracy(_Averaged):
    """For probabilities of the target's shape, the share of right decisions. For classes, that of right labels."""

    defaults: ClassVar[Mapping[str, Any]] = {
        **{"threshold": 0.5, "num_classes": None, "average": "micro", "mdmc_average": "global"},
        **{**_INPUT_OPTIONS, "subset_accuracy": False},
    }
    order: ClassVar[str | None] = None
    state_names = (*StatScores.state_names, "correct", "total")

    @classmethod
    def parts(cls, options: Any, preds: Tensor, target: Tensor) -> Sequence[Tensor]:
        said, true, kind = _decisions(options, preds, target)
        if kind == "multilabel" and options.top_k:
            raise user_error(ValueError("top_k needs one true class for each row."))
        counts = tp, fp, tn, fn = _counts(options, said, true)
        if options.subset_accuracy and (kind == "multilabel" or said.ndim == 3):
            wrong = said != true if kind == "multilabel" else true & ~said
            return *counts, (~wrong.flatten(1).any(1)).sum().expand_as(tp), torch.full_like(tp, len(said))
        if kind == "multilabel" or (kind == "binary" and options.reduce != "macro"):
            return *counts, tp + tn, tp + fp + tn + fn
        return *counts, tp, tp + fn

    @classmethod
    def value(cls, options: Any, *states: Tensor) -> Any:
        return cls.averaged(options, _ratio(*states[4:]), states)


class HammingDistance(Score):
    higher_is_better = False
    defaults: ClassVar[Mapping[str, Any]] = {"threshold": 0.5}
    state_names = ("correct", "total")

    @classmethod
    def parts(cls, options: Any, preds: Tensor, target: Tensor) -> Sequence[Tensor]:
        said, true, _ = as_decisions(preds, target, options.threshold)
        return (said == true).sum(), torch.tensor(said.numel(), device=said.device)

    @classmethod
    def value(cls, options: Any, *states: Tensor) -> Any:
        return 1 - states[0].float() / states[1]
