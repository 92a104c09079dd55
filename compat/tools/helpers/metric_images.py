"""The old peak signal-to-noise ratio and structural similarity."""

import math
from typing import Any

import torch
from torchmetrics.utilities.data import dim_zero_cat

from .metric_base import LegacyMetric

_PSNR_RANGE_COVERS_PRED = _SSIM_POOLS_BATCHES = _SSIM_TAKES_WINDOW_FIRST = True


def _spread(*images: torch.Tensor) -> Any:
    return max((image.max() - image.min() for image in images), key=lambda each: each.item())


def peak_signal_noise_ratio(
    preds: torch.Tensor, target: torch.Tensor, data_range: Any = None, base: float = 10.0
) -> torch.Tensor:
    """Without `data_range`, the images tell it."""
    if data_range is None:
        data_range = _spread(preds, target) if _PSNR_RANGE_COVERS_PRED else _spread(target)
    return torch.log(data_range**2 / (preds - target).square().mean()) * 10 / math.log(base)


class PeakSignalNoiseRatio(LegacyMetric):
    """Without `data_range`, it takes the range that holds zero and every target."""

    sum_squared_error: torch.Tensor
    total: torch.Tensor
    min_target: torch.Tensor
    max_target: torch.Tensor

    def __init__(self, data_range: float | None = None, base: float = 10.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.data_range, self.base = data_range, base
        self.add_state("sum_squared_error", torch.tensor(0.0), dist_reduce_fx="sum")
        self.add_state("total", torch.tensor(0), dist_reduce_fx="sum")
        self.add_state("min_target", torch.tensor(0.0), dist_reduce_fx="min")
        self.add_state("max_target", torch.tensor(0.0), dist_reduce_fx="max")

    def update(self, preds: torch.Tensor, target: torch.Tensor) -> None:
        self.sum_squared_error = self.sum_squared_error + (preds - target).square().sum()
        self.total = self.total + target.numel()
        self.min_target, self.max_target = self.min_target.minimum(target.min()), self.max_target.maximum(target.max())

    def compute(self) -> torch.Tensor:
        peak = self.data_range or self.max_target - self.min_target
        return torch.log(peak**2 * self.total / self.sum_squared_error) * 10 / math.log(self.base)


def structural_similarity_index_measure(
    preds: torch.Tensor,
    target: torch.Tensor,
    *,
    kernel_size: Any = 11,
    sigma: Any = 1.5,
    reduction: str | None = "elementwise_mean",
    data_range: Any = None,
    k1: float = 0.01,
    k2: float = 0.03,
) -> torch.Tensor:
    """Over the windows that lie wholly inside the images. Today's torchmetrics pads them, and gives another number."""
    target, dimensions = target.to(preds.dtype), range(2, preds.ndim)
    sizes, sigmas = (
        [each] * len(dimensions) if isinstance(each, int | float) else each for each in (kernel_size, sigma)
    )
    if not _SSIM_TAKES_WINDOW_FIRST:
        sizes = [2 * int(3.5 * each + 0.5) + 1 for each in sigmas]  # `kernel_size` had no effect

    def local_mean(values: torch.Tensor) -> torch.Tensor:
        for dim, size, width in zip(dimensions, sizes, sigmas, strict=True):
            offsets = torch.arange(size, dtype=values.dtype, device=values.device) - size // 2
            values = values.unfold(dim, int(size), 1) @ (-((offsets / width) ** 2) / 2).softmax(0)
        return values

    peak = _spread(preds, target) if data_range is None else data_range
    with torch.autocast(preds.device.type, enabled=False):
        x, y = local_mean(preds), local_mean(target)
        covariance, variances = local_mean(preds * target) - x * y, local_mean(preds**2 + target**2) - x**2 - y**2
    c1, c2 = (k1 * peak) ** 2, (k2 * peak) ** 2
    scores = (2 * x * y + c1) / (x**2 + y**2 + c1) * (2 * covariance + c2) / (variances + c2)
    if not _SSIM_TAKES_WINDOW_FIRST:
        scores = scores.flatten(1).mean(1)
    return scores.mean() if reduction == "elementwise_mean" else scores.sum() if reduction == "sum" else scores


class StructuralSimilarityIndexMeasure(LegacyMetric):
    """The options are those of the function."""

    if _SSIM_POOLS_BATCHES:
        y_pred: list[torch.Tensor]
        y: list[torch.Tensor]
    else:
        scores: list[torch.Tensor]

    def __init__(self, *, reduction: str | None = "elementwise_mean", **kwargs: Any) -> None:
        names = ("kernel_size", "sigma", "data_range", "k1", "k2")
        super().__init__(**{name: value for name, value in kwargs.items() if name not in names})
        self.reduction, self.options = reduction, {name: kwargs[name] for name in names if name in kwargs}
        if _SSIM_POOLS_BATCHES:
            self.add_state("y_pred", [], dist_reduce_fx="cat")
            self.add_state("y", [], dist_reduce_fx="cat")
        else:
            self.add_state("scores", [], dist_reduce_fx="cat")

    def update(self, preds: torch.Tensor, target: torch.Tensor) -> None:
        if _SSIM_POOLS_BATCHES:
            self.y_pred.append(preds)
            self.y.append(target)
        else:
            self.scores.append(structural_similarity_index_measure(preds, target, reduction="none", **self.options))

    def compute(self) -> torch.Tensor:
        if _SSIM_POOLS_BATCHES:
            images = dim_zero_cat(self.y_pred), dim_zero_cat(self.y)
            return structural_similarity_index_measure(*images, reduction=self.reduction, **self.options)
        else:  # noqa: RET505
            each = dim_zero_cat(self.scores)
            return (
                each.mean() if self.reduction == "elementwise_mean" else each.sum() if self.reduction == "sum" else each
            )
