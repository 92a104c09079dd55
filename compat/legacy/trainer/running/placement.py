"""Moving the module to its device for a run, and back to the CPU, each as the release did."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from compat.loop.context import RunContext
from compat.runtime.devices import order_gpus_by_bus

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer


def moves_late(run: RunContext[Trainer]) -> bool:
    return _mode(run) in run.release.modes_that_move_late


def _mode(run: RunContext[Trainer]) -> str:
    return run.trainer._hardware.plan.mode.replace("ddp2", "ddp")


def select_gpu(run: RunContext[Trainer]) -> None:
    if run.runtime.device.type == "cuda" and _mode(run) in run.release.modes_that_select_gpu:
        torch.cuda.set_device(run.runtime.device)


def move_module(run: RunContext[Trainer]) -> None:
    """Move the module to its device.

    It may override the release's method, to move tensors that it has not registered.
    """
    module, device = run.module, run.runtime.device
    if device.type == "cuda":
        select_gpu(run)
        order_gpus_by_bus()
    if run.release.moves_module_with == "to":
        module.to(device)
    elif device.type == "cuda":
        module.cuda(device.index)
    run.has_moved_module = True


def move_optimizer_state(optimizers: list[Any]) -> None:
    """Put each parameter's state on its device. torch keeps `step` on the CPU, where reading it costs no wait."""
    for optimizer in optimizers:
        for parameter, state in getattr(optimizer, "state", {}).items():
            if isinstance(parameter, Tensor) and isinstance(state, dict):
                movable = (name for name, value in state.items() if isinstance(value, Tensor) and name != "step")
                state.update({name: state[name].to(parameter.device) for name in movable})


def offload(run: RunContext[Trainer]) -> None:
    """Free the GPU, unless this run lies within another that goes on using it."""
    is_borrowed = run.outer is not None and run.outer.has_moved_module
    if run.runtime.device.type != "cuda" or not run.has_moved_module or is_borrowed:
        return
    run.has_moved_module = False
    run.module.cpu()
    if run.release.offloads_state:
        move_optimizer_state(run.trainer.optimizers)
    run.self_log.offload()
    with torch.cuda.device(run.runtime.device):
        torch.cuda.empty_cache()


def offload_after_error(run: RunContext[Trainer]) -> None:
    with suppress(Exception):  # the GPU may be what failed, and the first error is the one to report
        offload(run)


@contextmanager
def offloading_after_training(run: RunContext[Trainer]) -> Iterator[None]:
    rule = run.release.offloads_after
    is_due = rule == "each_call" or (rule == "first_fit" and not run.trainer._has_ended_a_fit)
    try:
        yield
    except BaseException:
        if is_due and run.release.offloads_after_error_in == "epochs":
            offload_after_error(run)
        raise
    if is_due:
        offload(run)
