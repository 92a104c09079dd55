"""The scores of torchmetrics before 0.11 that count true and false positives and negatives."""

from typing import Any

import torch

from .metric_base import LegacyMetric, _of_one_batch, _share, _without_unit_dimensions

_SKIPS_ABSENT_CLASSES = _ABSENT_CLASS_SCORES_NAN = True


class _Counting(LegacyMetric):
    """Counts right and wrong decisions, and tells the kind of task from each batch, as torchmetrics did before 0.11.

    Integers are labels. Floats of the target's shape are compared with `threshold`, with no sigmoid, and other floats
    are a score for each class.
    """

    tp: torch.Tensor
    fp: torch.Tensor
    tn: torch.Tensor
    fn: torch.Tensor

    def __init__(
        self,
        num_classes: int | None = None,
        *,
        threshold: float = 0.5,
        average: str | None = "micro",
        mdmc_average: str | None = None,
        ignore_index: int | None = None,
        top_k: int | None = None,
        multiclass: bool | None = None,
        multilabel: bool = False,  # it had no effect
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if average not in ("micro", "macro", "weighted", "none", None) or mdmc_average == "samplewise":
            raise ValueError("This metric averages only over classes. For samples, use today's torchmetrics.")
        self.num_classes, self.threshold, self.average = num_classes, threshold, average
        self.ignore_index, self.top_k, self.multiclass = ignore_index, top_k, multiclass
        for name in ("tp", "fp", "tn", "fn"):
            self.add_state(name, torch.tensor(0), dist_reduce_fx="sum")

    def _decisions(self, preds: torch.Tensor, target: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """What was predicted and what is true, as booleans with a column for each class."""
        preds, target = _without_unit_dimensions(preds), _without_unit_dimensions(target)
        if self.ignore_index is not None and self.ignore_index < 0:  # it marks padding, and is no class
            kept = target != self.ignore_index
            preds, target = (preds.movedim(1, -1) if preds.ndim > target.ndim else preds)[kept], target[kept]
        is_thresholded = preds.is_floating_point() and preds.shape == target.shape
        self.rewards_negatives = is_thresholded and (target.ndim > 1 or self.average == "micro")
        if is_thresholded and not self.top_k:
            preds = preds >= self.threshold
        elif preds.is_floating_point():
            best = preds.topk(self.top_k, 1).indices if self.top_k and self.top_k > 1 else preds.argmax(1, keepdim=True)
            preds = torch.zeros_like(preds, dtype=torch.bool).scatter(1, best, True)
        if is_thresholded and not self.multiclass:
            return preds.reshape(len(preds), -1), target.reshape(len(target), -1) == 1
        if preds.ndim > target.ndim:
            classes = torch.arange(preds.shape[1], device=preds.device)
            preds = preds.movedim(1, -1).flatten(0, -2)
        else:
            count = self.num_classes or max(int(preds.max()), int(target.max())) + 1
            classes = torch.arange(max(2, count), device=preds.device)
            preds = preds.reshape(-1, 1) == classes
        truth = target.reshape(-1, 1) == classes
        if self.multiclass is False:  # the labels 0 and 1 say no and yes
            return preds[:, 1].reshape(len(target), -1), truth[:, 1].reshape(len(target), -1)
        return preds, truth

    def update(self, preds: torch.Tensor, target: torch.Tensor) -> None:
        said, truth = self._decisions(preds, target)
        counts = torch.stack([said & truth, said & ~truth, ~said & ~truth, ~said & truth]).sum(1)
        if self.ignore_index is not None and self.ignore_index >= 0:
            counts[:, self.ignore_index] = 0
        for name, count in zip(("tp", "fp", "tn", "fn"), counts, strict=True):
            setattr(self, name, getattr(self, name) + (count.sum() if self.average == "micro" else count))

    def _averaged(self, scores: torch.Tensor, support: torch.Tensor | None = None) -> torch.Tensor:
        if self.average == "micro":
            return scores
        if self.average == "weighted":
            weights = self.tp + self.fn if support is None else support
            return _share((scores * weights).sum(), weights.sum())
        counted = self.tp + self.fp + self.tn + self.fn > 0  # all but the ignored class
        if self.average != "macro":
            if _ABSENT_CLASS_SCORES_NAN:
                counted &= self.tp + self.fp + self.fn > 0
            return scores.masked_fill(~counted, torch.nan)
        if _SKIPS_ABSENT_CLASSES:
            counted &= (self.tp + self.fp + self.fn > 0) | (support is not None)  # nor those that never occur
        return _share(scores[counted].sum(), counted.sum())


class Accuracy(_Counting):
    def __init__(self, threshold: float = 0.5, **options: Any) -> None:
        super().__init__(threshold=threshold, **options)
        self.rewards_negatives = False

    def compute(self) -> torch.Tensor:
        if self.rewards_negatives:  # a right "no" counts too
            return self._averaged(_share(self.tp + self.tn, self.tp + self.fp + self.tn + self.fn))
        return self._averaged(_share(self.tp, self.tp + self.fn))


class Precision(_Counting):
    def compute(self) -> torch.Tensor:
        return self._averaged(_share(self.tp, self.tp + self.fp))


class Recall(_Counting):
    def compute(self) -> torch.Tensor:
        return self._averaged(_share(self.tp, self.tp + self.fn))


class Specificity(_Counting):
    def compute(self) -> torch.Tensor:
        return self._averaged(_share(self.tn, self.tn + self.fp), support=self.tn + self.fp)


class F1Score(_Counting):
    def compute(self) -> torch.Tensor:
        return self._averaged(_share(2 * self.tp, 2 * self.tp + self.fp + self.fn))


class FBetaScore(_Counting):
    def __init__(self, num_classes: int | None = None, beta: float = 1.0, **options: Any) -> None:
        super().__init__(num_classes, **options)
        self.beta = beta

    def compute(self) -> torch.Tensor:
        hits = (1 + self.beta**2) * self.tp
        return self._averaged(_share(hits, hits + self.beta**2 * self.fn + self.fp))


class Dice(F1Score):
    """The F1 score under another name."""


def accuracy(preds: torch.Tensor, target: torch.Tensor, **options: Any) -> torch.Tensor:
    return _of_one_batch(Accuracy, preds, target, **options)


def precision(preds: torch.Tensor, target: torch.Tensor, **options: Any) -> torch.Tensor:
    return _of_one_batch(Precision, preds, target, **options)


def recall(preds: torch.Tensor, target: torch.Tensor, **options: Any) -> torch.Tensor:
    return _of_one_batch(Recall, preds, target, **options)


def precision_recall(preds: torch.Tensor, target: torch.Tensor, **options: Any) -> tuple[torch.Tensor, torch.Tensor]:
    return _of_one_batch(Precision, preds, target, **options), _of_one_batch(Recall, preds, target, **options)


def specificity(preds: torch.Tensor, target: torch.Tensor, **options: Any) -> torch.Tensor:
    return _of_one_batch(Specificity, preds, target, **options)


def f1_score(preds: torch.Tensor, target: torch.Tensor, **options: Any) -> torch.Tensor:
    return _of_one_batch(F1Score, preds, target, **options)


def fbeta_score(preds: torch.Tensor, target: torch.Tensor, **options: Any) -> torch.Tensor:
    return _of_one_batch(FBetaScore, preds, target, **options)


def dice(preds: torch.Tensor, target: torch.Tensor, **options: Any) -> torch.Tensor:
    return _of_one_batch(Dice, preds, target, **options)
