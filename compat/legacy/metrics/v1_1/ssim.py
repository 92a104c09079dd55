"""Structural similarity, at one scale and at several, over the windows that lie wholly inside the image."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any, ClassVar

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, avg_pool3d, pad

from compat.legacy.metrics.checks import require_choice, require_same_shape
from compat.legacy.metrics.functional.images import gaussian_window, similarity_maps
from compat.legacy.metrics.functional.reduction import MEAN, reduce
from compat.legacy.metrics.v1_1.base import BuiltinMetric


class SSIM(BuiltinMetric):
    """Up to torchmetrics 0.7 `kernel_size` was the size of the Gaussian window. From 0.8 `sigma` set that size."""

    higher_is_better = True
    is_differentiable = True
    defaults: ClassVar = {
        **{"kernel_size": 11, "sigma": 1.5, "reduction": MEAN, "data_range": None, "k1": 0.01, "k2": 0.03},
        **{"gaussian_kernel": None, "return_full_image": False, "return_contrast_sensitivity": False},
    }
    order = "kernel_size sigma reduction data_range k1 k2"
    state_names = ("y_pred", "y")
    keeps_batches = True
    is_first_form: ClassVar[bool] = True  # that of torchmetrics up to 0.7

    @classmethod
    def resolve_options(cls, options: Any) -> None:
        options.is_first_form = cls.is_first_form and options.gaussian_kernel is None
        options.pools_batches = options.is_first_form or cls.behaviour().ssim_pools_batches
        options.reduction = options.reduction or "none"

    @classmethod
    def batch_states(cls, options: Any, preds: Tensor, target: Tensor) -> Sequence[Tensor]:
        """The images, or where each batch was scored by itself, their scores and what was asked for beside them."""
        require_same_shape(preds, target)
        target = target.to(preds.dtype)
        return (preds, target) if options.pools_batches else cls.scores(options, preds, target)

    @classmethod
    def scores(cls, options: Any, preds: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        scores, contrast = _similarity(options, preds, target)
        if options.return_full_image and not options.return_contrast_sensitivity:
            return scores, _maps(options, preds, target, padded=True)[0]
        return scores, contrast

    @classmethod
    def from_states(cls, options: Any, *states: Tensor) -> Any:
        scores, further = cls.scores(options, *states) if options.pools_batches else states
        score = reduce(scores, options.reduction)
        if options.return_full_image or options.return_contrast_sensitivity:
            return score, reduce(further, options.reduction) if options.pools_batches else further
        return score


class MultiScaleSSIM(SSIM):
    defaults: ClassVar = {
        **SSIM.defaults,
        **{"betas": (0.0448, 0.2856, 0.3001, 0.2363, 0.1333), "normalize": "default"},
    }
    order = f"{SSIM.order} betas normalize"

    @classmethod
    def resolve_options(cls, options: Any) -> None:
        super().resolve_options(options)
        if options.normalize == "default":
            options.normalize = None if options.pools_batches else "relu"
        require_choice("normalize", options.normalize, (None, "relu", "simple"))

    @classmethod
    def scores(cls, options: Any, preds: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        halve = avg_pool3d if preds.ndim == 5 else avg_pool2d
        factors = []
        for scale, weight in enumerate(options.betas, 1):
            whole, contrast = _similarity(options, preds, target)
            factor = whole if scale == len(options.betas) else contrast
            factor = reduce(factor, options.reduction) if options.pools_batches else factor
            factor = {"relu": factor.relu(), "simple": (factor + 1) / 2}.get(options.normalize, factor)
            factors.append(factor**weight)
            preds, target = halve(preds, 2), halve(target, 2)
        scores = torch.stack(factors).prod(0)
        return scores, scores


def _similarity(options: Any, preds: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    whole, contrast = _maps(options, preds, target)
    return (whole, contrast) if options.is_first_form else (whole.flatten(1).mean(1), contrast.flatten(1).mean(1))


def _maps(options: Any, preds: Tensor, target: Tensor, *, padded: bool = False) -> tuple[Tensor, Tensor]:
    sizes, sigmas = (
        list(each) if isinstance(each, Sequence) else [each] * (preds.ndim - 2)
        for each in (options.kernel_size, options.sigma)
    )
    reaches = [int(3.5 * sigma + 0.5) for sigma in sigmas]
    if options.gaussian_kernel is False:
        window = preds.new_full(sizes, 1 / prod(sizes))
    else:
        window = gaussian_window(sizes if options.is_first_form else [2 * each + 1 for each in reaches], sigmas, preds)
    span = options.data_range
    if isinstance(span, tuple):
        preds, target, span = preds.clamp(*span), target.clamp(*span), span[1] - span[0]
    if padded:
        margins = [reach for reach in reversed(reaches) for _ in range(2)]
        preds, target = pad(preds, margins, "reflect"), pad(target, margins, "reflect")
    return similarity_maps(preds, target, window, span, options.k1, options.k2)
