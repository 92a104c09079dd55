"""The Fréchet distance between the features of real and of generated images, as torchmetrics had it up to 0.9."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torchmetrics.image.fid import NoTrainInceptionV3
from torchmetrics.utilities.data import dim_zero_cat

from compat.legacy.metrics.v1_1.base import Metric


class FrechetInceptionDistance(Metric):
    """It keeps the features, so it need not try a network of your own on a random image to learn their number."""

    higher_is_better = False
    real_features: list[Tensor]
    fake_features: list[Tensor]

    def __init__(
        self,
        feature: int | torch.nn.Module = 2048,
        *args: Any,
        reset_real_features: bool = True,
        normalize: bool = False,
        **kwargs: Any,
    ) -> None:
        if args and not self.behaviour().heeds_compute_on_step:
            reset_real_features, args = args[0], args[1:]
        super().__init__(*args, **kwargs if args else {"compute_on_step": False, **kwargs})
        self.inception = (
            NoTrainInceptionV3("inception-v3-compat", [str(feature)]) if isinstance(feature, int) else feature
        )
        self.reset_real_features, self.normalize = reset_real_features, normalize
        self.add_state("real_features", [], "cat")
        self.add_state("fake_features", [], "cat")

    def update(self, imgs: Tensor, real: bool) -> None:
        features = self.inception((imgs * 255).byte() if self.normalize else imgs)
        (self.real_features if real else self.fake_features).append(features)

    def compute(self) -> Tensor:
        real, made = dim_zero_cat(self.real_features), dim_zero_cat(self.fake_features)
        first, second = (torch.atleast_2d(each.double().T.cov()) for each in (real, made))
        if self.behaviour().fid_divides_by_real_count:
            second = second * (len(made) - 1) / (len(real) - 1)
        apart = (real.double().mean(0) - made.double().mean(0)).square().sum()
        overlap = torch.linalg.eigvals(first @ second).sqrt().real.sum()
        return (apart + first.trace() + second.trace() - 2 * overlap).to(real.dtype)

    def reset(self) -> None:
        kept = [] if self.reset_real_features else list(self.real_features)
        super().reset()
        self.real_features = kept
