"""What stands in for a loop, a progress tracker or a connector."""

from __future__ import annotations

from operator import attrgetter
from typing import TYPE_CHECKING, Any

from compat.errors import MisconfigurationException, user_error
from compat.legacy.unserved import LOOP_IS_REPLACED
from compat.loop.descriptors import forwarded

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer


class View:
    """A stand-in for an internal object. It refuses to read undeclared names, or to set what the loop would ignore."""

    _trainer: Trainer
    _path: str  # how a script reaches it from the Trainer

    def __init__(self, trainer: Trainer, path: str) -> None:
        vars(self).update(_trainer=trainer, _path=path)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or "_path" not in vars(self) or hasattr(type(self), name):
            return object.__getattribute__(self, name)
        raise user_error(
            AttributeError(
                f"trainer.{self._path}.{name} is not supported. Only some attributes of the old loop's internals are "
                "provided, so check the spelling, or use a module's hooks or a callback instead."
            )
        )

    def __setattr__(self, name: str, value: Any) -> None:
        if getattr(getattr(type(self), name, None), "fset", None) is None:
            raise MisconfigurationException(f"trainer.{self._path}.{name} cannot be set. {LOOP_IS_REPLACED}")
        super().__setattr__(name, value)


class part:
    """An attribute of a view that is another view."""

    def __init__(self, kind: type[View]) -> None:
        self._kind = kind

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, view: View | None, owner: type | None = None) -> Any:
        return self if view is None else self._kind(view._trainer, f"{view._path}.{self._name}")


def of_trainer(path: str, *, writable: bool = False) -> Any:
    """`writable` is for what the loop reads again, and so follows."""
    return forwarded(f"_trainer.{path}") if writable else property(attrgetter(f"_trainer.{path}"))
