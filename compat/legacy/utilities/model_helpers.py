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
from compat.loop.optimization.gradients import gradient_norms
from compat.releases import active_release


def is_overridden(method_name: str, instance: Any = None, parent: type | None = None, model: Any = None) -> bool:
    """Whether the user's code, and not `parent` or the old base class, supplies the method."""
    instance = model if instance is None else instance
    if instance is None or parent is None or parent.__module__.startswith("compat."):
        return instance is not None and defines(instance, method_name)
    return differs(method_name, instance, parent)


def grad_norm(module: nn.Module, norm_type: float | str, group_separator: str | None = None) -> dict[str, float]:
    """The norm of each parameter's gradient, and of all of them, named and rounded as the release logged them."""
    if float(norm_type) <= 0:
        raise user_error(ValueError(f"norm_type must be a positive number or 'inf'; got {norm_type!r}."))
    release = active_release()
    norms, usual = gradient_norms(module, norm_type, release), f"_norm{release.grad_norm_separator}"
    wanted = usual if group_separator is None else f"_norm{group_separator}"
    return {name.replace(usual, wanted, 1): norm for name, norm in norms.items()}


def detect_nan_parameters(model: nn.Module) -> None:
    for name, parameter in model.named_parameters():
        if not parameter.isfinite().all():
            raise user_error(
                ValueError(
                    f"The parameter `{name}` holds nan or inf. Lower the learning rate, or set gradient_clip_val."
                )
            )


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
