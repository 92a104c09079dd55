"""The short-lived copies of a module on which `dp` runs one step."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from compat.diagnostics import warn_difference
from compat.runtime.shards import are_distinct_gpus


def copies_of(module: nn.Module, devices: Sequence[torch.device]) -> list[nn.Module]:
    """A copy on each device, whose gradients sum into `module`.

    Only the first shares `module`'s memory, so only its in-place changes last, such as batch norm's statistics.
    What a step assigns to a copy is lost.
    """
    if are_distinct_gpus(devices):
        replicas = nn.parallel.replicate(module, devices, detach=not torch.is_grad_enabled())
    else:
        replicas = [_virtual_copy(module, device, shares_memory=index == 0) for index, device in enumerate(devices)]
    for replica, device in zip(replicas, devices, strict=True):
        _finish(replica, module, device)
    return replicas


class _Copy(torch.autograd.Function):
    """Like torch's broadcast, this gives a parameter that the step left out a zero gradient, so it still decays."""

    @staticmethod
    def forward(ctx: Any, device: torch.device, shares_memory: bool, *tensors: Tensor) -> tuple[Tensor, ...]:
        ctx.homes = [tensor.device for tensor in tensors]
        return tuple(tensor.detach().to(device, copy=not shares_memory) for tensor in tensors)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *(gradient.to(home) for gradient, home in zip(gradients, ctx.homes, strict=True))


def _virtual_copy(module: nn.Module, device: torch.device, *, shares_memory: bool) -> nn.Module:
    tensors = [*module.parameters(), *module.buffers()]
    trained = [tensor for tensor in tensors if tensor.requires_grad]
    copies: dict[int, Any] = {
        id(tensor): tensor.detach().to(device, copy=not shares_memory) for tensor in tensors if not tensor.requires_grad
    }
    if trained:
        copies.update(zip(map(id, trained), _Copy.apply(device, shares_memory, *trained), strict=True))
    layers = list(module.modules())
    copies.update({id(layer): layer._replicate_for_data_parallel() for layer in layers})
    for layer in layers:
        for name, member in (*layer._modules.items(), *layer._parameters.items(), *layer._buffers.items()):
            setattr(copies[id(layer)], name, None if member is None else copies[id(member)])
    replica: nn.Module = copies[id(module)]
    return replica


def _finish(replica: nn.Module, module: nn.Module, device: torch.device) -> None:
    weights: dict[int, Tensor] = {}
    for copy, layer in zip(replica.modules(), module.modules(), strict=True):
        weights.update({id(weight): getattr(copy, name) for name, weight in layer._parameters.items()})
        vars(copy)["named_parameters"] = partial(_named_copies, layer, weights)
        if "_device" in vars(copy):  # what a LightningModule's `device` reads
            vars(copy)["_device"] = device


def _named_copies(
    layer: nn.Module, weights: dict[int, Tensor], *positional: Any, **named: Any
) -> Iterator[tuple[str, Tensor]]:
    """From torch 1.5 a replica lists no parameters, and the common `next(self.parameters())` crashes."""
    for name, weight in layer.named_parameters(*positional, **named):
        yield name, weights[id(weight)]
    warn_difference(
        "This step iterates over `parameters()` under `dp`, and gets the replica's weights, as it did up to torch "
        "1.4. From torch 1.5 it got none, so a penalty summed over them was zero. To repeat a run made with torch 1.5 "
        "or later, remove the penalty."
    )
