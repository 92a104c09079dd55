"""Telling the kind of task from the shapes and types of a batch, and turning the batch into zeros and ones."""

from __future__ import annotations

from typing import Literal

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from compat.errors import user_error

Kind = Literal["binary", "multilabel", "multiclass"]


def squeezed(values: Tensor) -> Tensor:
    """Without dimensions of length one, except the batch's."""
    return values.reshape([*values.shape[:1], *(length for length in values.shape[1:] if length != 1)] or [1])


def kind_of(preds: Tensor, target: Tensor) -> Kind:
    """Of tensors that have been `squeezed`."""
    if target.is_floating_point():
        raise user_error(ValueError(f"A classification target holds integers, not {target.dtype}. Pass target.long()."))
    if preds.shape == target.shape:
        return "multiclass" if not preds.is_floating_point() else "binary" if preds.ndim == 1 else "multilabel"
    if preds.is_floating_point() and (preds.shape[:1], preds.shape[2:]) == (target.shape[:1], target.shape[1:]):
        return "multiclass"
    raise user_error(
        ValueError(
            f"Predictions of shape {tuple(preds.shape)} do not fit a target of shape {tuple(target.shape)}. "
            "Give one value for each target, or floating-point scores with the classes in dimension 1."
        )
    )


def as_labels(preds: Tensor, target: Tensor, threshold: float) -> tuple[Tensor, Tensor]:
    preds, target = squeezed(preds), squeezed(target)
    if kind_of(preds, target) != "multiclass":
        return (preds >= threshold).long(), target.long()
    return preds.argmax(1) if preds.is_floating_point() else preds.long(), target.long()


def as_decisions(
    preds: Tensor,
    target: Tensor,
    threshold: float,
    top_k: int | None = None,
    num_classes: int | None = None,
    multiclass: bool | None = None,
) -> tuple[Tensor, Tensor, Kind]:
    """Two boolean tensors of shape (rows, classes), or (rows, classes, places) for several labels in a row.

    Scores are compared with `threshold` as they are: no sigmoid is applied to logits.
    """
    preds, target = squeezed(preds), squeezed(target)
    kind = kind_of(preds, target)
    if top_k and (kind == "binary" or not preds.is_floating_point()):
        raise user_error(
            ValueError(
                "top_k needs a score for each class, but the predictions are labels or binary scores. Pass the scores "
                "of all classes, or leave out top_k."
            )
        )
    if kind != "multiclass":
        require_labels_below(2, target)
        preds = _top_k(preds, top_k) if top_k else preds >= threshold
        if not multiclass:
            return preds.reshape(len(preds), -1), target.bool().reshape(len(target), -1), kind
        num_classes = 2
    if preds.is_floating_point():
        predicted, true = _top_k(preds, top_k or 1), _one_hot(target, preds.shape[1])
    else:
        count = max(2, num_classes or int(max(preds.max(), target.max())) + 1)
        predicted, true = _one_hot(preds, count), _one_hot(target, count)
    if multiclass is False:
        return predicted[:, 1].reshape(len(predicted), -1), true[:, 1].reshape(len(true), -1), kind
    return predicted.reshape(*predicted.shape[:2], -1).squeeze(2), true.reshape(*true.shape[:2], -1).squeeze(2), kind


def require_labels_below(count: int, labels: Tensor) -> None:
    if labels.numel() and not 0 <= int(labels.min()) <= int(labels.max()) < count:
        found = f"{int(labels.min())} to {int(labels.max())}"
        raise user_error(ValueError(f"The labels run from {found}, but this metric's classes are 0 to {count - 1}."))


def _top_k(scores: Tensor, count: int) -> Tensor:
    places = scores.argmax(1, keepdim=True) if count == 1 else scores.float().topk(count, 1).indices
    return torch.zeros_like(scores, dtype=torch.bool).scatter(1, places, True)


def _one_hot(labels: Tensor, count: int) -> Tensor:
    require_labels_below(count, labels)
    return one_hot(labels.long(), count).movedim(-1, 1).bool()
