"""From an old module and name to the object that serves it."""

from __future__ import annotations

from importlib import import_module
from types import ModuleType

from compat.legacy.metrics.functional import (
    class_scores,
    counts,
    curves,
    images,
    pooled_scores,
    reduction,
    regression,
    similarity,
    thresholded,
)
from compat.legacy.metrics.stateful import base as stateful_base
from compat.legacy.metrics.stateful import classes as stateful_classes
from compat.legacy.metrics.stateless import base as stateless_base
from compat.legacy.metrics.stateless import candidates, converters, sklearns
from compat.legacy.metrics.stateless import classes as stateless_classes
from compat.releases import active_release


def resolve(path: str, name: str) -> object:
    """What `pytorch_lightning.<path>.<name>` is in the active release; LookupError if it is not served.

    The caller knows which modules had which names. `path` only settles a name that meant two things.
    """
    rules = active_release()
    if path != "metrics.sklearns" and (changed := candidates.served(name)):
        return changed
    if rules.metrics_infer_task and path != "metrics.functional.classification":  # which kept 1.0's functions
        later = import_module("compat.legacy.metrics.inferring.bundled").names()
        if name in later:
            return later[name]
    if name in ("psnr", "ssim") and rules.images_take_preds:
        return getattr(images, f"{name}_of_preds")
    for module in _modules(path):
        if name in module.__all__:
            return getattr(module, name)
    raise LookupError(f"pytorch_lightning.{path}.{name} is not served")


def _modules(path: str) -> tuple[ModuleType, ...]:
    """Where to look, in order."""
    rules = active_release()
    scores = pooled_scores if rules.has_class_reduction else class_scores
    functions = (scores, counts, curves, thresholded, regression, images, similarity, reduction)
    if rules.metric_objects_keep_state:
        return (stateful_base, stateful_classes, *functions)
    classes = (sklearns,) if path == "metrics.sklearns" else (stateless_classes, sklearns)
    return (stateless_base, *classes, converters, *functions)
