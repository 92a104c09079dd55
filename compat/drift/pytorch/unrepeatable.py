"""Warnings for the results that came from a kernel or a table which today's torch no longer has."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from compat.diagnostics import warn_difference
from compat.drift.callers import called_by_project
from compat.drift.patching import Changes, Function
from compat.drift.wrapping import is_eager_on_cpu, wrap, wrap_for_project
from compat.releases.libraries.torch import TorchBehaviour


def _warn_of_signs() -> None:
    if not torch.compiler.is_compiling() and called_by_project():
        warn_difference(
            "Each singular vector or eigenvector from this call may have the other sign than on the old torch. If "
            "your results depend on the signs, fix them, for example by making each vector's first element positive."
        )


def _decomposition(todays: Function, *args: Any, **kwargs: Any) -> Any:
    if kwargs.get("compute_uv", True):
        _warn_of_signs()
    return todays(*args, **kwargs)


def _unique(todays: Function, input: Any, sorted: bool = True, *args: Any, **kwargs: Any) -> Any:
    if not sorted and kwargs.get("dim") is None and is_eager_on_cpu(input):
        warn_difference(
            "`unique(sorted=False)` returns sorted values today, where the old torch returned them in the order of "
            "its hash table. Results that depend on that order will differ."
        )
    return todays(input, sorted, *args, **kwargs)


def _quantile(todays: Function, input: Any, *args: Any, **kwargs: Any) -> Tensor:
    if is_eager_on_cpu(input) and input.requires_grad and input.detach().unique().numel() < input.numel():
        warn_difference("Among equal elements, the gradient of `quantile` may go to another one than on the old torch.")
    return todays(input, *args, **kwargs)


def _sobol(todays: Function, *args: Any, **kwargs: Any) -> None:
    warn_difference(
        "`SobolEngine` gives other points than it did before torch 1.8. To use the old points, draw them with the old "
        "torch and load them from a file."
    )
    todays(*args, **kwargs)


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    for owner, names in (torch, "svd svd_lowrank pca_lowrank"), (Tensor, "svd"), (torch.linalg, "svd eig eigh"):
        for name in names.split():
            wrap(changes, owner, name, _decomposition)
    wrap_for_project(changes, "unique", _unique)
    wrap_for_project(changes, "quantile", _quantile)
    if old_torch.has_first_sobol_sequence:
        wrap(changes, torch.quasirandom.SobolEngine, "__init__", _sobol)
