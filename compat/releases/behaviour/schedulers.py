"""When learning rate schedulers step, and how the Trainer lists them."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, outside, since


@behaviours
class Schedulers:
    #: These options are dropped under manual optimization.
    manual_schedulers_lose: tuple[str, ...] = changes((), {"1.4.0": ("interval", "frequency"), "1.9.0": ("frequency",)})
    steps_manual_schedulers: bool = before("1.3.0")
    #: With frequencies, only the schedulers of the optimizer whose turn it is are stepped.
    schedulers_take_turns: bool = since("1.3.0")
    #: In an epoch without a closing validation it was nobody's turn, for schedulers given in a list of dicts.
    turns_need_validation: bool = between("1.3.0", "1.4.0")
    #: by `reduce_on_plateau`, for a scheduler of any class
    plateau_may_be_declared: bool = since("1.7.0")
    #: Epoch schedulers are told the number of the epoch that has ended.
    schedulers_get_epoch: bool = between("0.5.1", "0.7.0", case="era_scheduler_lag")
    #: ahead of each epoch, so each decay comes one early
    schedulers_step_first: bool = before("0.4.4", case="era_first_releases")
    #: with `name` and `strict`, though not given
    scheduler_entries_are_complete: bool = since("1.1.0", harmless=True)
    #: in `trainer.lr_schedulers`; later releases list dicts
    schedulers_listed_bare: bool = before("0.7.0")
    #: `trainer.lr_schedulers` is a deep copy.
    lists_copies_of_schedulers: bool = between("1.6.0", "1.8.0")
    #: 0.6 kept the first one apart from the others, and out of checkpoints.
    saves_plateau_scheduler: bool = outside("0.5.3.3", "0.7.0")
    step_schedulers_ignore_accumulation: bool = between("0.7.0", "0.7.4", case="optim_schedulers")
    plateau_monitor: str | None = changes("val_loss", {"0.10.0": None}, case="optim_plateau")
    max_steps_skips_epoch_schedulers: bool = since("0.8.0")
    #: Schedulers but those on a plateau step ahead of a batch's closing hooks.
    schedulers_step_in_batch: bool = since("1.4.0", case="v1_schedulers_and_stopping")
    #: its plateau schedulers, even if a stop or `max_steps` ended it early
    cut_epoch_steps_plateau: bool = between("1.4.0", "1.4.3")
    #: else a stage steps them
    schedulers_follow_epoch: bool = before("1.1.8")
    #: Where an epoch's closing validation steps the schedulers, which epochs without one still do.
    schedulers_without_closing_validation: Literal["no_validation", "validated_earlier", "always"] = changes(
        "no_validation", {"1.2.2": "validated_earlier", "1.3.2": "always"}, case="v1_hook_order"
    )
