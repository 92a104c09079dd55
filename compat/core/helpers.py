"""Checks and choices that any training loop over old modules needs."""

from __future__ import annotations

import inspect
import math
from bisect import bisect_right
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import accumulate, compress
from types import MappingProxyType
from typing import Any, TypeVar

from torch import Tensor

from compat.core.closure_result import ClosureResult
from compat.core.values import detached
from compat.errors import MisconfigurationException, user_error

_Optimizer = TypeVar("_Optimizer")
STEP_ARGUMENTS = ("batch", "batch_idx", "optimizer_idx", "hiddens")
_KNOWN_BY_NAME = ("optimizer_idx", "hiddens")


def check_finite_loss(loss: Tensor | float | None) -> None:
    """Raise ValueError if `loss` holds a NaN or an infinity. This waits for the device."""
    if loss is not None and not (loss.isfinite().all() if isinstance(loss, Tensor) else math.isfinite(loss)):
        raise user_error(
            ValueError(
                f"The loss from training_step is not finite: {detached(loss)!r}. Check the data and the learning rate."
            )
        )


def extract_hiddens(output: Any, truncated_bptt_steps: int | None) -> Any:
    """The detached hidden state in a step's output, which must be there exactly when truncation is on."""
    if output is None:
        return None
    if isinstance(output, ClosureResult):
        output = {} if output.hiddens is None else {"hiddens": output.hiddens}
    returned = isinstance(output, Mapping) and "hiddens" in output
    if not truncated_bptt_steps:
        if returned:
            raise MisconfigurationException(
                "training_step returned `hiddens`, but truncated_bptt_steps is off. Set truncated_bptt_steps, or do "
                "not return `hiddens`."
            )
        return None
    if not returned:
        raise MisconfigurationException(
            f"truncated_bptt_steps is {truncated_bptt_steps}, but training_step returned no `hiddens`. "
            "Return {'loss': loss, 'hiddens': state}."
        )
    return hiddens_in(output)


def hiddens_in(output: Any) -> Any:
    """The detached hidden state in a step's output, or None."""
    return detached(output.get("hiddens")) if isinstance(output, Mapping) else None


def build_training_step_kwargs(
    module: Any, optimizers: Sequence[Any], batch: Any, batch_idx: int, opt_idx: int | None, hiddens: Any
) -> dict[str, Any]:
    """The arguments of `module.training_step` in order, under the names that its signature gives them.

    `hiddens` is passed if the module's `truncated_bptt_steps` is set. A step that names it also gets it
    if there is a state, or if the parameter has no default.
    """
    step, is_automatic = module.training_step, getattr(module, "automatic_optimization", True)
    parameters = inspect.signature(step).parameters
    if not is_automatic and "optimizer_idx" in parameters:
        raise user_error(
            ValueError("Under manual optimization training_step runs once a batch. Remove its `optimizer_idx`.")
        )
    truncates = bool(getattr(module, "truncated_bptt_steps", 0))
    if "hiddens" in parameters:
        truncates |= hiddens is not None or parameters["hiddens"].default is inspect.Parameter.empty
    count = len(optimizers) if is_automatic else 1
    values = dict(zip(STEP_ARGUMENTS, (batch, batch_idx, opt_idx if count > 1 else opt_idx or 0, hiddens), strict=True))
    free = iter(_unnamed(parameters, _KNOWN_BY_NAME))
    return {
        name if name in _KNOWN_BY_NAME and name in parameters else next(free, name): values[name]
        for name in step_arguments(step, count, truncates=truncates, is_automatic=is_automatic, by_name=True)
    }


def step_arguments(
    step: Callable[..., Any], optimizers: int, *, truncates: bool, is_automatic: bool, by_name: bool
) -> list[str]:
    """Which of `STEP_ARGUMENTS` a training step is given.

    `by_name` knows `optimizer_idx` and `hiddens` wherever they stand. The releases passed everything by position.
    """
    parameters = inspect.signature(step).parameters
    if not by_name:
        parameters = MappingProxyType({name: p for name, p in parameters.items() if p.kind <= p.VAR_POSITIONAL})
    named = parameters.keys() & _KNOWN_BY_NAME if by_name else set()
    places = math.inf if len(_unnamed(parameters, ())) < len(parameters) else len(_unnamed(parameters, named))
    has_room = "optimizer_idx" in named or places >= 3 + (truncates and "hiddens" not in named)
    if optimizers > 1 and is_automatic and not has_room:
        raise user_error(
            ValueError(
                f"There are {optimizers} optimizers, but training_step has no `optimizer_idx` parameter to tell them "
                "apart. Add it after batch_idx."
            )
        )
    required = [name for name, p in parameters.items() if p.default is p.empty]
    takes_index = (optimizers > 1 and has_room) or "optimizer_idx" in (required if by_name else required[2:3])
    given = list(compress(STEP_ARGUMENTS, (True, places > 1, takes_index, truncates)))
    return given if by_name else given[: int(min(places, len(given)))]


def _unnamed(parameters: Mapping[str, inspect.Parameter], named: Collection[str]) -> list[str]:
    """The parameters that are filled in order."""
    return [n for n, p in parameters.items() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD) and n not in named]


def active_optimizers(
    optimizers: Sequence[_Optimizer], frequencies: Sequence[int] | None, batch_idx: int
) -> list[tuple[int, _Optimizer]]:
    """The (index, optimizer) pairs whose turn it is: all of them, or with `frequencies` one, in a cycle."""
    if frequencies is None or len(frequencies) == 0:
        return list(enumerate(optimizers))
    ends = list(accumulate(frequencies))
    if len(frequencies) != len(optimizers) or min(frequencies) < 0 or not ends[-1]:
        raise user_error(
            ValueError(f"Each of the {len(optimizers)} optimizers needs a positive frequency; got {list(frequencies)}.")
        )
    index = bisect_right(ends, batch_idx % ends[-1])
    return [(index, optimizers[index])]
