"""The F-scores of 1.1 and 1.2, which read their inputs as those of 1.0 did."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor

from compat.legacy.metrics.functional import classification_v1_0
from compat.legacy.metrics.v1_1.base import BuiltinMetric


class FBeta(BuiltinMetric):
    defaults: ClassVar = {"num_classes": 1, "beta": 1.0, "threshold": 0.5, "average": "micro", "multilabel": False}
    state_names = ("true_positives", "predicted_positives", "actual_positives")

    @classmethod
    def batch_states(cls, options: Any, preds: Tensor, target: Tensor) -> Sequence[Tensor]:
        return classification_v1_0.positives(preds, target, options.num_classes, options.threshold, options.multilabel)

    @classmethod
    def from_states(cls, options: Any, *states: Tensor) -> Any:
        true, predicted, actual = (state.to(torch.get_default_dtype()) for state in states)
        return classification_v1_0.fbeta_of_positives(true, predicted, actual, options.beta, options.average)


class F1(FBeta):
    order = "num_classes threshold average multilabel"
