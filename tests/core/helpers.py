"""What the core's tests share."""

from collections.abc import Mapping

import torch


def loss_of(value):
    """A tensor with an autograd graph, as a step's loss has."""
    return torch.tensor(value, dtype=torch.float32, requires_grad=True) * 1


def plain(value):
    """`value` with lists and numbers for tensors, and without a Result's options."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items() if key != "meta"}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    return value.tolist() if isinstance(value, torch.Tensor) else value


def tensors_in(value):
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, (list, tuple)):
        return [tensor for item in value for tensor in tensors_in(item)]
    return [value] if isinstance(value, torch.Tensor) else []


def has_graph(value):
    return any(tensor.requires_grad for tensor in tensors_in(value))
