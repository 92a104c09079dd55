"""Our own callbacks keep their state in `state_dict`, whichever hooks the release saved it by."""

from __future__ import annotations

from typing import Any

from compat.legacy.callbacks.base import Callback
from compat.releases import active_release


class Stateful(Callback):
    """Before 1.6 subclasses extend these two hooks, and expect the state from `super()`."""

    def on_save_checkpoint(self, *_: Any, **__: Any) -> dict[str, Any] | None:
        return None if active_release().has_state_dicts else self.state_dict()

    def on_load_checkpoint(self, *positional: Any, **named: Any) -> None:
        if not active_release().has_state_dicts:
            state = named.get("callback_state", named.get("checkpointed_state"))
            self.load_state_dict(positional[-1] if state is None else state)
