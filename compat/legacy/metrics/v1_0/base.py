"""The base that users subclass.

It is no torchmetrics `Metric`: that one's `compute()` keeps the state, so each epoch would include those before.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import nullcontext
from functools import wraps
from typing import Any

import torch
from lightning_utilities.core.apply_func import apply_to_collection
from torch import Tensor, nn
from torchmetrics.utilities.data import dim_zero_cat, dim_zero_mean, dim_zero_sum
from torchmetrics.utilities.distributed import gather_all_tensors

from compat.diagnostics import add_to_summary
from compat.errors import user_error
from compat.legacy.metrics.checks import require_choice, require_same_shape
from compat.legacy.utilities.distributed import distributed_available
from compat.loop.descriptors import forwarded
from compat.releases import active_release

_Reduction = Callable[[Any], Any]
_REDUCTIONS: dict[str | None, _Reduction | None] = {
    "sum": dim_zero_sum,
    "mean": dim_zero_mean,
    "cat": dim_zero_cat,
    None: None,
}


class Metric(nn.Module, ABC):
    """`update` adds to the states; `compute` joins them over processes, gives the value and starts afresh."""

    ddp_sync_on_step = forwarded("dist_sync_on_step")

    def __init__(
        self,
        compute_on_step: bool = True,
        dist_sync_on_step: bool = False,
        process_group: Any = None,
        dist_sync_fn: Callable[..., list[Tensor]] | None = None,
        *,
        ddp_sync_on_step: bool = False,  # the name in 0.10
    ) -> None:
        super().__init__()
        self.compute_on_step = compute_on_step
        self.dist_sync_on_step = dist_sync_on_step or ddp_sync_on_step
        self.process_group = process_group
        self.dist_sync_fn = dist_sync_fn
        self._to_sync = True
        self._computed: Any = None
        self._forward_cache: Any = None
        self._defaults: dict[str, Tensor | list[Any]] = {}
        self._reductions: dict[str, _Reduction | None] = {}
        self._persistent: dict[str, bool] = {}
        self._wrap_methods()

    @abstractmethod
    def update(self, *args: Any, **kwargs: Any) -> None: ...

    @abstractmethod
    def compute(self) -> Any: ...

    def add_state(
        self,
        name: str,
        default: Tensor | list[Any],
        dist_reduce_fx: str | _Reduction | None = None,
        persistent: bool | None = None,
    ) -> None:
        """Declare a state. Unless `persistent` says, checkpoints hold it where the release's did."""
        if not (isinstance(default, Tensor) or (isinstance(default, list) and not default)):
            raise user_error(ValueError(f"The state {name!r} has to start as a tensor or as [], not as {default!r}."))
        if not callable(dist_reduce_fx):
            require_choice("dist_reduce_fx", dist_reduce_fx, tuple(_REDUCTIONS))
            dist_reduce_fx = _REDUCTIONS[dist_reduce_fx]
        is_buffer = active_release().metric_states_are_buffers and isinstance(default, Tensor)
        if is_buffer:
            self.register_buffer(name, None, persistent=False)  # `_save_to_state_dict` saves all states alike
        setattr(self, name, default)
        self._defaults[name] = default.detach().clone() if isinstance(default, Tensor) else []
        self._reductions[name] = dist_reduce_fx
        self._persistent[name] = is_buffer if persistent is None else persistent

    def persistent(self, mode: bool = False) -> None:
        self._persistent = dict.fromkeys(self._persistent, mode)

    @torch.jit.unused
    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """Add a batch, and return the value of that batch alone if `compute_on_step` is set."""
        with nullcontext() if active_release().metrics_accumulate_gradients else torch.no_grad():
            self.update(*args, **kwargs)
        self._forward_cache = None
        if not self.compute_on_step:
            return None
        gathered = {name: getattr(self, name) for name in self._defaults}
        self._to_sync = self.dist_sync_on_step
        try:
            self.reset()
            self.update(*args, **kwargs)
            self._forward_cache = self.compute()
        finally:
            for name, state in gathered.items():
                setattr(self, name, state)
            self._to_sync, self._computed = True, None
        return self._forward_cache

    def reset(self) -> None:
        """Reset the states. The last `compute()` stays the answer until the next `update`."""
        for name, default in self._defaults.items():
            device = getattr(getattr(self, name), "device", None)
            setattr(self, name, default.to(device, copy=True) if isinstance(default, Tensor) else [])

    def _check_same_shape(self, pred: Tensor, target: Tensor) -> None:
        require_same_shape(pred, target)

    def _wrap_methods(self) -> None:
        """On the instance, so that a subclass's `super().compute()` reaches the plain method."""
        plain_update, plain_compute = self.update, self.compute

        @wraps(plain_update)
        def update(*args: Any, **kwargs: Any) -> Any:
            self._computed = None
            return plain_update(*args, **kwargs)

        @wraps(plain_compute)
        def compute(*args: Any, **kwargs: Any) -> Any:
            if self._computed is None:
                if self._to_sync:
                    self._join_processes()
                self._computed = plain_compute(*args, **kwargs)
                self.reset()
            return self._computed

        vars(self).update(update=update, compute=compute)

    def _join_processes(self) -> None:
        if self.dist_sync_fn is None and not distributed_available():
            return
        gather = self.dist_sync_fn or gather_all_tensors
        for name, reduction in self._reductions.items():
            state = getattr(self, name)
            joined: Tensor | list[Tensor]
            if isinstance(state, Tensor):
                joined = torch.stack(gather(state, group=self.process_group))
            else:
                joined = [part for item in state for part in gather(item, group=self.process_group)]
            setattr(self, name, reduction(joined) if reduction else joined)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Any:
        for name in self._defaults.keys() - self._buffers.keys():
            setattr(self, name, apply_to_collection(getattr(self, name), Tensor, fn))
        return super()._apply(fn, recurse)

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
        super()._save_to_state_dict(destination, prefix, keep_vars)
        if prefix and active_release().owners_miss_metric_states:
            if any(self._persistent.values()):
                add_to_summary(
                    "quirk", f"A module's checkpoint lacks the persistent states of its {type(self).__name__}."
                )
            return
        for name, saved in self._persistent.items():
            if saved:
                destination[prefix + name] = apply_to_collection(getattr(self, name), Tensor, Tensor.detach)

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *args: Any, **kwargs: Any) -> None:
        """Releases differ in which states they saved, so a checkpoint may have any of them or none."""
        for name in self._defaults:
            if prefix + name in state_dict:
                saved, own = state_dict.pop(prefix + name), getattr(self, name)
                setattr(self, name, saved.to(own, copy=True) if isinstance(own, Tensor) else list(saved))
        super()._load_from_state_dict(state_dict, prefix, *args, **kwargs)

    def __getstate__(self) -> dict[str, Any]:
        """Without the wrappers, which belong to this instance, and without graphs, which cannot be copied."""
        state = {key: value for key, value in super().__getstate__().items() if key not in ("update", "compute")}
        state["_forward_cache"] = apply_to_collection(self._forward_cache, Tensor, Tensor.detach)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._wrap_methods()
