"""Inert stand-ins for every class and function that a file names.

Unpickling with them only takes notes: which name was called, with what. `rebuilding` then makes
the objects that it knows from those notes, and refuses the rest.
"""

from __future__ import annotations

from collections import OrderedDict
from typing import Any, ClassVar

_CALL_ATTRIBUTE = "_compat_call"


class Call:
    """The note that a name was called with `args`, and that the result was given `state`.

    Each name has a subclass, and the subclass itself stands for the name.
    """

    name: ClassVar[str]
    is_mapping: ClassVar[bool]
    args: tuple[Any, ...]
    state: Any = None
    items: dict[Any, Any]

    def __new__(cls, *args: Any) -> Any:
        call = super().__new__(cls)
        call.args, call.items = args, {}
        if not cls.is_mapping:
            return call
        # torch's safe reader fills no subclass of dict but its own two.
        call.items = OrderedDict()
        vars(call.items)[_CALL_ATTRIBUTE] = call
        return call.items

    def __setstate__(self, state: Any) -> None:
        self.state = state


def stand_in(name: str, *, is_mapping: bool) -> type[Call]:
    return type("StandIn", (Call,), {"name": name, "is_mapping": is_mapping})


def as_call(value: Any) -> Call | None:
    call = vars(value).get(_CALL_ATTRIBUTE) if type(value) is OrderedDict else value
    return call if isinstance(call, Call) else None


def as_name(value: Any) -> str | None:
    """The dotted name that `value` stands for, if it is only a name."""
    if isinstance(value, type) and issubclass(value, Call):
        return value.name
    # Protocol 2 spells `Trainer._arg_default` as `getattr(Trainer, "_arg_default")`.
    if isinstance(value, Call) and value.name == "builtins.getattr" and len(value.args) == 2:
        owner, attribute = as_name(value.args[0]), value.args[1]
        if owner is not None and isinstance(attribute, str):
            return f"{owner}.{attribute}"
    return None
