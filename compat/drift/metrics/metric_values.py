"""The values that torchmetrics has changed in metrics that kept their name and their arguments."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

import torch
from torch import Tensor

from compat.drift.patching import Changes, Function, around
from compat.drift.rerouting import set_default
from compat.registry import lookup
from compat.releases.libraries.torchmetrics import TorchmetricsBehaviour

_CURVES = "functional.classification.precision_recall_curve"
_RANKINGS = ("average_precision", "precision", "recall", "reciprocal_rank")


def restore(torchmetrics: ModuleType, changes: Changes, old_metrics: TorchmetricsBehaviour) -> None:
    functions = {}
    for path, replacement in _replacements(old_metrics).items():
        module, _, name = f"torchmetrics.{path}".rpartition(".")
        if original := getattr(import_module(module), name, None):  # one that is missing came with its change
            functions[original] = around(original, replacement)
    changes.rebind("torchmetrics", functions)
    if old_metrics.inception_resizes_like_tensorflow:
        fid = import_module("torchmetrics.image.fid")
        for owner in (fid.NoTrainInceptionV3, fid.FrechetInceptionDistance):
            set_default(changes, owner.__init__, "antialias", False)


def _replacements(old_metrics: TorchmetricsBehaviour) -> dict[str, Function]:
    found: dict[str, Function] = {}
    if old_metrics.tasks_count_absent_classes:
        found["utilities.compute._adjust_weights_safe_divide"] = _average_of_all_classes
        found["functional.classification.jaccard._jaccard_index_reduce"] = partial(_jaccard_of_all_classes, old_metrics)
    if old_metrics.tasks_count_each_of_top_k:
        found["functional.classification.stat_scores._refine_preds_oh"] = lambda _, preds, chosen, *rest: chosen
    if old_metrics.tasks_have_no_recall_without_positives:
        found[f"{_CURVES}._binary_precision_recall_curve_compute"] = partial(_curve, old_metrics)
        for task in ("multiclass", "multilabel"):
            found[f"{_CURVES}._{task}_precision_recall_curve_compute"] = _binned_curves
        found["functional.classification.average_precision._binary_average_precision_compute"] = _average_precision
    if old_metrics.tasks_have_no_correlation_for_one_class:
        found["functional.classification.matthews_corrcoef._matthews_corrcoef_reduce"] = _correlation
    if old_metrics.quality_index_has_no_epsilon:
        found["functional.image.uqi._uqi_compute"] = _quality_index
    if old_metrics.retrieves_negative_scores:
        found |= {f"functional.retrieval.{name}.retrieval_{name}": _by_positive_scores for name in _RANKINGS}
    return found


def _average_of_all_classes(original: Function, score: Tensor, average: str, _: bool, *args: Any, **kwargs: Any) -> Any:
    """As today's treats labels, none of which is ever left out."""
    return original(score, average, True, *args, **kwargs)


def _jaccard_of_all_classes(
    old_metrics: TorchmetricsBehaviour,
    original: Function,
    confmat: Tensor,
    average: str | None,
    ignore_index: int | None = None,
    zero_division: float = 0.0,
) -> Tensor:
    ignore_index = None if old_metrics.tasks_count_ignored_class else ignore_index
    if average != "macro":
        return original(confmat, average, ignore_index, zero_division)
    scores = original(confmat, "none", ignore_index, zero_division)
    return scores[[index for index in range(len(scores)) if index != ignore_index]].mean()


def _curve(
    old_metrics: TorchmetricsBehaviour, original: Function, state: Any, thresholds: Any, pos_label: int = 1
) -> Any:
    if isinstance(state, Tensor):
        return _binned_curves(original, state, thresholds, pos_label)
    precision, recall, thresholds = original(state, thresholds, pos_label)
    has_positives = bool((state[1] == pos_label).any())
    if old_metrics.tasks_end_curves_at_full_recall:
        start = int((recall == 1).sum() if has_positives else len(thresholds)) - 1
        precision, recall, thresholds = precision[start:], recall[start:], thresholds[start:]
    if not has_positives:
        recall = torch.cat([torch.full_like(recall[:-1], torch.nan), recall[-1:]])
    return precision, recall, thresholds


def _binned_curves(original: Function, state: Any, *args: Any, **kwargs: Any) -> Any:
    """At fixed thresholds, a share of nothing was 0."""
    precision, recall, thresholds = original(state, *args, **kwargs)
    if isinstance(state, Tensor):
        return precision.nan_to_num(0), recall.nan_to_num(0), thresholds
    return precision, recall, thresholds


def _average_precision(original: Function, state: Any, thresholds: Any) -> Tensor:
    value = original(state, thresholds)
    return value if isinstance(state, Tensor) or state[1].any() else torch.full_like(value, torch.nan)


def _correlation(original: Function, confmat: Tensor) -> Tensor:
    matrix = confmat.sum(0) if confmat.ndim == 3 else confmat
    has_one_class = any(int(matrix.sum(side).count_nonzero()) < 2 for side in (0, 1))
    return confmat.new_zeros(()) if has_one_class else original(confmat).float()


def _quality_index(
    _: Function,
    preds: Tensor,
    target: Tensor,
    kernel_size: Sequence[int] = (11, 11),
    sigma: Sequence[float] = (1.5, 1.5),
    reduction: str | None = "elementwise_mean",
) -> Tensor:
    """It is the structural similarity without its constants, so a flat window gave NaN."""
    images = lookup("image_metrics")
    scores = images.similarity_maps(preds, target, images.gaussian_window(kernel_size, sigma, preds), 0, 0, 0)[0]
    return images.reduce(scores, reduction or "none")


def _by_positive_scores(original: Function, preds: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """Today a document whose score is not positive is never retrieved. Its rank is, and keeps the order."""
    if isinstance(preds, Tensor) and preds.is_floating_point() and bool((preds <= 0).any()):
        preds = preds.unique(return_inverse=True)[1].float() + 1
    return original(preds, *args, **kwargs)
