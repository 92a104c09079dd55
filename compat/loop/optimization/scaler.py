"""torch's loss scaler in two forms: for a script that was written for it, and for one that must not notice it."""

from __future__ import annotations

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor
from torch.amp.grad_scaler import OptState


class LossScaler(torch.amp.GradScaler):
    """A GradScaler that also exposes the state which torch keeps private."""

    def __init__(self, device: str) -> None:
        super().__init__(device)
        self.serves_plain_backward = False  # An override of `backward` had the job of scaling, and did not do it.

    def start_again(self) -> None:
        type(self).__init__(self, self._device)

    @property
    def has_scaled(self) -> bool:
        return self._scale is not None

    def has_unscaled(self, optimizer: Any) -> bool:
        """Whether the optimizer's gradients were unscaled since the last `update`, by us or by the script."""
        state = self._per_optimizer_states.get(id(optimizer))
        return state is not None and state["stage"] is not OptState.READY

    @property
    def awaits_update(self) -> bool:
        return any(state["found_inf_per_device"] for state in self._per_optimizer_states.values())

    def scale_in_place(self, gradients: Sequence[Tensor]) -> None:
        """The scale is a power of two, so nothing is rounded."""
        for device in {each.device for each in gradients}:
            factor = super().scale(torch.ones((), dtype=torch.float32, device=device))
            with torch.no_grad():
                torch._foreach_mul_([each for each in gradients if each.device == device], factor)


class HiddenScaler(LossScaler):
    """To a script that finds it as `trainer.scaler`, it acts as a scaler that is turned off."""

    def __init__(self, device: str) -> None:
        super().__init__(device)
        self.skipped: set[int] = set()  # the optimizers, by `id`, whose next step is to be skipped

    def scale_loss(self, loss: Tensor) -> Tensor:
        return super().scale(loss)

    def unscale_parameters(self, parameters: Sequence[Tensor]) -> Any:
        """Unscale their gradients, and return whether those overflowed. That waits for the GPU."""
        holder: Any = SimpleNamespace(param_groups=[{"params": parameters}])
        super().unscale_(holder)
        return any(self._per_optimizer_states[id(holder)]["found_inf_per_device"].values())

    def adapt(self, has_overflowed: bool) -> None:
        """Update the scale. On another rank the gradients may have overflowed where these did not."""
        for state in self._per_optimizer_states.values():
            for found in state["found_inf_per_device"].values():
                found.fill_(has_overflowed)
        super().update()

    def scale(self, outputs: Any) -> Any:
        return outputs

    def unscale_(self, optimizer: Any) -> None:
        return None

    def step(self, optimizer: Any, *positional: Any, **named: Any) -> Any:
        return optimizer.step(*positional, **named)

    def update(self, new_scale: Any = None) -> None:
        return None
