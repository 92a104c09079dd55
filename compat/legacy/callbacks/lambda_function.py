"""`LambdaCallback`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from compat.errors import user_error
from compat.legacy.callbacks.base import Callback
from compat.releases import active_release


class LambdaCallback(Callback):
    """A callback whose hooks are the functions given under their names."""

    def __init__(self, **hooks: Callable[..., Any] | None) -> None:
        release = active_release()
        if unknown := sorted(hooks.keys() - {*release.callback_hooks, "on_save_checkpoint", "on_load_checkpoint"}):
            raise user_error(
                TypeError(f"LambdaCallback got {', '.join(unknown)}, but Lightning {release.version} has no such hook.")
            )
        vars(self).update({name: hook for name, hook in hooks.items() if hook is not None})
