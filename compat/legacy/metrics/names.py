"""From an old module and name to the object that serves it."""

from __future__ import annotations

from importlib import import_module
from types import ModuleType

from compat.legacy.metrics.functional import (
    classification_v0_8,
    classification_v0_10,
    classification_v1_0,
    counts,
    curves,
    images,
    reduction,
    regression,
    similarity,
)
from compat.legacy.metrics.v0_8 import base as base_v0_8
from compat.legacy.metrics.v0_8 import classes as classes_v0_8
from compat.legacy.metrics.v0_8 import converters, release_candidates, sklearns
from compat.legacy.metrics.v1_0 import base as base_v1_0
from compat.legacy.metrics.v1_0 import classes as classes_v1_0
from compat.releases import active_release

_HELPERS = (
    *("METRIC_EPS", "_flatten", "_check_same_shape"),
    *("_input_format_classification", "_input_format_classification_one_hot"),
)


def resolve(path: str, name: str) -> object:
    """What `pytorch_lightning.<path>.<name>` is in the active release; LookupError if it is not served.

    The caller knows which modules had which names. `path` only settles a name that meant two things.
    """
    release = active_release()
    if path != "metrics.sklearns" and (changed := release_candidates.served(name)):
        return changed
    if release.metrics_infer_task and path != "metrics.functional.classification":  # which kept 1.0's functions
        from_1_1 = import_module("compat.legacy.metrics.v1_1.lightning_names").names()
        if name in from_1_1:
            return from_1_1[name]
    if name in ("psnr", "ssim") and release.image_metrics_take_preds:
        return getattr(images, f"{name}_of_preds")
    for module in _modules(path):
        if name in vars(module):
            return getattr(module, name)
    if name in _HELPERS:
        is_later_form = name == "_input_format_classification" and release.metrics_build_on_torchmetrics
        return getattr(import_module("compat.legacy.metrics.helpers"), "input_as_decisions" if is_later_form else name)
    raise LookupError(f"pytorch_lightning.{path}.{name} is not supported")


def _modules(path: str) -> tuple[ModuleType, ...]:
    """The modules in which to look for a name under `path`, in order."""
    release = active_release()
    scores = classification_v0_10 if release.has_class_reduction else classification_v0_8
    functions = (scores, counts, curves, classification_v1_0, regression, images, similarity, reduction)
    if release.metric_objects_keep_state:
        return (base_v1_0, classes_v1_0, *functions)
    classes = (sklearns,) if path == "metrics.sklearns" else (classes_v0_8, sklearns)
    return (base_v0_8, *classes, converters, *functions)
