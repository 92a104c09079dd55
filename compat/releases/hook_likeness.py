"""Which methods look like hooks. A run reports those that nothing called, and `check` those that nothing would."""

from __future__ import annotations

import re
from collections.abc import Collection

from compat.releases.behaviour.hooks import Hooks
from compat.releases.timeline import timelines

# No release lists these among a module's hooks, since they are called outside the loop.
CALLED_BY_NAME = frozenset({"on_save_checkpoint", "on_load_checkpoint", "on_hpc_save", "on_hpc_load", "on_gpu"})
# No release up to 1.1 had a hook of one of these names, so no script holds one by mistake before its time.
NEW_ONLY_HOOKS = (
    *("on_before_backward", "on_before_optimizer_step", "on_before_batch_transfer", "on_after_batch_transfer"),
    *("on_exception", "configure_gradient_clipping", "configure_model", "configure_callbacks", "lr_scheduler_step"),
)

MODULE_HOOK_HISTORY, CALLBACK_HOOK_HISTORY = (timelines(Hooks)[name] for name in ("module_hooks", "callback_hooks"))
# The hooks that any release called.
MODULE_HOOKS: frozenset[str] = frozenset().union(*MODULE_HOOK_HISTORY.values)
CALLBACK_HOOKS: frozenset[str] = frozenset().union(*CALLBACK_HOOK_HISTORY.values)

_LIKE_A_HOOK = re.compile(r"on_.+|(train|val|test)\w*_(epoch|step|batch)_(start|end)")


def looks_like_hook(name: str, parameters: Collection[str]) -> bool:
    if name == "predict":  # a hook in 1.2 alone, and far more often a helper for the project's other scripts
        return "batch_idx" in parameters
    return name in MODULE_HOOKS or name in CALLBACK_HOOKS or _LIKE_A_HOOK.fullmatch(name) is not None
