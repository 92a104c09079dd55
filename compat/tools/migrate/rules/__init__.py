"""The rules, in the order in which they run. Each sees the project as the one before left it."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module

from compat.tools.migrate.job import Job

Step = Callable[[Job], None]


def _steps(names: str) -> tuple[Step, ...]:
    return tuple(import_module(f"{__name__}.{name}").rewrite for name in names.split())


# A TODO of these holds every rewrite.
GUARDING = _steps("dormant_hooks")

# After any of these, the code still runs on its old release.
PREPARING = _steps(
    """hook_aliases unreadable_hooks shared_hooks step_end results returned_dicts epoch_end data_loader hparams
    data_module_hparams"""
)

# These change the code for Lightning 2 alone, so all of them take effect, or none. Those that read the Trainer's
# old arguments come before `trainer_arguments`.
SWITCHING = _steps(
    """argparse_helpers data_module_flags spread_arguments epoch_order deferred no_counterpart repeated_setup
    misplaced_hooks counters step_limits removed_hooks optimizer_step hook_signatures callback_state hook_timing
    scheduler_calls plateau_monitor manual_calls gradients manual_optimization train_mode sanity_draws log_weights
    log_calls last_loss loading checkpoint_arguments callback_arguments loggers resuming fit_calls
    strategy_objects watching_arguments trainer_arguments attributes unset_max_steps library_names
    unkept imports"""
)
