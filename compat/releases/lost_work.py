"""Bugs of the training loop that lost work. They are not reproduced, and a run that meets one is warned."""

from __future__ import annotations

from compat.releases.behaviours import Release
from compat.releases.lookup import Span

# A Trainer's later fits had no `on_train_end`, and no closing checkpoint.
ONLY_FIRST_FIT_ENDS = Span(since="0.8.0", before="1.4.0")
# A stop that came ahead of `min_epochs` or `min_steps` cut each later epoch to one batch.
EARLY_STOP_CUTS_EPOCHS = Span(since="0.10.0", before="1.2.8")
# With accumulation, `max_steps` ended the epoch on the first batch of the last step, which so never came.
MAX_STEPS_CUTS_WINDOW = Span(since="0.10.0", before="1.0.4")
# What an epoch had logged before Ctrl-C stayed, and took the place of the next fit's values.
INTERRUPTED_LOGS_STAY = Span(since="1.1.0", before="1.4.0")
# Clipping was part of the module's `backward`, so an override lost it, and the fit crashed at its first row.
BACKWARD_OVERRIDE_LOSES_CLIPPING = Span(since="1.0.4", before="1.0.5")
# With several optimizers, a step that returned None left the others' parameters frozen for good.
SKIPPED_STEP_FREEZES = Span(since="1.1.6", before="1.2.0")
# Under `ddp_cpu` all ranks stepped one shared copy of the weights, each overwriting the others' work.
CPU_RANKS_SHARE_WEIGHTS = Span(since="0.7.4", before="1.0.0")
# The module's `on_pretrain_routine_start` was never called.
SKIPS_PRETRAIN_HOOK = Span(since="0.9.0", before="0.9.1")

_DROPPED_ARGUMENTS = (
    (Span(since="0.5.3.3", before="0.7.0"), ("max_nb_epochs", "min_nb_epochs", "nb_sanity_val_steps", "nb_gpu_nodes")),
    (Span(since="0.10.0", before="1.0.0"), ("overfit_pct",)),
)


def stays_in_test_mode(release: Release, *, is_given_module: bool) -> bool:
    """After such a test, `fit` on that Trainer tested again and trained nothing."""
    return release in Span(since="0.4.7" if is_given_module else "0.5.3", before="0.7.0")


def dropped_arguments(release: Release) -> tuple[str, ...]:
    """The Trainer's arguments that the release accepted and then dropped."""
    return next((names for span, names in _DROPPED_ARGUMENTS if release in span), ())
