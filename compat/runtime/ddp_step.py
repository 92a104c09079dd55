"""Running a step where DistributedDataParallel expects `forward`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from torch import Tensor, nn

from compat.core.values import MAX_DEPTH


class _Redirection:
    """Stands in for `module.forward` for one call, so that the step itself can call the real one."""

    def __init__(self, module: nn.Module, step: Callable[[], Any], has_loss: bool) -> None:
        self._attributes, self._step, self._has_loss = vars(module), step, has_loss
        self._own_forward = self._attributes.get("forward")
        self._attributes["forward"] = self
        self.output: Any = None

    def undo(self) -> None:
        if self._attributes.get("forward") is self:
            del self._attributes["forward"]
            if self._own_forward is not None:
                self._attributes["forward"] = self._own_forward

    def __call__(self, *_: Any) -> list[Tensor]:
        """The wrapper is shown only tensors, from which it finds the unused parameters. It would garble a Result."""
        self.undo()
        self.output = output = self._step()
        if self._has_loss and isinstance(output, Mapping):
            output = output.get("minimize", output.get("loss"))
        return list(_tensors_in(output, 0))


def is_redirected(module: nn.Module) -> bool:
    return isinstance(vars(module).get("forward"), _Redirection)


def step_through(wrapper: Callable[..., Any], module: nn.Module, step: Callable[[], Any], *, has_loss: bool) -> Any:
    """What `step` returns. Without `has_loss`, a later hook may build the loss from any tensor in it."""
    redirection = _Redirection(module, step, has_loss)
    try:
        wrapper(None)
    finally:
        redirection.undo()
    return redirection.output


def _tensors_in(value: Any, depth: int) -> Iterator[Tensor]:
    if isinstance(value, Tensor) and value.requires_grad:
        yield value
    elif isinstance(value, (Mapping, list, tuple)) and depth < MAX_DEPTH:
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _tensors_in(part, depth + 1)
