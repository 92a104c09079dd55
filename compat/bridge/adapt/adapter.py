"""`compat.adapt`: an old module under the stock Trainer, on the same batch step as our own loop."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from lightning.pytorch import LightningModule

from compat.bridge.adapt.evaluation import EvaluationHooks
from compat.bridge.adapt.stock_state import require_automatic
from compat.bridge.adapt.training import TrainingHooks
from compat.errors import user_error
from compat.releases import Release, active_release, find_release, installed_release
from compat.releases.hook_likeness import MODULE_HOOK_HISTORY
from compat.releases.versions import PUBLISHED


class Adapted(TrainingHooks, EvaluationHooks):
    """What `adapt` returns."""


def adapt(module: Any, release: str | None = None, *, truncated_bptt_steps: int | None = None) -> LightningModule:
    """A module that `lightning.pytorch.Trainer` trains. It shares the parameters and `state_dict` keys of `module`.

    `release` says how to read its outputs and hooks; by default the installed one, or else any style.
    `truncated_bptt_steps` was the old Trainer's argument. An attribute of that name on `module` does as well.
    """
    if not hasattr(module, "_holds_default_hooks") or not isinstance(module, LightningModule):
        raise user_error(TypeError(f"compat.adapt takes an instance of the old LightningModule, not {module!r:.60}."))
    require_automatic(module.automatic_optimization)
    asked_for = find_release(release) if release is not None else installed_release()
    split_size = truncated_bptt_steps or getattr(module, "truncated_bptt_steps", None) or None
    adapted = Adapted(module, asked_for or _any_style(), split_size)
    adapted._keeps_numbers = asked_for is not None
    return adapted


def _any_style() -> Release:
    default = active_release()
    older = {
        name: each
        for release in map(find_release, (PUBLISHED[0], *MODULE_HOOK_HISTORY.versions))
        if not release.logs_by_hook  # the later hooks are the stock Trainer's to call
        for name, each in release.module_hooks.items()
    }
    hooks = {**older, **default.module_hooks}
    return replace(default, module_hooks=hooks, has_self_log=False, plateau_monitor="val_loss")
