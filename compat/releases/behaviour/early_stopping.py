"""When `EarlyStopping` checks its metric, and when it ends the fit."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import behaviours, between, changes, since

# The patience of the callback that `early_stop_callback=True` stands for.
DEFAULT_STOP_PATIENCE = 3


@behaviours
class EarlyStopping:
    """Early stopping."""

    #: `early_stop_callback=True` watches this metric.
    default_early_stop_monitor: str = changes(
        "val_loss", {"0.9.1": "early_stop_on"}, case="callback_early_stopping_unasked"
    )
    #: Up to 1.0, `EarlyStopping(mode="auto")` maximises:
    #: - "names_with_acc": any metric with `acc` in its name.
    #: - "acc": only a metric named exactly `acc`, so `val_acc` is minimised.
    early_stop_maximises: Literal["names_with_acc", "acc"] = changes(
        "names_with_acc", {"0.7.6": "acc"}, case="callback_early_stopping", headline=True
    )
    #: `EarlyStopping` stops by default at a score that is not finite, and with `verbose=True` it logs the reason for
    #: each decision.
    early_stop_checks_finite: bool = since("1.3.0", case="v1_early_stopping")
    #: `EarlyStopping` can first stop the fit:
    #: - 2: two epochs after `min_epochs` have been trained.
    #: - 0: as soon as `min_epochs` have been trained.
    early_stop_delay: int = changes(2, {"0.5.3.3": 0}, case="callback_early_stopping_unasked")
    #: When `EarlyStopping` finds no reason to stop, it resets a `trainer.should_stop` that other code has set.
    early_stop_cancels_other_stops: bool = between("1.2.0", "1.2.2", case="stop_beside_a_content_stopper")

    #: Up to 1.0, `EarlyStopping` checks its metric in this hook.
    early_stop_hook: Literal["on_epoch_end", "on_validation_end"] = changes(
        "on_epoch_end", {"0.8.0": "on_validation_end"}, case="callback_early_stopping"
    )
    #: `EarlyStopping` checks its metric only after an epoch that validated.
    early_stop_needs_validation: bool = between("0.7.0", "0.7.2", case="callback_monitored_values")
    #: `EarlyStopping` looks for its metric in the sanity check's results, so a missing metric raises an error before
    #: training.
    early_stop_checks_sanity: bool = between("0.7.0", "0.9.0", case="callback_monitored_values")
    #: Up to 1.0, at the end of a training epoch, `EarlyStopping`:
    #: - "never": makes no extra check.
    #: - "early_stop_on": also checks, but only the metric `early_stop_on`.
    #: - "any_monitor": also checks, whichever metric it monitors.
    early_stop_on_training: Literal["never", "early_stop_on", "any_monitor"] = changes(
        "never", {"0.9.0": "early_stop_on", "0.10.0": "any_monitor"}, case="callback_early_stopping"
    )
    #: From 1.1, as long as no validation has produced its metric, `EarlyStopping`:
    #: - "never": does not fall back on a check at the end of each training epoch.
    #: - "if_logged": also checks at the end of each training epoch if the metric has been logged.
    #: - "always": also checks at the end of each training epoch, even if the metric has not been logged.
    early_stop_falls_back_on_training: Literal["never", "if_logged", "always"] = changes(
        "if_logged", {"1.1.3": "always", "1.1.8": "never"}, case="v1_early_stopping"
    )
    #: `EarlyStopping`:
    #: - "never": does not choose by itself between checking after validation and at the end of the training epoch.
    #: - "on_init_end": decides as the Trainer is built whether to check after validation or at the end of the training
    #:   epoch.
    #: - "setup": decides in `setup` whether to check after validation or at the end of the training epoch.
    early_stop_timing_is_chosen: Literal["never", "on_init_end", "setup"] = changes(
        "never", {"1.4.0": "on_init_end", "1.6.0": "setup"}, case="v1_schedulers_and_stopping"
    )
    #: By default `EarlyStopping` checks at the end of the training epoch, however often validation runs.
    early_stop_defaults_to_epoch_end: bool = between("1.4.0", "1.4.6", case="v1_early_stopping_timing")
