"""What the stand-ins do with calls that have no code of their own: keep them, let them pass, or refuse them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from compat.errors import user_error
from compat.legacy.loggers.local.folder import RunFolder


def nothing(*args: Any, **kwargs: Any) -> None:
    """Ignore a call that only manages the connection, such as a login or a flush."""


def refuse(what: str) -> NoReturn:
    raise user_error(
        RuntimeError(
            f"{what} needs an answer from the service, and --local-loggers never connects to one. Give the script a "
            "local file or value instead, or log in to the service and run without --local-loggers."
        )
    )


def refusing(what: str) -> Callable[..., NoReturn]:
    return lambda *args, **kwargs: refuse(what)


class ServiceReader:
    """A client for queries. Scripts build one that they may never use, so only its calls are refused."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return refusing(f"{type(self).__name__}.{name}")


class Recording:
    """A run. It takes no more names than its client's did, since scripts tell loggers apart with `hasattr`."""

    _folder: RunFolder
    _KEPT: tuple[str, ...] = ()  # the beginnings of the methods that are recorded as they were called
    _IDLE: tuple[str, ...] = ()

    def __getattr__(self, name: str) -> Any:
        if name in self._IDLE:
            return nothing
        if name.startswith(self._KEPT) and not name.endswith("_dir"):
            return partial(self._folder.keep_call, name)
        raise AttributeError(f"The {type(self).__name__} that --local-loggers provides has no attribute {name!r}.")
