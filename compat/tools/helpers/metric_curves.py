"""The curves of torchmetrics before 0.11, and the areas under them."""

from typing import Any

import torch
from torchmetrics.utilities.data import dim_zero_cat

from .metric_base import LegacyMetric, _of_one_batch, _share, _without_unit_dimensions

_CURVES_POOL_LABELS = _AVERAGE_PRECISION_IS_AVERAGED = True


class _Ranking(LegacyMetric):
    """Keeps every score, and tells the kind of task from the shapes, as torchmetrics did before 0.11."""

    preds: list[torch.Tensor]
    target: list[torch.Tensor]

    def __init__(self, num_classes: int | None = None, pos_label: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.pools_labels = True if _CURVES_POOL_LABELS else num_classes in (None, 1)
        self.pos_label = 1 if pos_label is None else pos_label
        self.add_state("preds", [], dist_reduce_fx="cat")
        self.add_state("target", [], dist_reduce_fx="cat")

    def update(self, preds: torch.Tensor, target: torch.Tensor) -> None:
        preds, target = _without_unit_dimensions(preds.detach()), _without_unit_dimensions(target)
        if preds.shape == target.shape and (preds.ndim == 1 or self.pools_labels):
            preds, target = preds.reshape(-1, 1), target.reshape(-1, 1) == self.pos_label
        elif preds.shape == target.shape:
            preds, target = preds.movedim(1, -1), target.movedim(1, -1) == 1
        else:
            preds, target = preds.movedim(1, -1), target[..., None] == torch.arange(preds.shape[1], device=preds.device)
        self.preds.append(preds.flatten(0, -2))
        self.target.append(target.flatten(0, -2).long())

    def _counts(self) -> list[tuple[torch.Tensor, torch.Tensor, torch.Tensor]]:
        """For each class, the false and the true positives down to each distinct score, and those scores."""
        found = []
        for scores, truth in zip(dim_zero_cat(self.preds).T, dim_zero_cat(self.target).T, strict=True):
            scores, order = scores.sort(descending=True)
            distinct, repeats = scores.unique_consecutive(return_counts=True)
            ranks = repeats.cumsum(0)
            hits = truth[order].cumsum(0)[ranks - 1]
            found.append((ranks - hits, hits, distinct))
        return found

    def _joined(self, curves: list[tuple[torch.Tensor, ...]]) -> Any:
        """One curve as it is; several as a list for each coordinate."""
        return curves[0] if len(curves) == 1 else tuple(list(parts) for parts in zip(*curves, strict=True))


def _rates(counts: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.pad(_share(counts, counts[-1]), (1, 0))


class ROC(_Ranking):
    def compute(self) -> Any:
        return self._joined([(_rates(fp), _rates(tp), torch.cat([at[:1] + 1, at])) for fp, tp, at in self._counts()])


class PrecisionRecallCurve(_Ranking):
    def compute(self) -> Any:
        curves: list[tuple[torch.Tensor, ...]] = []
        for fp, tp, at in self._counts():
            end = int((tp < tp[-1]).sum()) + 1  # the curve stops where it reaches full recall
            precise, recalled, at = (each[:end].flip(0) for each in (_share(tp, tp + fp), tp / tp[-1].float(), at))
            curves.append((torch.cat([precise, precise.new_ones(1)]), torch.cat([recalled, recalled.new_zeros(1)]), at))
        return self._joined(curves)


class AUROC(_Ranking):
    def __init__(
        self, num_classes: int | None = None, pos_label: int | None = None, average: Any = "macro", **kwargs: Any
    ) -> None:
        super().__init__(num_classes, pos_label, **kwargs)
        self.average, self.pools_labels = average, num_classes in (None, 1) or average == "micro"

    def compute(self) -> torch.Tensor:
        counts = self._counts()
        areas = torch.stack([torch.trapezoid(_rates(tp), _rates(fp)) for fp, tp, _ in counts])
        if self.average == "weighted" and len(areas) > 1:
            support = torch.stack([tp[-1] for _, tp, _ in counts])
            return areas @ _share(support, support.sum())
        return areas if self.average in ("none", None) else areas.mean()


class AveragePrecision(_Ranking):
    def __init__(self, num_classes: int | None = None, pos_label: int | None = None, **options: Any) -> None:
        average = options.pop("average", "macro" if _AVERAGE_PRECISION_IS_AVERAGED else None)
        super().__init__(num_classes, pos_label, **options)
        self.average, self.pools_labels = average, self.pools_labels or average == "micro"

    def compute(self) -> Any:
        counts = self._counts()
        gains = [(tp.diff(prepend=tp.new_zeros(1)) * _share(tp, tp + fp)).sum() for fp, tp, _ in counts]
        support = torch.stack([tp[-1] for _, tp, _ in counts])
        scores = torch.stack(gains) / support  # NaN for a class without positives
        if len(scores) == 1 or self.average == "macro":
            return scores.nanmean()
        return (scores * support / support.sum()).nansum() if self.average == "weighted" else list(scores)


def roc(preds: torch.Tensor, target: torch.Tensor, num_classes: int | None = None, **options: Any) -> Any:
    return _of_one_batch(ROC, preds, target, num_classes=num_classes, **options)


def precision_recall_curve(
    preds: torch.Tensor, target: torch.Tensor, num_classes: int | None = None, **options: Any
) -> Any:
    return _of_one_batch(PrecisionRecallCurve, preds, target, num_classes=num_classes, **options)


def auroc(preds: torch.Tensor, target: torch.Tensor, num_classes: int | None = None, **options: Any) -> torch.Tensor:
    return _of_one_batch(AUROC, preds, target, num_classes=num_classes, **options)


def average_precision(preds: torch.Tensor, target: torch.Tensor, num_classes: int | None = None, **options: Any) -> Any:
    return _of_one_batch(AveragePrecision, preds, target, num_classes=num_classes, **options)
