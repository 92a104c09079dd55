"""The old loop's own methods, which a script gets a reason for missing."""

from __future__ import annotations

from typing import Any

from compat.errors import refusal
from compat.releases import names


class _Unserved:
    """One for each name, since before Python 3.12 a `__getattr__` slows every read of the loop's state."""

    def __init__(self, holder: type, name: str) -> None:
        self._holder, self._name = holder, name

    def __get__(self, trainer: Any, kind: type) -> Any:
        name, asked = self._name, kind if trainer is None else trainer
        later_bases = super(self._holder, asked)
        if hasattr(later_bases, name):  # a user's mixin
            return getattr(later_bases, name)
        release = getattr(trainer, "_release", None)
        if release is not None and names.has_name(release, names.TRAINER_METHODS, name):
            raise refusal(
                AttributeError(
                    f"Trainer.{name} was a part of the old loop, and is not served. Use a hook or a callback."
                )
            )
        raise AttributeError(f"{kind.__name__!r} object has no attribute {name!r}")


def explain_unserved_methods(trainer_class: type) -> None:
    for name in names.of_any_release(names.TRAINER_METHODS):
        if not hasattr(trainer_class, name):
            setattr(trainer_class, name, _Unserved(trainer_class, name))
