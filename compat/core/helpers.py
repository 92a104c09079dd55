"""Checks and choices that any training loop over old modules needs."""

from __future__ import annotations

import inspect
import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, TypeVar

from torch import Tensor

from compat.core.closure_result import ClosureResult
from compat.core.values import detached
from compat.errors import MisconfigurationException, user_error

_Optimizer = TypeVar("_Optimizer")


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
                "training_step returned `hiddens`, but truncated_bptt_steps is off. Set it, or drop the key."
            )
        return None
    if not returned:
        raise MisconfigurationException(
            f"truncated_bptt_steps is {truncated_bptt_steps}, but training_step returned no `hiddens`. "
            "Return {'loss': loss, 'hiddens': state}."
        )
    return detached(output["hiddens"])


def build_training_step_kwargs(
    module: Any, optimizers: Sequence[Any], batch: Any, batch_idx: int, opt_idx: int | None, hiddens: Any
) -> dict[str, Any]:
    """The arguments of `module.training_step` in order, under the names that its signature gives them.

    `hiddens` is passed if the module's `truncated_bptt_steps` is set. A step that names it also gets it
    if there is a state, or if the parameter has no default.
    """
    parameters = inspect.signature(module.training_step).parameters
    required = {name for name, p in parameters.items() if p.default is p.empty}
    is_open = any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in parameters.values())
    # These two are known by name, wherever they stand. The other parameters are filled in order.
    named = parameters.keys() & {"optimizer_idx", "hiddens"}
    variadic = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    free = [name for name, p in parameters.items() if p.kind not in variadic and name not in named]
    truncates = bool(getattr(module, "truncated_bptt_steps", 0))

    arguments = {"batch": batch}
    if is_open or len(free) > 1:
        arguments["batch_idx"] = batch_idx
    if not getattr(module, "automatic_optimization", True):
        if "optimizer_idx" in named:
            raise user_error(
                ValueError("Under manual optimization training_step runs once a batch. Remove its `optimizer_idx`.")
            )
    elif len(optimizers) > 1:
        if not is_open and "optimizer_idx" not in named and len(free) < 3 + (truncates and "hiddens" not in named):
            raise missing_optimizer_idx(len(optimizers))
        arguments["optimizer_idx"] = opt_idx
    elif "optimizer_idx" in required:
        arguments["optimizer_idx"] = opt_idx or 0
    if truncates or "hiddens" in required or ("hiddens" in named and hiddens is not None):
        arguments["hiddens"] = hiddens

    names = iter(free)
    return {name if name in named else next(names, name): value for name, value in arguments.items()}


def missing_optimizer_idx(optimizers: int) -> ValueError:
    return user_error(
        ValueError(
            f"There are {optimizers} optimizers, but training_step has no `optimizer_idx` parameter to tell them "
            "apart. Add it after batch_idx."
        )
    )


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
