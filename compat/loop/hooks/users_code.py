"""Which methods of a module or a callback the user wrote, and which names they mention."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from compat.diagnostics import Place, definition_of, is_library_file
from compat.loop.hooks.dispatch import defines


def users_methods(owner: Any) -> Iterator[tuple[str, Place]]:
    """The name and the place of each method that `owner` does not have from us."""
    classes = [cls for cls in reversed(type(owner).__mro__) if "_holds_borrowed_methods" not in vars(cls)]
    declared = {name: value for cls in classes for name, value in vars(cls).items()}
    for name in declared:
        function = getattr(owner, "__dict__", declared).get(name, declared[name])
        if type(function) is FunctionType and defines(owner, name):
            place = definition_of(function)
            if place is not None and not is_library_file(place[0]):
                yield name, place


def function_of(owner: Any, name: str) -> Any:
    return inspect.unwrap(inspect.getattr_static(owner, name))


def names_in(code: CodeType) -> set[str]:
    inner = (names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)
