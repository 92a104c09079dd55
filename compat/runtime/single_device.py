"""One process on one device."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from lightning.fabric.strategies import SingleDeviceStrategy
from torch import Tensor


class SingleDevice:
    def __init__(self, device: torch.device) -> None:
        self._strategy = SingleDeviceStrategy(device)

    @property
    def device(self) -> torch.device:
        return self._strategy.root_device

    def setup(self, module: Any) -> None:
        if self.device.type == "cuda":  # a CPU fit left the module wherever the script had put it
            torch.cuda.set_device(self.device)
            self._strategy.module_to_device(module)

    def teardown(self, module: Any) -> None:
        if self.device.type == "cuda":
            module.cpu()
            torch.cuda.empty_cache()

    def bind_step(self, module: Any, step: Callable[..., Any]) -> Callable[..., Any]:
        if self.device.type == "cpu":  # nor did it call transfer_batch_to_device [data_prepare_and_reload]
            return step
        return lambda batch, *rest: step(module.transfer_batch_to_device(batch, self.device), *rest)

    def backward(self, loss: Tensor) -> None:
        loss.backward()
