"""Errors that report a mistake in the user's program, and need no traceback to be understood."""

from __future__ import annotations

from typing import TypeVar

_Error = TypeVar("_Error", bound=BaseException)


class MisconfigurationException(Exception):
    """The module, its data and the Trainer's arguments do not fit together."""


class UsageError(Exception):
    """A command was given something that it cannot work with. The command ends with status 2."""


def user_error(error: _Error) -> _Error:
    """Mark `error` as a user's mistake. Old scripts catch exact classes, so the mark is not a subclass."""
    vars(error)["compat_refusal"] = True
    return error


def is_user_error(error: BaseException) -> bool:
    return isinstance(error, MisconfigurationException) or "compat_refusal" in vars(error)


def attach_location(error: BaseException, place: tuple[str, int] | None) -> None:
    """Add the place of the user's function to an error about its result, since the traceback no longer shows it."""
    if place is not None and is_user_error(error) and "place" not in vars(error):
        vars(error)["place"] = place
        error.args = (f"{error} ({place[0]}, line {place[1]})",)
