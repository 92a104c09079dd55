"""When learning rate schedulers step, and how the Trainer lists them."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, outside, since


@behaviours
class Schedulers:
    """Learning rate schedulers."""

    # When they step

    #: Schedulers step:
    #: - True: before each epoch, so each decay comes one epoch early.
    #: - False: after each epoch instead of before it.
    schedulers_step_first: bool = before("0.4.4", case="era_first_releases", headline=True)
    #: A scheduler's `step` is given the number of the epoch that has ended, so each decay comes one epoch late.
    schedulers_get_epoch: bool = between("0.5.1", "0.7.0", case="era_scheduler_lag", headline=True)
    #: A scheduler with the interval "step" steps after each batch, even one that only accumulates gradients.
    step_schedulers_ignore_accumulation: bool = between("0.7.0", "0.7.4", case="optim_schedulers", headline=True)
    #: The epoch in which `max_steps` is reached does not step its schedulers.
    max_steps_skips_epoch_schedulers: bool = since("0.8.0", case="optim_scheduler_entries")
    #: Schedulers with the interval "epoch":
    #: - "no_validation": step, from 1.1.8, only in an epoch that ends with a validation, or in every epoch if the fit
    #:   has no validation.
    #: - "validated_earlier": step in any epoch that has validated, even partway through, or in every epoch if the fit
    #:   has no validation.
    #: - "always": step in every epoch, whether or not it validates.
    schedulers_without_closing_validation: Literal["no_validation", "validated_earlier", "always"] = changes(
        "no_validation", {"1.2.2": "validated_earlier", "1.3.2": "always"}, case="v1_scheduler_epochs", headline=True
    )
    #: If the optimizers have a `frequency`, only the schedulers of the optimizer whose turn it is are stepped.
    schedulers_take_turns: bool = since("1.3.0", case="v1_limits_and_schedulers")
    #: Schedulers that `configure_optimizers` returns in a list of dicts, one for each optimizer, step only in an epoch
    #: that ends with a validation.
    dict_schedulers_need_validation: bool = between("1.3.0", "1.4.0", case="v1_listed_schedulers")
    #: Under manual optimization,
    #: - True: the Trainer steps the schedulers.
    #: - False: the module has to step its schedulers itself.
    steps_manual_schedulers: bool = before("1.3.0", case="v1_manual_optimization", headline=True)

    # Schedulers that follow a metric

    #: If its scheduler dict names no `monitor`, ReduceLROnPlateau:
    #: - "val_loss": follows `val_loss`.
    #: - None: raises an error.
    plateau_monitor: str | None = changes("val_loss", {"0.10.0": None}, case="optim_plateau")
    #: A scheduler of any class is given its metric if its dict sets `reduce_on_plateau`.
    plateau_may_be_declared: bool = since("1.7.0", case="optim_scheduler_entries")
    #: An epoch that `should_stop` or `max_steps` ends early still steps ReduceLROnPlateau.
    stopped_epoch_steps_plateau: bool = between("1.4.0", "1.4.3", case="v1_scheduler_epochs", headline=True)
    #: A checkpoint holds the state of the first ReduceLROnPlateau, as it does any other scheduler's.
    saves_plateau_scheduler: bool = outside("0.5.3.3", "0.7.0", case="plateau_is_not_saved")

    # `trainer.lr_schedulers`

    #: `trainer.lr_schedulers` holds the schedulers themselves instead of a dict for each.
    schedulers_listed_bare: bool = before("0.7.0", case="callback_trainer_attributes")
    #: Each dict in `trainer.lr_schedulers` has both `name` and `strict`, even if they were not given.
    scheduler_entries_are_complete: bool = since("1.1.0", case="optim_scheduler_entries", harmless=True)
    #: `trainer.lr_schedulers` is a deep copy, so a change to it has no effect.
    lists_copies_of_schedulers: bool = between("1.6.0", "1.8.0", case="listed_schedulers_are_copies")
    #: Under manual optimization, these options of a scheduler's dict go back to their defaults.
    manual_schedulers_lose: tuple[str, ...] = changes(
        (), {"1.4.0": ("interval", "frequency"), "1.9.0": ("frequency",)}, case="rates_under_manual_optimization"
    )
