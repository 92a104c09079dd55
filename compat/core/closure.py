"""The callable that `optimizer.step` takes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import wraps
from typing import Any, Protocol

from torch import Tensor

from compat.core.closure_result import ClosureResult
from compat.diagnostics import definition_of, is_library_file, warn_user


class Profiler(Protocol):
    def profile(self, action_name: str, /) -> AbstractContextManager[Any]: ...


class AbstractClosure(ABC):
    """An optimizer wants only the loss from its closure, so the rest of the result waits in `get_result`."""

    def __init__(self) -> None:
        self._result: ClosureResult | None = None

    @abstractmethod
    def closure(self, *args: Any, **kwargs: Any) -> ClosureResult | None:
        """Do one step's work."""

    def get_result(self) -> ClosureResult | None:
        """Hand over the last result, once: a second call gives None, so that its graph can be freed."""
        result, self._result = self._result, None
        return result

    def __call__(self, *args: Any, **kwargs: Any) -> Tensor | None:
        self._result = result = self.closure(*args, **kwargs)
        return None if result is None else result.loss


class Closure(AbstractClosure):
    """Runs `step_fn`, then `zero_grad_fn`, then `backward_fn(closure_loss)`, and returns the detached loss.

    `step_fn` returns a ClosureResult, or anything that `ClosureResult.from_training_step_output` takes.
    """

    def __init__(
        self,
        step_fn: Callable[..., Any],
        backward_fn: Callable[[Tensor], Any] | None = None,
        zero_grad_fn: Callable[[], Any] | None = None,
        profiler: Profiler | None = None,
    ) -> None:
        super().__init__()
        place = definition_of(step_fn)
        self._origin = None if place is None or is_library_file(place[0]) else place
        self._step_fn = profiled(step_fn, "training_step", profiler)
        self._zero_grad_fn = zero_grad_fn and profiled(zero_grad_fn, "zero_grad", profiler)
        self._backward_fn = backward_fn and profiled(backward_fn, "backward", profiler)

    def closure(self, *args: Any, **kwargs: Any) -> ClosureResult:
        result = self._step_fn(*args, **kwargs)
        if not isinstance(result, ClosureResult):
            result = ClosureResult.from_training_step_output(result, origin=self._origin)
        if self._zero_grad_fn is not None:
            self._zero_grad_fn()
        if result.closure_loss is None:
            warn_user("training_step returned None, so this batch has no backward pass.", place=self._origin)
        elif self._backward_fn is not None:
            self._backward_fn(result.closure_loss)
        return result


def profiled(function: Callable[..., Any], name: str, profiler: Profiler | None) -> Callable[..., Any]:
    """`function`, timed as `name`. Without a profiler it is `function` itself, and costs nothing."""
    if profiler is None:
        return function

    @wraps(function)
    def timed(*args: Any, **kwargs: Any) -> Any:
        with profiler.profile(name):
            return function(*args, **kwargs)

    return timed
