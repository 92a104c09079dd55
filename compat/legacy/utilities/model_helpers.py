"""Questions about a module, its gradients and its size."""

from __future__ import annotations

import io
import logging
from importlib import import_module
from typing import Any

import torch
from lightning_utilities.core.overrides import is_overridden as differs
from torch import nn

from compat.errors import user_error
from compat.loop.hooks.dispatch import defines
from compat.releases import active_release


def is_overridden(method_name: str, instance: Any = None, parent: type | None = None, model: Any = None) -> bool:
    """Whether the user's code, and not `parent` or the old base class, supplies the method."""
    instance = model if instance is None else instance
    if instance is None or parent is None or parent.__module__.startswith("compat."):
        return instance is not None and defines(instance, method_name)
    return differs(method_name, instance, parent)


def grad_norm(module: nn.Module, norm_type: float | str, group_separator: str | None = None) -> dict[str, float]:
    """The norm of each parameter's gradient, and of all of them, named and rounded as the release logged them."""
    order = float(norm_type)
    if order <= 0:
        raise user_error(ValueError(f"norm_type must be a positive number or 'inf'; got {norm_type!r}."))
    start = f"grad_{order}_norm"
    separator = active_release().grad_norm_separator if group_separator is None else group_separator
    gradients = {name: each.grad for name, each in module.named_parameters() if each.grad is not None}
    norms = {f"{start}{separator}{name}": float(each.detach().norm(order)) for name, each in gradients.items()}
    if norms:
        norms[f"{start}_total"] = float(torch.tensor(list(norms.values())).norm(order))
    return {name: round(norm, 4) for name, norm in norms.items()}


def detect_nan_parameters(model: nn.Module) -> None:
    for name, parameter in model.named_parameters():
        if not parameter.isfinite().all():
            raise user_error(ValueError(f"The parameter `{name}` holds nan or inf."))


def print_nan_gradients(model: nn.Module) -> None:
    for name, parameter in model.named_parameters():
        if parameter.grad is not None and parameter.grad.isnan().any():
            logging.getLogger("pytorch_lightning").warning("The gradient of `%s` holds nan: %s", name, parameter.grad)


def get_model_size_mb(model: nn.Module) -> float:
    """The size of the saved `state_dict`, in millions of bytes."""
    file = io.BytesIO()
    torch.save(model.state_dict(), file)
    return file.tell() / 1e6


def get_torchvision_model(model_name: str, **kwargs: Any) -> Any:
    return import_module("torchvision.models").get_model(model_name, **kwargs)
