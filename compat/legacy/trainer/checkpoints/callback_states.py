"""The callbacks' part of a checkpoint, from 0.10 on. [checkpoint_contents, v1_checkpoint_contents]"""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from compat.checkpoints.upgrade.callbacks import without_moment
from compat.diagnostics import warn_user
from compat.errors import user_error
from compat.loop.hooks.dispatch import defines, drop_extra_args, positional_range
from compat.releases import Release

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer


def state_dicts(trainer: Trainer, release: Release) -> dict[Any, Any]:
    keeping = [each for each in trainer.callbacks if release.has_state_dict_hooks and defines(each, "state_dict")]
    return {_key(each, release): state for each in keeping if (state := each.state_dict())}


def returned_states(trainer: Trainer, checkpoint: dict[str, Any], release: Release) -> dict[Any, Any]:
    """Call each `on_save_checkpoint`."""
    states = {}
    for callback in trainer.callbacks:
        if not defines(callback, "on_save_checkpoint"):
            continue
        hook, arguments = callback.on_save_checkpoint, (trainer, trainer._module, checkpoint)
        count = 3 if release.callback_save_hook_gets_checkpoint or positional_range(hook)[0] > 2 else 2
        state = drop_extra_args(hook, count)(*arguments[:count])
        if state is not None and not release.callback_hooks_carry_state:
            name = type(callback).__name__
            raise user_error(
                ValueError(f"{name}.on_save_checkpoint returned a value. Return the state from state_dict.")
            )
        if state:
            states[_key(callback, release)] = state
    return states


def restore(trainer: Trainer, callbacks: list[Any], checkpoint: Mapping[str, Any], release: Release) -> None:
    states = checkpoint.get("callbacks")
    if states is None:
        return
    keys = [_key_in(states, callback) for callback in callbacks]
    for callback, key in zip(callbacks, keys, strict=True):
        if defines(callback, "on_load_checkpoint") and (not release.callback_hooks_carry_state or states.get(key)):
            hook = callback.on_load_checkpoint
            fewest, most = positional_range(hook)
            owners = (
                (trainer, trainer._module)
                if fewest > 1 or (release.callback_load_hook_takes_trainer and most > 2)
                else ()
            )
            hook(*owners, checkpoint if not release.callback_hooks_carry_state else copy.deepcopy(states[key]))
    for callback, key in zip(callbacks, keys, strict=True):
        if release.has_state_dict_hooks and states.get(key) and defines(callback, "load_state_dict"):
            callback.load_state_dict(copy.deepcopy(states[key]))

    claimed = [*keys, *(each.state_key for each in trainer._callback_setup.modern.callbacks)]
    unclaimed = [getattr(key, "__name__", key) for key in states if key not in claimed]
    if unclaimed and release.reports_unclaimed_states:
        warn_user(
            f"The checkpoint holds the saved state of {', '.join(unclaimed)}, but this Trainer has no such callback. "
            "To restore that state, add the callback to `callbacks`."
        )


def refuse_shared_keys(callbacks: list[Any]) -> None:
    keys = [each.state_key for each in callbacks if defines(each, "state_dict")]
    if shared := next((key for key in keys if keys.count(key) > 1), None):
        raise user_error(
            RuntimeError(f"Two callbacks would save their state as {shared}. Give each its own `state_key`.")
        )


def _key(callback: Any, release: Release) -> Any:
    return callback.state_key if release.callback_states_use_state_key else type(callback)


def _key_in(states: Mapping[Any, Any], callback: Any) -> Any:
    """The key under which any release has saved the state of `callback`, or None."""
    kind, text = type(callback), getattr(callback, "state_key", None)
    exact = (key for key in (text, kind, f"{kind.__module__}.{kind.__qualname__}") if key in states)
    shortened = (key for key in states if isinstance(key, str) and without_moment(key) == text)
    return next(exact, None) or next(shortened, None)
