"""Finding a learning rate, by a sweep, or a batch size, by scaling."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, cast

from compat.releases.timeline import before, behaviours, between, changes, since, words

if TYPE_CHECKING:
    from compat.releases.release import Release

Search = Literal["lr_find", "scale_batch_size"]

_DATA = "train_dataloader val_dataloaders datamodule"
_DATA_1_8 = "train_dataloader val_dataloaders dataloaders datamodule"
_RANGE = "min_lr max_lr num_training mode early_stop_threshold"
_SCALING = "mode steps_per_trial init_val max_trials batch_arg_name"


@behaviours
class Tuning:
    #: `tune` takes these parameters after the model, in this order.
    tune_parameters: tuple[str, ...] = changes(
        words(f"{_DATA} scale_batch_size_kwargs lr_find_kwargs"),
        {"1.8.0": words(f"{_DATA_1_8} scale_batch_size_kwargs lr_find_kwargs method")},
        case="v1_tuning_arguments",
    )
    #: `lr_find` takes these parameters after the model, in this order.
    sweep_parameters: tuple[str, ...] = changes(
        words("train_dataloader min_lr max_lr num_training mode num_accumulation_steps"),
        {
            "0.7.6": words(f"train_dataloader val_dataloaders {_RANGE} num_accumulation_steps"),
            "0.9.0": words(f"train_dataloader val_dataloaders {_RANGE} datamodule"),
            "1.2.0": words(f"train_dataloader val_dataloaders {_RANGE} datamodule update_attr"),
            "1.3.0": words(f"{_DATA} {_RANGE} update_attr"),
            "1.8.0": words(f"{_DATA_1_8} method {_RANGE} update_attr"),
        },
        case="v1_tuning_arguments",
    )
    #: `scale_batch_size` takes these parameters after the model, in this order.
    scaling_parameters: tuple[str, ...] = changes(
        words(_SCALING),
        {"1.3.0": words(f"{_DATA} {_SCALING}"), "1.8.0": words(f"{_DATA_1_8} method {_SCALING}")},
        case="v1_tuning_arguments",
    )
    #: `tune` returns a dict of what each search found, and not None.
    tune_returns_results: bool = since("1.3.0", case="v1_tuning")
    #: `lr_find` and `scale_batch_size` call `tune`, so each also runs the other if the Trainer asks for that.
    searches_go_through_tune: bool = between("1.3.0", "1.8.0", case="v1_tuning")
    #: Under `fast_dev_run` both searches are skipped.
    dev_run_skips_tuning: bool = since("1.1.0", case="v1_tuning_arguments")

    #: The tuner looks for the rate or the batch size in `hparams`, among the model's attributes, or in either.
    tuned_values_live_in: Literal["hparams", "model", "either"] = changes(
        "hparams", {"0.8.0": "model", "0.9.0": "either"}, case="fit_after_a_sweep"
    )
    #: `lightning_setattr` also sets the data module's attribute, and refuses a name that nothing has.
    setattr_reaches_datamodule: bool = since("0.9.1", case="1_0_sets_the_datamodule_too")
    #: `lightning_setattr` sets every holder of a name. It is read from the data module, `hparams` or else the module.
    setattr_sets_every_holder: bool = since("1.1.0", case="v1_lightning_setattr")
    #: `lightning_getattr` and `lightning_setattr` reach the data module's `hparams` too.
    setattr_reaches_datamodule_hparams: bool = since("1.7.0", case="v1_lightning_setattr")
    #: `lightning_getattr` and `lightning_setattr` raise this for a name that nothing has.
    lightning_getattr_error: type[Exception] = changes(
        ValueError, {"1.2.0": AttributeError}, case="v1_lightning_setattr", harmless=True
    )

    #: These calls put the random generators back as they were.
    tuning_calls_that_restore_rng: tuple[Literal["tune"] | Search, ...] = changes(
        (), {"1.6.0": ("tune",), "1.8.0": ("tune", "lr_find")}, case="v1_tuning"
    )
    #: A search ends by loading a checkpoint of its start, whose `global_step` is one ahead, and that count stays.
    searches_leave_saved_step: bool = before("1.4.9", case="fit_after_a_sweep")
    #: After these searches, `current_epoch` stays as in the checkpoint that they load to undo their trials.
    searches_that_leave_saved_epoch: tuple[Search, ...] = changes(
        ("lr_find", "scale_batch_size"), {"0.10.0": ("lr_find",), "1.3.1": ()}, case="fit_after_a_sweep"
    )
    #: A trial validates on only as many batches as it trains, and starts with that in place of a sanity check.
    tuning_trials_limit_validation: bool = since("1.8.0", case="v1_seeded_tuning_and_resume")
    #: Each trial resumed from `resume_from_checkpoint`. That is not reproduced, and the run is warned.
    tuning_trials_resumed: bool = before("1.5.0", case="files_that_a_fit_would_resume")

    #: A sweep pairs each loss with the rate that gave it, and not with the rate that the scheduler has set since.
    sweep_pairs_loss_with_its_rate: bool = since("1.1.0", case="trainer_lr_find")
    #: A sweep's first loss counts as its best so far, against which it tells that the loss diverges.
    sweep_counts_first_loss: bool = before("1.2.4", case="sweep_after_scaling")
    #: A sweep that diverges ends by setting this attribute of the Trainer.
    sweep_ends_by: Literal["max_steps", "should_stop"] = changes(
        "max_steps", {"1.9.0": "should_stop"}, case="v1_tuning"
    )
    #: A sweep that diverges sets `max_steps` to `global_step` plus this. With 0 it trains out its epoch.
    sweep_limit_lead: int = changes(1, {"1.2.4": 0, "1.3.0": 1, "1.4.0": 0}, case="sweep_after_scaling")
    #: The line that says that a sweep stopped early gives the number of its steps.
    sweep_tells_its_steps: bool = since("1.3.0", case="fit_after_a_sweep", harmless=True)
    #: After a sweep, each later fit of that Trainer sweeps the rate again.
    sweep_outlasts_tuning: bool = between("1.6.0", "1.7.4", case="fit_after_a_sweep")
    #: A sweep's `suggestion` leaves out this many points at the start and at the end, unless told otherwise.
    suggestion_skips: tuple[int, int] = changes((0, 0), {"0.7.6": (10, 1)}, case="v1_tuning_arguments")
    #: A sweep's `suggestion` leaves out the losses that are not finite.
    suggestion_drops_non_finite: bool = since("0.8.0", case="suggestions_came_to_pass")

    #: Each trial of a batch size counts its epochs from 0, so `max_epochs` does not run out.
    scaling_trials_restart_epochs: bool = since("1.1.0", case="v1_tuning_arguments")
    #: Scaling tries no batch size above the length of the data set.
    batch_size_stops_at_dataset: bool = since("0.10.0", case="fit_after_scaling_to_the_whole_set")
    #: If the first size fails, "power" halves it until one fits, and does not take the first half untried.
    scaling_halves_until_one_fits: bool = since("1.7.6", case="v1_tuning_arguments")
    #: A loader that ran out of memory is kept, so each later trial fails too, and "binsearch" finds what "power" does.
    scaling_keeps_failed_loader: bool = between("1.3.0", "1.6.0", case="v1_tuning")
    #: The rate was swept within each trial of a batch size. That is not reproduced, and the run is warned.
    swept_within_scaling: bool = before("0.10.0", case="swept_once_beside_scaling")
    #: Scaling tried only its first size, and took each later one to fit. That is not reproduced, and the run is warned.
    scaling_tried_first_size_alone: bool = changes(
        False, {"1.3.0": True, "1.3.3": False, "1.6.0": True, "1.7.4": False}, case="tries_each_size_and_trains"
    )
    #: The fit after scaling kept the first size that was tried. That is not reproduced, and the run is warned.
    fit_kept_first_batch_size: bool = between("1.3.0", "1.3.3", case="tries_each_size_and_trains")

    @property
    def sweep_advances(self) -> tuple[str, ...]:
        return _advanced_counters(cast("Release", self), "lr_find")

    @property
    def scaling_advances(self) -> tuple[str, ...]:
        return _advanced_counters(cast("Release", self), "scale_batch_size")


def _advanced_counters(release: Release, search: Search) -> tuple[str, ...]:
    """The Trainer's counters that the search leaves one ahead."""
    saves_next_epoch = not (release.first_epoch or release.saved_epoch_waits_for_second_batch)
    has_next_epoch = saves_next_epoch and search in release.searches_that_leave_saved_epoch
    return ("current_epoch",) * has_next_epoch + ("global_step",) * release.searches_leave_saved_step
