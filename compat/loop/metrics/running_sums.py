"""Epoch means and sums with the rounding of the releases from 1.4. [v1_epoch_mean_rounding]

Where two epochs are equally good, that rounding decides which is the best checkpoint, and when patience runs out.
"""

from __future__ import annotations

from typing import Any

import torch

from compat.core.reducers import Reducer, as_tensor

_EXACT_FACTORS = frozenset(2**power for power in range(31))


class RunningSum(Reducer):
    """Adds each value in turn, in its own type or torch's default one, whichever is wider."""

    def _fold(self, value: Any, weight: float) -> None:
        if self.reduce_fx not in ("mean", "sum"):
            super()._fold(value, weight)
            return
        value = value if isinstance(value, torch.Tensor) else as_tensor(self.name, value)
        if self.running is None:
            self.dtype = (
                torch.float32 if self.in_float32 else torch.promote_types(value.dtype, torch.get_default_dtype())
            )
            self.running = (value * weight).to(self.dtype)
        elif value.dtype == self.dtype and weight in _EXACT_FACTORS:  # One operation then rounds as two do.
            self.running = torch.add(self.running, value, alpha=weight)
        else:
            self.running = self.running + value * weight
            self.dtype = self.running.dtype
        self.count += 1
        self.weight += weight

    def _weighted_sum(self) -> Any:
        return self.running


class Float32Sum(RunningSum):
    in_float32 = True
