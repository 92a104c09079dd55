"""Lightning 2 still has some callbacks of 1.x. Their methods serve here too, but not their class."""

from __future__ import annotations

from typing import Any

from compat.legacy.callbacks.state import Stateful
from compat.releases import active_release


def methods_of(modern: type, base: type = Stateful) -> Any:
    """An old-style base class with what `modern` itself defines. A subclass of that would count as Lightning 2's."""
    own = {name: value for name, value in vars(modern).items() if name == "__init__" or not name.startswith("__")}
    return type(modern.__name__, (base,), own | {"__module__": __name__, "_holds_borrowed_methods": True})


class PreparesModule:
    """For a callback that changes or copies the module ahead of its optimizers."""

    def _prepare(self, trainer: Any, pl_module: Any) -> None:
        raise NotImplementedError

    def on_before_accelerator_backend_setup(self, trainer: Any, pl_module: Any) -> None:
        if active_release().prepares_module_at == "on_before_accelerator_backend_setup":
            self._prepare(trainer, pl_module)

    def setup(self, trainer: Any, pl_module: Any, stage: str | None = None) -> None:
        if active_release().prepares_module_at == "setup":
            self._prepare(trainer, pl_module)
