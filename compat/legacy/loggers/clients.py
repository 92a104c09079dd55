"""The errors of a service's client that is missing, or that cannot log in."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from compat.errors import user_error
from compat.launch.client_errors import WAY_OUT, hint_for


def require_client(logger: str, module: str, package: str) -> None:
    spec = find_spec(module)
    if spec is None or spec.origin is None:  # a folder of logs named `wandb` passes for a package
        raise user_error(ModuleNotFoundError(f"{logger} needs its service's client: pip install {package}. {WAY_OUT}"))


@contextmanager
def naming_local_loggers() -> Iterator[None]:
    """Add the way out to a client's error about its login or its server. The class stays, since scripts catch it."""
    try:
        yield
    except Exception as error:
        if sys.version_info >= (3, 11) and (hint := hint_for(error)):
            error.add_note(hint)
        raise
