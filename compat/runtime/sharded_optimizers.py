"""Sharing the optimizers' state out among the ranks, with torch's `ZeroRedundancyOptimizer`.

The script, its schedulers and its hooks keep the optimizer that it built. Only that one's update is handed over.
"""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from types import MethodType
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from compat.diagnostics import warn_user
from compat.loop.optimization.gradients import parameters_of
from compat.runtime.state_exchange import LostShareError, StateExchange

State = dict[int, Any]  # by a parameter's position in its optimizer

# These update each parameter from its own gradient and state alone, so sharding them changes no number.
_SEPARABLE = {
    "torch": "SGD Adam AdamW Adamax NAdam RAdam RMSprop Adagrad Adadelta Adafactor ASGD Rprop",
    "transformers": "AdamW Adafactor",
}
_DENSE_LAYOUTS = (torch.contiguous_format, torch.channels_last, torch.channels_last_3d)
_SECONDS_AFTER_FAILURE = 10


class ShardedOptimizers:
    """The sharded optimizers of one fit. Every rank builds this, adds the same optimizers, and calls `end`."""

    def __init__(self, device: torch.device) -> None:
        self._sharded: list[_Sharded] = []
        self._device = device
        self.exchange = StateExchange(device, lambda: [each.share() for each in self._sharded])
        self._discards_state = False
        self._loss: LostShareError | None = None

    def add(self, optimizers: Iterable[Any], module: nn.Module) -> None:
        for optimizer in optimizers:
            if isinstance(optimizer, Optimizer):
                vars(optimizer).setdefault("consolidate_state_dict", _already_whole)
            if any(each.optimizer is optimizer for each in self._sharded):
                continue
            if obstacle := _obstacle_in_class(optimizer) or _obstacle_in_parameters(optimizer, module, self._device):
                _warn_of_whole_state(optimizer, obstacle)
            else:
                fetch = partial(self._fetch, len(self._sharded))
                self._sharded.append(_Sharded(optimizer, module, self._device, self.exchange, fetch))

    def _fetch(self, index: int) -> State:
        if self._loss is not None:
            raise self._loss
        if self._discards_state:
            self.exchange.wait_until_fetched()
            return {}
        return _merged(self.exchange.fetch(), index)

    @contextmanager
    def discarding_state(self) -> Iterator[None]:
        """Skip fetching the other ranks' state, during a save on a rank that writes no file."""
        self._discards_state = True
        try:
            yield
        finally:
            self._discards_state = False

    def end(self, *, is_orderly: bool) -> None:
        """Make them ordinary optimizers again. Unless `is_orderly`, the other ranks may be anywhere, or gone."""
        self.exchange.stop()
        try:
            shares = self.exchange.fetch() if is_orderly else self.exchange.fetch(_SECONDS_AFTER_FAILURE)
        except LostShareError as error:
            self._loss = error
            if is_orderly:
                raise
            return
        for index, each in enumerate(self._sharded):
            each.make_whole(_merged(shares, index))
        if is_orderly:
            self.exchange.clear()


class _Sharded:
    """One optimizer. Its `state` holds this rank's share, and its `state_dict()` all of it."""

    def __init__(
        self,
        optimizer: Any,
        module: nn.Module,
        device: torch.device,
        exchange: StateExchange,
        fetch: Callable[[], State],
    ) -> None:
        self.optimizer, self._module, self._device = optimizer, module, device
        self._exchange, self._fetch = exchange, fetch
        self._partition()
        self._hooks = [
            optimizer.register_state_dict_post_hook(self._add_other_shares, prepend=True),
            optimizer.register_load_state_dict_pre_hook(self._keep_own_share),
        ]

        def step(optimizer: Any, closure: Callable[[], Any] | None = None) -> Any:
            optimizer._opt_called = True  # which schedulers look for
            with torch.enable_grad():
                loss = None if closure is None else closure()
            with _signals_postponed():
                self._update()
            return loss

        vars(step)["_wrapped_by_lr_sched"] = True
        self._own_step = vars(optimizer).get("step")
        optimizer.step = MethodType(Optimizer.profile_hook_step(step), optimizer)

    def _partition(self) -> None:
        from torch.distributed.optim import ZeroRedundancyOptimizer  # slow to import

        optimizer = self.optimizer
        self._layout, self._parameters = _layout_of(optimizer), parameters_of(optimizer)
        self._zero: Any = None
        self._foreign: set[Tensor] = set()
        if obstacle := _obstacle_in_parameters(optimizer, self._module, self._device):  # in a group that was added
            _warn_of_whole_state(optimizer, obstacle)
            return
        groups = [{"params": list(group["params"])} for group in optimizer.param_groups]
        share: Any = partial(_RankShare, optimizer, self._exchange.count_update)
        self._zero = ZeroRedundancyOptimizer(groups, share)
        self._foreign = set(self._parameters) - set(parameters_of(self._zero.optim))
        for parameter in self._foreign:
            optimizer.state.pop(parameter, None)

    def _update(self) -> None:
        others = self._fetch() if _layout_of(self.optimizer) != self._layout else None
        self._exchange.wait_for_all_ranks()
        if others is not None:  # The groups have changed, as they do in fine-tuning, so the shares may too.
            self._take(others)
            self._partition()
            for parameter, state in self.optimizer.state.items():
                state.update({name: _beside(parameter, name, value) for name, value in state.items()})
        if self._zero is None:
            _RankShare(self.optimizer, self._exchange.count_update, self.optimizer.param_groups).step()
        else:
            self._zero.step()

    def share(self) -> State:
        state = self.optimizer.state
        own = ((position, each) for position, each in enumerate(self._parameters) if each not in self._foreign)
        return {position: state[each] for position, each in own if state.get(each)}

    def _take(self, others: State) -> None:
        self.optimizer.state.update(self._by_parameter(others))

    def _by_parameter(self, others: State) -> dict[Tensor, Any]:
        return {self._parameters[at]: state for at, state in others.items() if self._parameters[at] in self._foreign}

    def _add_other_shares(self, optimizer: Any, saved: dict[str, Any]) -> None:
        others = self._by_parameter(self._fetch())
        added = {key: others[each] for key, each in _keyed_parameters(optimizer, saved) if each in others}
        saved["state"] = dict(sorted((saved["state"] | added).items()))

    def _keep_own_share(self, optimizer: Any, saved: dict[str, Any]) -> dict[str, Any]:
        foreign = {key for key, each in _keyed_parameters(optimizer, saved) if each in self._foreign}
        return saved | {"state": {key: state for key, state in saved["state"].items() if key not in foreign}}

    def make_whole(self, others: State) -> None:
        """The other ranks' shares stay on the CPU, since the GPU may have no room for them."""
        self._take(others)
        for hook in self._hooks:
            hook.remove()
        del self.optimizer.step
        if self._own_step is not None:
            self.optimizer.step = self._own_step


class _RankShare:
    """What `ZeroRedundancyOptimizer` steps: the script's optimizer as it now stands, on this rank's parameters."""

    def __init__(self, whole: Any, on_update: Callable[[], None], param_groups: list[dict[str, Any]]) -> None:
        self._whole, self._on_update, self.param_groups = whole, on_update, param_groups

    def step(self) -> None:
        pairs = zip(self._whole.param_groups, self.param_groups, strict=True)
        part = object.__new__(type(self._whole))
        vars(part).update(
            vars(self._whole),
            param_groups=[group | {"params": own["params"]} for group, own in pairs],
            _optimizer_step_pre_hooks={},
            _optimizer_step_post_hooks={},
        )
        type(part).step(part)
        self._on_update()


def _merged(shares: list[list[State]], index: int) -> State:
    return {position: state for share in shares for position, state in share[index].items()}


def _layout_of(optimizer: Any) -> list[list[int]]:
    return [list(map(id, group["params"])) for group in optimizer.param_groups]


def _keyed_parameters(optimizer: Any, saved: dict[str, Any]) -> Iterator[tuple[int, Tensor]]:
    keys = chain.from_iterable(group["params"] for group in saved["param_groups"])
    return zip(keys, parameters_of(optimizer), strict=False)


def _beside(parameter: Tensor, name: str, value: Any) -> Any:
    return value.to(parameter.device) if isinstance(value, Tensor) and name != "step" else value


def _already_whole(*_: Any, **__: Any) -> None:
    """FairScale's optimizer needed a call of `consolidate_state_dict` ahead of `state_dict`."""


def _obstacle_in_class(optimizer: Any) -> str | None:
    kind = type(optimizer)
    if kind.__name__ not in _SEPARABLE.get(kind.__module__.partition(".")[0], "").split():
        return "its update of one parameter may depend on the others"
    own_step = vars(optimizer).get("step")
    is_replaced = own_step is not None and not hasattr(own_step, "_wrapped_by_lr_sched")
    return "the script has replaced its `step`" if is_replaced else None


def _obstacle_in_parameters(optimizer: Any, module: nn.Module, device: torch.device) -> str | None:
    parameters = parameters_of(optimizer)
    if not parameters or not set(parameters) <= set(module.parameters()) or len(set(parameters)) < len(parameters):
        return "it holds tensors that are not parameters of the module, or holds one twice"
    if len({each.dtype for each in parameters}) > 1 or any(each.device.type != device.type for each in parameters):
        return "its parameters differ in their type or their device"
    if any(
        each.is_sparse or not any(each.is_contiguous(memory_format=f) for f in _DENSE_LAYOUTS) for each in parameters
    ):
        return "one of its parameters is sparse or not contiguous"
    return None


def _warn_of_whole_state(optimizer: Any, obstacle: str) -> None:
    warn_user(
        f"The optimizer {type(optimizer).__name__} is not sharded, because {obstacle}. It gives DDP's numbers, and "
        "each rank needs memory for all of its state."
    )


@contextmanager
def _signals_postponed() -> Iterator[None]:
    """A handler may save a checkpoint, as SLURM's requeueing does. Within an update, only some weights are new."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []
    handlers = {each: handler for each in signal.Signals if callable(handler := signal.getsignal(each))}
    for each in handlers:
        signal.signal(each, lambda number, _: received.append(number))
    try:
        yield
    finally:
        for each, handler in handlers.items():
            signal.signal(each, handler)
        for number in received:
            signal.raise_signal(number)
