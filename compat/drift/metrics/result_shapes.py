"""Early metrics returned a result of one element in the shape that it had. Today's squeeze it."""

from __future__ import annotations

from functools import partial
from types import ModuleType
from typing import Any

import torch
from lightning_utilities.core.apply_func import apply_to_collection

from compat.drift.patching import Changes, Function, around
from compat.releases.libraries.torchmetrics import TorchmetricsBehaviour

_OF_ONE_DIMENSION = {"KLDivergence", "MeanMetric"}


def restore(torchmetrics: ModuleType, changes: Changes, old_metrics: TorchmetricsBehaviour) -> None:
    if not old_metrics.keeps_result_shapes:
        return
    base, squeeze = torchmetrics.Metric, torchmetrics.metric._squeeze_if_scalar

    def shaped(metric: Any, compute: Function, *args: Any, **kwargs: Any) -> Any:
        """Today's own metrics count on being squeezed, so their old shapes are told by their names."""
        value, parents = compute(*args, **kwargs), type(metric).__mro__
        if not any(each is not base and each.__module__.startswith("torchmetrics.") for each in parents):
            return value
        names = {each.__name__ for each in parents}
        if "AverageMeter" in names:  # which is served by `MeanMetric`
            return squeeze(value)
        if "MeanAveragePrecision" in names:
            return {
                key: each.reshape(-1) if key.endswith("per_class") else squeeze(each) for key, each in value.items()
            }
        if getattr(metric, "multioutput", None) == "raw_values" or names & _OF_ONE_DIMENSION:
            return apply_to_collection(value, torch.Tensor, torch.atleast_1d)
        return squeeze(value)

    def wrap_compute(original: Function, metric: Any, compute: Function) -> Function:
        return original(metric, around(compute, partial(shaped, metric)))

    changes.replace(torchmetrics.metric, "_squeeze_if_scalar", lambda value: value)
    changes.intercept(base, "_wrap_compute", wrap_compute)
