"""`trainer.precision_plugin`, which scripts ask for the loss scaler, for autocast and for clipping."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from compat.errors import MisconfigurationException, user_error
from compat.legacy.precision_plugins import DoublePrecisionPlugin, MixedPrecisionPlugin, PrecisionPlugin
from compat.legacy.trainer.views.view import View, of_trainer
from compat.loop.optimization.gradients import clip_gradients, clip_own, parameters_of
from compat.loop.optimization.scaler import LossScaler
from compat.runtime.precision import DTYPES

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer

_MIXED = ("mixed", "16", "bf16")


class PrecisionView(View, PrecisionPlugin):
    precision = of_trainer("precision")

    @property
    def scaler(self) -> Any:
        return self._trainer.scaler

    @scaler.setter
    def scaler(self, given: Any) -> None:
        """The run starts scaling afresh, with the settings of `given`."""
        ours = self.scaler
        if given is ours:
            return
        if given is None or not isinstance(ours, LossScaler):
            raise MisconfigurationException(
                "trainer.precision_plugin.scaler can be replaced by another GradScaler only, and only in 16 bits. "
                "To turn loss scaling on or off, change the Trainer's `precision`."
            )
        ours.start_again()
        MixedPrecisionPlugin(scaler=given).share_scaler(ours)

    def main_params(self, optimizer: Any) -> Iterator[Tensor]:
        return iter(parameters_of(optimizer))

    master_params = main_params

    def clip_grad_by_norm(self, optimizer: Any, clip_val: float, norm_type: float = 2.0, eps: float = 1e-6) -> None:
        clip_gradients(parameters_of(optimizer), clip_val, self._trainer._release, eps, norm_type)

    def clip_grad_by_value(self, optimizer: Any, clip_val: float) -> None:
        clip_own(optimizer, clip_val, "value")

    def forward_context(self) -> AbstractContextManager[Any]:
        precision, device = str(self.precision), self._trainer.root_device.type
        if precision == "64":
            raise user_error(
                AttributeError(
                    "forward_context is not supported in 64 bits. Call torch.set_default_dtype(torch.float64) instead."
                )
            )
        is_mixed = precision == "bf16" or (precision in _MIXED and device == "cuda")
        return torch.autocast(device, DTYPES[precision.replace("mixed", "16")]) if is_mixed else nullcontext()

    train_step_context = val_step_context = test_step_context = predict_step_context = forward_context


class _MixedView(PrecisionView, MixedPrecisionPlugin):
    device = of_trainer("root_device.type")


class _DoubleView(PrecisionView, DoublePrecisionPlugin):
    pass


def precision_view(trainer: Trainer) -> PrecisionView:
    """A view of the precision plugin. Its class matters, because scripts tell the precision by it."""
    precision = str(trainer.precision)
    kind = _MixedView if precision in _MIXED else _DoubleView if precision == "64" else PrecisionView
    return kind(trainer, "precision_plugin")
