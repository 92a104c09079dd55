"""The private functions of `pytorch_lightning.metrics` that people's own metrics import. [v1_metric_helpers]"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from torch import Tensor

from compat.errors import user_error
from compat.legacy.metrics.checks import require_same_shape
from compat.legacy.metrics.v1_1 import utilities
from compat.legacy.metrics.v1_1.inputs import as_decisions

METRIC_EPS = 1e-6


def _flatten(x: Iterable[Iterable[Any]]) -> list[Any]:
    return [each for part in x for each in part]


def _check_same_shape(pred: Tensor, target: Tensor) -> None:
    require_same_shape(pred, target, RuntimeError)


def _input_format_classification(preds: Tensor, target: Tensor, threshold: float = 0.5) -> tuple[Tensor, Tensor]:
    """Predictions as labels."""
    _require_fitting_dimensions(preds, target)
    return utilities._labels(preds, target, threshold), target


def _input_format_classification_one_hot(
    num_classes: int, preds: Tensor, target: Tensor, threshold: float = 0.5, multilabel: bool = False
) -> tuple[Tensor, ...]:
    _require_fitting_dimensions(preds, target)
    return utilities._input_format_classification_one_hot(num_classes, preds, target, threshold, multilabel)


def input_as_decisions(
    preds: Tensor,
    target: Tensor,
    threshold: float = 0.5,
    top_k: int | None = None,
    num_classes: int | None = None,
    is_multiclass: bool | None = None,
) -> tuple[Any, ...]:
    """What `classification.helpers` had under the name `_input_format_classification`."""
    predicted, true, _ = as_decisions(preds, target, threshold, top_k, num_classes, is_multiclass)
    return predicted.int(), true.int(), utilities._check_classification_inputs(*utilities._input_squeeze(preds, target))


def _require_fitting_dimensions(preds: Tensor, target: Tensor) -> None:
    if preds.ndim - target.ndim not in (0, 1):
        raise user_error(
            ValueError(
                f"The predictions have {preds.ndim} dimensions and the target has {target.ndim}. The predictions need "
                "as many dimensions as the target, or one more for the classes."
            )
        )
