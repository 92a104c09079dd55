"""The arguments that torchmetrics' metrics took, `compute_on_step` above all, and how they treated their states."""

from __future__ import annotations

from functools import partial
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

import torch

from compat.diagnostics import warn_user
from compat.drift.patching import Changes, Function, around, renaming
from compat.drift.rerouting import set_default
from compat.releases.libraries.torchmetrics import TorchmetricsBehaviour

_RUNNING = "compute_on_step dist_sync_on_step process_group dist_sync_fn"
_STILL_TAKEN = {
    *_RUNNING.split(),
    *("compute_on_cpu", "compute_with_cache", "distributed_available_fn", "sync_on_compute"),
}
# The positional parameters of classes that today read something else in the place of `compute_on_step`.
_ORDER_WITH_STEP = {
    "regression.MeanSquaredError": f"{_RUNNING} squared",
    **dict.fromkeys(("regression.MeanAbsoluteError", "regression.MeanSquaredLogError"), _RUNNING),
    **dict.fromkeys(("regression.PearsonCorrCoef", "regression.SpearmanCorrCoef"), _RUNNING),
    "text.BLEUScore": f"n_gram smooth {_RUNNING}",
}
_NO_VALUE_ON_STEP = ("image.inception.InceptionScore", "image.kid.KernelInceptionDistance")
_WITH_TOP_K = {
    "RetrievalFallOut": "retrieval_fall_out",
    "RetrievalHitRate": "retrieval_hit_rate",
    "RetrievalNormalizedDCG": "retrieval_normalized_dcg",
    "RetrievalPrecision": "retrieval_precision",
    "RetrievalRecall": "retrieval_recall",
}


def restore(torchmetrics: ModuleType, changes: Changes, old_metrics: TorchmetricsBehaviour) -> None:
    functions = {}

    def construct(path: str, replacement: Function) -> None:
        changes.intercept(resolve_name(f"torchmetrics.{path}"), "__init__", replacement)

    def call(path: str, replacement: Function) -> None:
        function = resolve_name(f"torchmetrics.functional.{path}")
        functions[function] = around(function, replacement)

    _restore_base(torchmetrics.Metric, old_metrics, changes)
    # Neither argument changes a value: the shapes tell the first, and the index takes no account of the second.
    construct("regression.R2Score", partial(_without, "num_outputs"))
    construct("image.UniversalImageQualityIndex", partial(_without, "data_range"))
    call("image.universal_image_quality_index", partial(_without, "data_range"))
    construct("audio.PermutationInvariantTraining", _keeping_compute_on_step)
    for metric, function in _WITH_TOP_K.items():
        construct(f"retrieval.{metric}", renaming(k="top_k"))
        call(f"retrieval.{function}", renaming(k="top_k"))
    for function in ("word_error_rate", "char_error_rate", "rouge_score"):
        call(f"text.{function}", renaming(predictions="preds", references="target", targets="target"))
    if old_metrics.has_old_signatures:
        call("audio.permutation_invariant_training", partial(_in_order, "preds target metric_func eval_func"))
        set_default(changes, torchmetrics.wrappers.MetricTracker.__init__, "maximize", True)
        construct("audio.PermutationInvariantTraining", partial(_in_order, f"self metric_func eval_func {_RUNNING}"))
    if old_metrics.r2_takes_outputs_first:
        construct("regression.R2Score", partial(_in_order, f"self num_outputs adjusted multioutput {_RUNNING}"))
    if old_metrics.heeds_compute_on_step:
        for path, order in _ORDER_WITH_STEP.items():
            construct(path, partial(_in_order, f"self {order}"))
        for path in _NO_VALUE_ON_STEP:
            construct(path, lambda original, *args, **kwargs: original(*args, **{"compute_on_step": False, **kwargs}))
    if not old_metrics.collections_share_states:
        set_default(changes, torchmetrics.MetricCollection.__init__, "compute_groups", False)
    changes.rebind("torchmetrics", functions)


def _without(name: str, original: Function, /, *args: Any, **kwargs: Any) -> Any:
    kwargs.pop(name, None)
    return original(*args, **kwargs)


def _keeping_compute_on_step(original: Function, self: Any, /, *args: Any, **kwargs: Any) -> None:
    """For a metric that hands the keywords which it does not know to a function of the user's."""
    compute_on_step = kwargs.pop("compute_on_step", True)
    original(self, *args, **kwargs)
    self.compute_on_step = compute_on_step


def _in_order(order: str, original: Function, /, first: Any = None, *args: Any, **kwargs: Any) -> Any:
    """The first argument kept its place. A `mode` of today's in the place of `eval_func` is left where it is."""
    names = order.split()
    if len(args) >= len(names) or any(isinstance(each, str) and each.endswith("-wise") for each in args):
        return original(first, *args, **kwargs)
    first = kwargs.pop(names[0], first)
    return original(first, **dict(zip(names[1:], args, strict=False)), **kwargs)


def _restore_base(base: Any, old_metrics: TorchmetricsBehaviour, changes: Changes) -> None:
    def construct(original: Function, self: Any, *args: Any, **kwargs: Any) -> None:
        given = dict(zip(_RUNNING.split(), args, strict=False), **kwargs)
        if old_metrics.ignores_unknown_arguments:
            for name in sorted(given.keys() - _STILL_TAKEN):
                warn_user(f"{type(self).__name__} ignores `{name}`, as it did in the torchmetrics of this project.")
                del given[name]
        compute_on_step = given.pop("compute_on_step", True)
        original(self, **given)
        self.compute_on_step = compute_on_step

    def forward(original: Function, self: Any, *args: Any, **kwargs: Any) -> Any:
        if getattr(self, "compute_on_step", True) is False and old_metrics.heeds_compute_on_step:
            with torch.no_grad():
                self.update(*args, **kwargs)
            return None
        self._is_in_forward = True
        try:
            return original(self, *args, **kwargs)
        finally:
            self._is_in_forward = False

    def wrap_update(original: Function, self: Any, update: Function) -> Function:
        def with_gradients(plain: Function, *args: Any, **kwargs: Any) -> None:
            if not getattr(self, "_is_in_forward", False):
                self._enable_grad = torch.is_grad_enabled()
            try:
                plain(*args, **kwargs)
            finally:
                self._enable_grad &= getattr(self, "_is_in_forward", False)

        return around(original(self, update), with_gradients)

    def reset(original: Function, self: Any) -> None:
        """Today's empties each list in place, and so also for whoever has just read it."""
        for name, default in self._defaults.items():
            if isinstance(default, list):
                setattr(self, name, [])
        original(self)

    changes.intercept(base, "__init__", construct)
    changes.intercept(base, "forward", forward)
    changes.intercept(base, "reset", reset)
    if old_metrics.updates_keep_gradients:
        changes.intercept(base, "_wrap_update", wrap_update)
