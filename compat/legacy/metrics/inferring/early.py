"""The F-scores of 1.1 and 1.2, which read their inputs as those of 1.0 did."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor

from compat.legacy.metrics.functional import thresholded
from compat.legacy.metrics.inferring.base import Score


class FBeta(Score):
    defaults: ClassVar[Mapping[str, Any]] = {
        **{"num_classes": 1, "beta": 1.0, "threshold": 0.5, "average": "micro", "multilabel": False}
    }
    state_names = ("true_positives", "predicted_positives", "actual_positives")

    @classmethod
    def parts(cls, options: Any, preds: Tensor, target: Tensor) -> Sequence[Tensor]:
        return thresholded.positives(preds, target, options.num_classes, options.threshold, options.multilabel)

    @classmethod
    def value(cls, options: Any, *states: Tensor) -> Any:
        true, predicted, actual = (state.to(torch.get_default_dtype()) for state in states)
        return thresholded.fbeta_of_positives(true, predicted, actual, options.beta, options.average)


class F1(FBeta):
    order = "num_classes threshold average multilabel"
