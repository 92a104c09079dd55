"""Peak signal-to-noise ratio and structural similarity."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import conv2d, conv3d, mse_loss

from compat.errors import user_error
from compat.legacy.metrics.checks import report_ignored, require_same_shape
from compat.legacy.metrics.functional.reduction import MEAN, reduce
from compat.legacy.metrics.functional.regression import mse
from compat.releases import active_release


def _range(*images: Tensor) -> Tensor:
    return torch.stack([image.max() - image.min() for image in images]).max()


def decibels(peak: Tensor, squared_error: Tensor, base: float) -> Tensor:
    return (2 * peak.log() - squared_error.log()) * (10 / math.log(base))


def psnr(
    pred: Tensor,
    target: Tensor,
    data_range: float | None = None,
    base: float = 10.0,
    reduction: str = MEAN,
    return_state: bool = False,
) -> Tensor | dict[str, Tensor]:
    """`reduction` acts on the squared errors, before the logarithm."""
    if data_range is not None:
        peak = torch.tensor(float(data_range))
    else:
        peak = _range(pred, target) if active_release().psnr_range_covers_pred else _range(target)
    if return_state:
        error = mse_loss(pred, target, reduction="sum")
        return {"data_range": peak, "sum_squared_error": error, "n_obs": torch.tensor(target.numel())}
    return decibels(peak, mse(pred.flatten(), target.flatten(), reduction), base)


def psnr_of_preds(
    preds: Tensor, target: Tensor, data_range: float | None = None, base: float = 10.0, reduction: str = MEAN
) -> Tensor:
    """`psnr` from 1.0.4 on."""
    if reduction != MEAN:
        report_ignored("psnr", "reduction")
    peak = _range(target) if data_range is None else torch.tensor(float(data_range))
    return decibels(peak, (preds - target).square().sum() / target.numel(), base)


def ssim(
    pred: Tensor,
    target: Tensor,
    kernel_size: Sequence[int] = (11, 11),
    sigma: Sequence[float] = (1.5, 1.5),
    reduction: str = MEAN,
    data_range: float | None = None,
    k1: float = 0.01,
    k2: float = 0.03,
) -> Tensor:
    """Over the windows that lie wholly inside the image. torchmetrics pads the image, and gives another number."""
    require_images(pred, target)
    window = gaussian_window(kernel_size, sigma, pred)
    return reduce(similarity_maps(pred, target, window, data_range, k1, k2)[0], reduction)


def similarity_maps(
    pred: Tensor, target: Tensor, window: Tensor, data_range: float | None, k1: float, k2: float
) -> tuple[Tensor, Tensor]:
    """For each place of the window: the similarity, and the part of it that is due to contrast and structure."""
    peak = _range(pred, target) if data_range is None else data_range
    c1, c2 = (k1 * peak) ** 2, (k2 * peak) ** 2
    moments = torch.cat([pred, target, pred.square(), target.square(), pred * target])
    convolve, channels = conv3d if window.ndim == 3 else conv2d, pred.shape[1]
    x, y, xx, yy, xy = convolve(moments, window.expand(channels, 1, *window.shape), groups=channels).chunk(5)
    shared, total = 2 * (xy - x * y) + c2, (xx - x * x) + (yy - y * y) + c2
    return (2 * x * y + c1) * shared / ((x * x + y * y + c1) * total), shared / total


def ssim_of_preds(preds: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """`ssim` from 1.0.4 on. 1.0.8 pads the image and crops as much again, which changes nothing."""
    return ssim(preds, *args, **kwargs)


def require_images(pred: Tensor, target: Tensor) -> None:
    if pred.dtype != target.dtype:
        raise user_error(TypeError(f"ssim compares images of one dtype, not {pred.dtype} with {target.dtype}."))
    require_same_shape(pred, target, RuntimeError if active_release().image_metrics_take_preds else ValueError)
    if pred.ndim != 4:
        raise user_error(ValueError(f"ssim takes (batch, channels, height, width), not the shape {tuple(pred.shape)}."))


def gaussian_window(kernel_size: Sequence[int], sigma: Sequence[float], image: Tensor) -> Tensor:
    count = image.ndim - 2
    if len(kernel_size) != count or not all(size > 0 and size % 2 for size in kernel_size):
        raise user_error(ValueError(f"kernel_size must be {count} odd positive numbers, not {kernel_size}."))
    if len(sigma) != count or min(sigma) <= 0:
        raise user_error(ValueError(f"sigma must be {count} positive numbers, not {sigma}."))
    window = image.new_ones(())
    for size, spread in zip(kernel_size, sigma, strict=True):
        distance = torch.arange(size, dtype=image.dtype, device=image.device) - size // 2
        bell = (-distance.square() / (2 * spread**2)).exp()
        window = window[..., None] * (bell / bell.sum())
    return window
