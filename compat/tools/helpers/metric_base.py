"""The base of the old metric objects.

Here and in the files that build on it, a constant in capitals is the behaviour of that name. `emit/tailoring.py` keeps
only the branches that hold for the project.
"""

from types import SimpleNamespace
from typing import Any

import torch
import torchmetrics

_HEEDS_COMPUTE_ON_STEP = _METRIC_COMPUTE_RESETS = True


class LegacyMetric(torchmetrics.Metric):
    """torchmetrics' base, with the arguments and the habits of the version that this project was written for."""

    full_state_update = True

    def __init__(
        self,
        compute_on_step: bool | None = True,
        dist_sync_on_step: bool = False,
        process_group: Any = None,
        dist_sync_fn: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            dist_sync_on_step=dist_sync_on_step, process_group=process_group, dist_sync_fn=dist_sync_fn, **kwargs
        )
        self.compute_on_step = compute_on_step

    if _HEEDS_COMPUTE_ON_STEP:

        def forward(self, *args: Any, **kwargs: Any) -> Any:
            """Without `compute_on_step`, a call only adds its batch to the states."""
            if self.compute_on_step is False:
                return self.update(*args, **kwargs)
            return super().forward(*args, **kwargs)

    if _METRIC_COMPUTE_RESETS:

        def _wrap_compute(self, compute: Any) -> Any:
            """`compute()` also resets the states, and repeats its result until the next batch."""
            plain = super()._wrap_compute(compute)

            def compute_and_reset(*args: Any, **kwargs: Any) -> Any:
                if self._computed is None:
                    plain(*args, **kwargs)
                    self.reset()
                return self._computed

            return compute_and_reset

        def reset(self) -> None:
            last_result = self._computed
            super().reset()
            self._computed = last_result


class UnsqueezedMetric(LegacyMetric):
    """A result of one element keeps its dimensions, as up to torchmetrics 0.6. Today's base would squeeze it."""

    def _wrap_compute(self, compute: Any) -> Any:
        boxed = super()._wrap_compute(lambda *args, **kwargs: SimpleNamespace(value=compute(*args, **kwargs)))
        return lambda *args, **kwargs: boxed(*args, **kwargs).value


def _of_one_batch(kind: Any, preds: torch.Tensor, target: torch.Tensor, **options: Any) -> Any:
    metric = kind(sync_on_compute=False, **options).to(preds.device)
    metric.update(preds, target)
    return metric.compute()


def _without_unit_dimensions(values: torch.Tensor) -> torch.Tensor:
    """The dimension of the batch stays."""
    return values.reshape(-1, *(length for length in values.shape[1:] if length != 1))


def _share(part: torch.Tensor, whole: torch.Tensor) -> torch.Tensor:
    """A share of nothing is 0."""
    return part.float() / whole.masked_fill(whole == 0, 1).float()
