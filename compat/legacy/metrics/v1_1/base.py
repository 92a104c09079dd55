"""The base that users subclass from 1.2 on, and the one from which each built-in metric and its function are made."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from types import SimpleNamespace
from typing import Any, ClassVar

import torch
import torchmetrics
from torch import Tensor

from compat.errors import user_error
from compat.legacy.signatures import named_arguments
from compat.releases import active_release
from compat.releases.libraries.torchmetrics import TorchmetricsBehaviour, torchmetrics_behaviour

_RUNNING = ("compute_on_step", "dist_sync_on_step", "process_group", "dist_sync_fn")
_RENAMED = {"is_multiclass": "multiclass", "pred": "preds"}


class Metric(torchmetrics.Metric):
    """torchmetrics' base, with the old arguments."""

    is_bundled: ClassVar[bool] = True  # served as `pytorch_lightning.metrics`, not as torchmetrics

    def __init__(
        self,
        compute_on_step: bool | None = True,
        dist_sync_on_step: bool = False,
        process_group: Any = None,
        dist_sync_fn: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            dist_sync_on_step=dist_sync_on_step, process_group=process_group, dist_sync_fn=dist_sync_fn, **kwargs
        )
        self.compute_on_step = compute_on_step

    @classmethod
    def behaviour(cls) -> TorchmetricsBehaviour:
        return torchmetrics_behaviour(bundled=cls.is_bundled)

    @torch.jit.unused
    def forward(self, *args: Any, **kwargs: Any) -> Any:
        if self.compute_on_step is False and self.behaviour().heeds_compute_on_step:
            return self.update(*args, **kwargs)
        return super().forward(*args, **kwargs)

    def _wrap_compute(self, compute: Callable[..., Any]) -> Callable[..., Any]:
        plain = super()._wrap_compute(compute)

        @wraps(plain)
        def resetting(*args: Any, **kwargs: Any) -> Any:
            if self._computed is not None:
                return self._computed
            value = plain(*args, **kwargs)
            self.reset()
            self._computed = value
            return value

        return resetting if self.is_bundled and active_release().metric_compute_resets else plain


class BuiltinMetric(Metric):
    """`batch_states` takes from a batch what is added up or kept, and `from_states` makes the score of that.

    Both are given an object with the options as attributes: the metric, or a plain one for its function.
    """

    full_state_update = True
    is_differentiable = False

    defaults: ClassVar[Mapping[str, Any]] = {}  # in positional order
    state_names: ClassVar[tuple[str, ...]]
    order: ClassVar[str | None] = None  # of the positional parameters, where it is not that of `defaults`
    computes_on_step: ClassVar[bool] = True  # by default
    keeps_batches = False  # the states are lists of the batches' parts, not sums

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        order = [*(self.defaults if self.order is None else self.order.split()), *_RUNNING]
        given = _by_name(type(self).__name__, order, args, kwargs)
        options = {name: given.pop(name, default) for name, default in self.defaults.items()}
        super().__init__(**{"compute_on_step": self.computes_on_step, **given})
        vars(self).update(options)
        self.resolve_options(self)
        for name in self.state_names:
            if self.keeps_batches:
                self.add_state(name, [], "cat")
            else:
                self.add_state(name, torch.tensor(0), "sum")

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A stored metric may lack an option that has been added since."""
        super().__setstate__({**self.defaults, **state})
        if self.defaults.keys() - state.keys():
            self.resolve_options(self)

    def update(self, preds: Tensor, target: Tensor) -> None:
        for name, part in zip(self.state_names, self.batch_states(self, preds, target), strict=True):
            state = getattr(self, name)
            if isinstance(state, list):
                state.append(part)
            else:
                setattr(self, name, state + part)

    def compute(self) -> Any:
        states = [getattr(self, name) for name in self.state_names]
        if any(isinstance(state, list) and not state for state in states):
            raise user_error(
                ValueError(
                    f"{type(self).__name__} has seen no batch, so there is nothing to compute. Call the metric or its "
                    "`update` first."
                )
            )
        return self.from_states(self, *(torch.cat(state) if isinstance(state, list) else state for state in states))

    @classmethod
    def resolve_options(cls, options: Any) -> None:
        """Check the options, and add those that follow from them."""

    @classmethod
    def batch_states(cls, options: Any, preds: Tensor, target: Tensor) -> Sequence[Tensor]:
        return preds, target

    @classmethod
    def from_states(cls, options: Any, *states: Any) -> Any:
        """By default the states are a sum and a count."""
        return states[0] / states[1]


def function_of(score: type[BuiltinMetric], name: str, order: str, **defaults: Any) -> Callable[..., Any]:
    """The score of one batch. `order` names the positional parameters after the batch."""
    positional, known = ["preds", "target", *order.split()], {**score.defaults, **defaults}

    def function(*args: Any, **kwargs: Any) -> Any:
        given = _by_name(name, positional, args, kwargs)
        if unknown := given.keys() - known.keys() ^ {"preds", "target"}:
            raise user_error(
                TypeError(
                    f"The argument `{min(unknown)}` of {name} is missing or unknown. {name} takes "
                    f"{', '.join(positional)}."
                )
            )
        options = SimpleNamespace(**known | given)
        score.resolve_options(options)
        return score.from_states(options, *score.batch_states(options, given["preds"], given["target"]))

    function.__name__ = function.__qualname__ = name
    return function


def _by_name(owner: str, order: Sequence[str], args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    return named_arguments(owner, order, args, {_RENAMED.get(name, name): value for name, value in kwargs.items()})
