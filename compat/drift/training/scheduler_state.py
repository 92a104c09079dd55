"""The state that old schedulers kept, and the changes to an optimizer that they tolerated."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from torch.optim import lr_scheduler

from compat.drift.patching import Changes, Function
from compat.drift.wrapping import wrap
from compat.releases.libraries.torch import TorchBehaviour


def _lenient_zip(*columns: Iterable[Any], strict: bool = False) -> Iterator[Any]:
    """A group that was added after the scheduler, as fine-tuning adds them, kept its rate. Today it is an error."""
    return zip(*columns, strict=False)


def _count_step(optimizer: Any, *_: Any) -> None:
    optimizer._step_count = getattr(optimizer, "_step_count", 0) + 1


def _counting_steps(todays: Function, scheduler: Any, optimizer: Any, *args: Any, **kwargs: Any) -> None:
    """Warm-up code reads `optimizer._step_count`, which each new scheduler set to zero."""
    hooks = getattr(optimizer, "_optimizer_step_pre_hooks", None)
    if hooks is not None:
        optimizer._step_count = 0
        if _count_step not in hooks.values():
            optimizer.register_step_pre_hook(_count_step)
    todays(scheduler, optimizer, *args, **kwargs)


def _cyclic_from_momentum(todays: Function, scheduler: Any) -> Any:
    """On resuming, the optimizer's momentum became the lowest of the cycle."""
    is_resuming = scheduler._step_count == 1 and scheduler.last_epoch > 0
    if is_resuming and scheduler.cycle_momentum and not scheduler.use_beta1:
        scheduler.base_momentums = [group["momentum"] for group in scheduler.optimizer.param_groups]
    return todays(scheduler)


def _with_any_scale(todays: Function, scheduler: Any) -> dict[str, Any]:
    """Today's saves the attributes of a `scale_fn` that is no plain function, and fails if it has none."""
    scale = scheduler._scale_fn_custom
    scheduler._scale_fn_custom = scale if hasattr(scale, "__dict__") else None
    try:
        return todays(scheduler)
    finally:
        scheduler._scale_fn_custom = scale


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    changes.add(lr_scheduler, "zip", _lenient_zip)
    wrap(changes, lr_scheduler.LRScheduler, "__init__", _counting_steps)
    wrap(changes, lr_scheduler.CyclicLR, "state_dict", _with_any_scale)
    if old_torch.cyclic_resumes_from_momentum:
        wrap(changes, lr_scheduler.CyclicLR, "get_lr", _cyclic_from_momentum)
    plateau = lr_scheduler.ReduceLROnPlateau
    if hasattr(plateau, "is_better"):
        return
    changes.add(plateau, "is_better", plateau._is_better)
    if old_torch.plateau_asks_subclass:
        changes.replace(plateau, "_is_better", lambda scheduler, a, best: scheduler.is_better(a, best))
