"""Base classes that several of our callbacks share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from compat.legacy.callbacks.base import Callback
from compat.releases import active_release

if TYPE_CHECKING:
    from compat.legacy.module import LightningModule
    from compat.legacy.trainer import Trainer


class Stateful(Callback):
    """Keeps its state in `state_dict`. Before 1.6, subclasses extend these hooks and expect it from `super()`."""

    def on_save_checkpoint(self, *_: Any, **__: Any) -> dict[str, Any] | None:
        return None if active_release().has_state_dict_hooks else self.state_dict()

    def on_load_checkpoint(self, *positional: Any, **named: Any) -> None:
        if not active_release().has_state_dict_hooks:
            state = named.get("callback_state", named.get("checkpointed_state"))
            self.load_state_dict(positional[-1] if state is None else state)


def methods_of(modern: type, base: type = Stateful) -> Any:
    """An old-style base class with the methods of Lightning 2's callback. A subclass of that would count as new."""
    own = {name: value for name, value in vars(modern).items() if name == "__init__" or not name.startswith("__")}
    return type(modern.__name__, (base,), own | {"__module__": __name__, "_holds_borrowed_methods": True})


class PreparesModule:
    """A mixin for a callback that changes or copies the module before its optimizers are made."""

    def _prepare(self, trainer: Trainer, pl_module: LightningModule) -> None:
        raise NotImplementedError

    def on_before_accelerator_backend_setup(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if active_release().callbacks_prepare_module_in == "on_before_accelerator_backend_setup":
            self._prepare(trainer, pl_module)

    def setup(self, trainer: Trainer, pl_module: LightningModule, stage: str | None = None) -> None:
        if active_release().callbacks_prepare_module_in == "setup":
            self._prepare(trainer, pl_module)
