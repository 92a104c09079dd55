"""When `EarlyStopping` checks its metric, and when it ends the fit."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import behaviours, between, changes, since

# The patience of the callback that `early_stop_callback=True` stands for.
DEFAULT_STOP_PATIENCE = 3


@behaviours
class EarlyStopping:
    #: `early_stop_callback=True` watches this metric.
    default_early_stop_monitor: str = changes(
        "val_loss", {"0.9.1": "early_stop_on"}, case="callback_early_stopping_unasked"
    )
    #: With `mode="auto"`, `EarlyStopping` of 0.x maximises every name that holds `acc`, or only the name `acc` itself.
    early_stop_maximises: Literal["names_with_acc", "acc"] = changes(
        "names_with_acc", {"0.7.6": "acc"}, case="callback_early_stopping"
    )
    #: `EarlyStopping` stops unasked at a score that is not finite, and a verbose one logs the reason for its verdict.
    early_stop_checks_finite: bool = since("1.3.0", case="v1_early_stopping")
    #: Early stopping's first verdict comes this many epochs after `min_epochs` have been trained.
    early_stop_delay: int = changes(2, {"0.5.3.3": 0}, case="callback_early_stopping_unasked")
    #: A check that goes well cancels a stop that something else has asked for.
    early_stop_cancels_other_stops: bool = between("1.2.0", "1.2.2", case="stop_beside_a_content_stopper")

    #: `EarlyStopping` of 0.x checks its metric in this hook.
    early_stop_hook: Literal["on_epoch_end", "on_validation_end"] = changes(
        "on_epoch_end", {"0.8.0": "on_validation_end"}, case="callback_early_stopping"
    )
    #: Early stopping is asked only after an epoch that validated.
    early_stop_needs_validation: bool = between("0.7.0", "0.7.2", case="callback_monitored_values")
    #: Early stopping looks for its metric among the sanity check's results, so a missing one fails before training.
    early_stop_checks_sanity: bool = between("0.7.0", "0.9.0", case="callback_monitored_values")
    #: As a training epoch ends, `EarlyStopping` of 0.x checks nothing, only `early_stop_on`, or any metric.
    early_stop_on_training: Literal["never", "early_stop_on", "any_monitor"] = changes(
        "never", {"0.9.0": "early_stop_on", "0.10.0": "any_monitor"}, case="callback_early_stopping"
    )
    #: Until a validation has had its metric, `EarlyStopping` of 1.x also checks as each training epoch ends: never,
    #: only if the metric is logged, or always.
    early_stop_falls_back_on_training: Literal["never", "if_logged", "always"] = changes(
        "if_logged", {"1.1.3": "always", "1.1.8": "never"}, case="v1_early_stopping"
    )
    #: In this hook `EarlyStopping` chooses between checking after validation and at the epoch's end.
    early_stop_timing_is_chosen: Literal["never", "on_init_end", "setup"] = changes(
        "never", {"1.4.0": "on_init_end", "1.6.0": "setup"}, case="v1_schedulers_and_stopping"
    )
    #: `EarlyStopping` chooses the epoch's end however often validation runs.
    early_stop_defaults_to_epoch_end: bool = between("1.4.0", "1.4.6", case="v1_early_stopping_timing")
