"""Zeroing, clipping, measuring and checking gradients, as the old releases did it."""

from __future__ import annotations

import inspect
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import LBFGS

from compat.core.helpers import check_finite_loss
from compat.diagnostics import add_to_summary, warn_user
from compat.errors import user_error
from compat.releases import Release


def zeroing(owner: Any) -> Callable[[], Any]:
    """The function that leaves zeros in the gradients of an optimizer or a module.

    Today's default, None, would stop momentum and weight decay for a parameter that a step did not use.
    """
    if getattr(owner.zero_grad, "__func__", None) is torch.optim.Optimizer.zero_grad:
        return partial(_zero_groups, owner)
    if "set_to_none" in inspect.signature(owner.zero_grad).parameters:
        return partial(owner.zero_grad, set_to_none=False)

    def zero_grad() -> None:  # a hand-written method, which may call today's default on an inner optimizer
        is_module = isinstance(owner, nn.Module)
        groups = [{"params": owner.parameters()}] if is_module else getattr(owner, "param_groups", ())
        had = [(p, p.grad) for group in groups for p in group["params"] if p.grad is not None]
        owner.zero_grad()
        for parameter, gradient in had:
            if parameter.grad is None:
                parameter.grad = gradient.detach().zero_()

    return zero_grad


def _zero_groups(optimizer: Any) -> None:
    """What torch's own method does, without the profiler marks that cost a small model a tenth of its step."""
    gradients = []
    for group in optimizer.param_groups:
        for parameter in group["params"]:
            gradient = parameter.grad
            if gradient is not None:
                gradients.append(gradient.detach_() if gradient.requires_grad else gradient)
    if gradients:
        torch._foreach_zero_(gradients)


def step_optimizer(optimizer: Any, closure: Callable[[], Any] | None, release: Release) -> None:
    """The step of a module that does not override `optimizer_step`."""
    if release.steps_inside_closure:
        optimizer.step(closure=closure)
    elif isinstance(optimizer, LBFGS):
        optimizer.step(closure)
    else:
        optimizer.step()


def require_only(module: nn.Module, optimizer: Any) -> None:
    """Make `optimizer`'s parameters the only ones that require gradients. Nothing ever undid this."""
    for parameter in module.parameters():
        parameter.requires_grad = False
    for own in parameters_of(optimizer):
        own.requires_grad = True


def freeze_others(optimizers: Sequence[Any], optimizer: Any) -> list[Tensor]:
    """Freeze the parameters that only the other optimizers have. Returns those that were not frozen before."""
    own = {id(parameter) for parameter in parameters_of(optimizer)}
    others = [parameter for each in optimizers for parameter in parameters_of(each) if id(parameter) not in own]
    frozen = [parameter for parameter in others if parameter.requires_grad]
    for parameter in frozen:
        parameter.requires_grad = False
    return frozen


def shared_by_others(optimizers: Sequence[Any], optimizer: Any) -> list[Tensor]:
    """The parameters that two or more of the other optimizers have."""
    own = getattr(optimizer, "_optimizer", optimizer)
    counts = Counter(parameter for each in optimizers if each is not own for parameter in parameters_of(each))
    return [parameter for parameter, count in counts.items() if count > 1]


def parameters_of(optimizer: Any) -> list[Tensor]:
    return [parameter for group in optimizer.param_groups for parameter in group["params"]]


def gradients_of(parameters: Iterable[Tensor]) -> list[Tensor]:
    return [parameter.grad for parameter in parameters if parameter.grad is not None]


def clip_own(optimizer: Any, bound: float, algorithm: str | None) -> None:
    clip = nn.utils.clip_grad_value_ if algorithm == "value" else nn.utils.clip_grad_norm_
    parameters = [parameter for parameter in parameters_of(optimizer) if parameter.grad is not None]
    if parameters:
        clip(parameters, bound)


def clip_gradients(
    parameters: Iterable[Tensor], bound: float, release: Release, epsilon: float, order: float = 2.0
) -> None:
    """Bound the norm over all of their gradients."""
    parameters = [parameter for parameter in parameters if parameter.grad is not None]
    gradients = gradients_of(parameters)
    if not gradients:
        return
    if release.clipping_norm is None and not any(each.is_sparse for each in gradients):
        nn.utils.clip_grad_norm_(parameters, bound, order)  # What it makes of a NaN norm depends on the imitated torch.
        return
    measured = gradients[-1:] if release.clips_by_last_parameter else gradients
    measured, kind = dense_values(measured), release.clipping_norm
    with torch.no_grad():
        norm = _total_norm(measured, kind) if order == 2 else nn.utils.get_total_norm(measured, order)
        factor = norm.new_full((), bound) / (norm + epsilon)
        # A NaN norm left the gradients alone, but for a norm of norms, which turned them all into NaN.
        factor = factor.clamp(max=1) if kind == "norms" else torch.where(factor < 1, factor, 1.0)
        for device in {gradient.device for gradient in gradients}:
            torch._foreach_mul_([each for each in gradients if each.device == device], factor.to(device))


def dense_values(gradients: Iterable[Tensor]) -> list[Tensor]:
    return [each.coalesce().values() if each.is_sparse else each for each in gradients]


def _total_norm(gradients: Sequence[Tensor], kind: str | None) -> Tensor:
    dtype = torch.get_default_dtype()
    if kind is None or gradients[0].dtype == dtype:
        return nn.utils.get_total_norm(gradients)
    if kind == "norms":
        return torch.stack([each.to(gradients[0].device, dtype).norm() for each in gradients]).norm()
    total = gradients[0].new_zeros((), dtype=dtype)
    for each in gradients:
        total += each.pow(2).sum().to(total.device)
    return total**0.5


def gradient_norms(module: nn.Module, order: float | str, release: Release) -> dict[str, float]:
    order = float(order)
    measured = {
        str(index) if release.grad_norms_are_numbered else name: parameter.grad.detach().norm(order)
        for index, (name, parameter) in enumerate(module.named_parameters())
        if parameter.grad is not None and (parameter.requires_grad or not release.grad_norms_take_root)
    }
    norms = _read(measured)
    if not norms and release.grad_norm_total_needs_gradients:
        return {}
    power = 1 / order if release.grad_norms_take_root else 1
    named = {release.grad_norm_name.format(order=order, name=name): norm**power for name, norm in norms.items()}
    dtype = next(module.parameters()).dtype if norms and release.grad_norm_total_keeps_type else None
    total = float(torch.tensor(list(norms.values()), dtype=dtype).norm(order)) if norms else 0.0
    named[release.grad_norm_name.replace("/", "_").format(order=order, name="total")] = total
    if power != 1:
        add_to_summary("quirk", f"Each parameter's logged gradient norm is its norm to the power of 1/{order:g}.")
    return {name: round(norm, release.grad_norm_places) for name, norm in named.items()}


def require_finite(module: nn.Module, loss: Tensor | None) -> None:
    check_finite_loss(loss)
    for name, is_finite in _read({name: each.isfinite().all() for name, each in module.named_parameters()}).items():
        if not is_finite:
            raise user_error(
                ValueError(
                    f"The parameter `{name}` is no longer finite. Lower the learning rate, or set gradient_clip_val."
                )
            )


def report_nan_gradients(module: nn.Module) -> None:
    found = {name: each.grad.isnan().any() for name, each in module.named_parameters() if each.grad is not None}
    for name, has_nan in _read(found).items():
        if has_nan:
            warn_user(f"The gradient of `{name}` holds NaN.", RuntimeWarning)


def _read(scalars: dict[str, Tensor]) -> dict[str, Any]:
    """Their values, with one wait for the GPU and not one for each."""
    if not scalars:
        return {}
    device = next(iter(scalars.values())).device
    return dict(zip(scalars, torch.stack([each.to(device) for each in scalars.values()]).tolist(), strict=True))
