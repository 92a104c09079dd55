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
    """Finding a learning rate or a batch size."""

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
    #: `tune` returns a dict of what each search found instead of None.
    tune_returns_results: bool = since("1.3.0", case="v1_tuning")
    #: `lr_find` and `scale_batch_size` both call `tune`, so each also runs the other if the Trainer's `auto_lr_find` or
    #: `auto_scale_batch_size` is set.
    searches_go_through_tune: bool = between("1.3.0", "1.8.0", case="v1_tuning")
    #: Under `fast_dev_run`, `lr_find` and `scale_batch_size` are skipped.
    dev_run_skips_tuning: bool = since("1.1.0", case="v1_tuning_arguments")

    #: The tuner looks for the learning rate or the batch size:
    #: - "hparams": in `hparams`.
    #: - "model": among the module's attributes.
    #: - "either": in `hparams` and among the module's attributes.
    tuned_values_live_in: Literal["hparams", "model", "either"] = changes(
        "hparams", {"0.8.0": "model", "0.9.0": "either"}, case="fit_after_a_sweep"
    )
    #: `lightning_setattr` also sets the data module's attribute, and raises an error for a name that it finds nowhere.
    setattr_reaches_datamodule: bool = since("0.9.1", case="1_0_sets_the_datamodule_too")
    #: `lightning_setattr` sets a name everywhere that it exists. `lightning_getattr` reads it from the data module, or
    #: else `hparams`, or else the module.
    setattr_sets_every_holder: bool = since("1.1.0", case="v1_lightning_setattr")
    #: `lightning_getattr` and `lightning_setattr` reach the data module's `hparams` too.
    setattr_reaches_datamodule_hparams: bool = since("1.7.0", case="v1_lightning_setattr")
    #: `lightning_getattr` and `lightning_setattr` raise this error for a name that they find nowhere.
    lightning_getattr_error: type[Exception] = changes(
        ValueError, {"1.2.0": AttributeError}, case="v1_lightning_setattr", harmless=True
    )

    #: These methods of the tuner restore the state of the random generators when they return.
    tuning_calls_that_restore_rng: tuple[Literal["tune"] | Search, ...] = changes(
        (), {"1.6.0": ("tune",), "1.8.0": ("tune", "lr_find")}, case="v1_tuning"
    )
    #: After `lr_find` or `scale_batch_size`, `global_step` stays one too high, as it is in the checkpoint that they
    #: load to undo their trials.
    searches_leave_saved_step: bool = before("1.4.9", case="fit_after_a_sweep")
    #: After these methods of the tuner, `current_epoch` keeps the value from the checkpoint that they load to undo
    #: their trials.
    searches_that_leave_saved_epoch: tuple[Search, ...] = changes(
        ("lr_find", "scale_batch_size"), {"0.10.0": ("lr_find",), "1.3.1": ()}, case="fit_after_a_sweep"
    )
    #: A trial of the tuner validates on only as many batches as it trains on, and starts with such a validation instead
    #: of a sanity check.
    tuning_trials_limit_validation: bool = since("1.8.0", case="v1_seeded_tuning_and_resume")
    #: Each trial of the tuner resumes from `resume_from_checkpoint`. lightning-compat warns instead of reproducing
    #: this.
    tuning_trials_resumed: bool = before("1.5.0", case="files_that_a_fit_would_resume")

    #: `lr_find` pairs each loss with the learning rate that produced it, instead of the next learning rate.
    sweep_pairs_loss_with_its_rate: bool = since("1.1.0", case="trainer_lr_find")
    #: `lr_find` includes its first loss in the best loss so far, against which it checks for divergence.
    sweep_counts_first_loss: bool = before("1.2.4", case="sweep_after_scaling")
    #: When the loss diverges, `lr_find` stops by setting this attribute of the Trainer.
    sweep_ends_by: Literal["max_steps", "should_stop"] = changes(
        "max_steps", {"1.9.0": "should_stop"}, case="v1_tuning"
    )
    #: When `lr_find` stops a diverging search through `max_steps`, it sets that to:
    #: - 1: `global_step + 1`.
    #: - 0: `global_step`, so the rest of the epoch is still trained.
    sweep_limit_lead: int = changes(1, {"1.2.4": 0, "1.3.0": 1, "1.4.0": 0}, case="sweep_after_scaling")
    #: The message that `lr_find` stopped early gives the number of steps taken.
    sweep_tells_its_steps: bool = since("1.3.0", case="fit_after_a_sweep", harmless=True)
    #: After `lr_find`, each later fit of that Trainer sweeps the learning rate again.
    sweep_outlasts_tuning: bool = between("1.6.0", "1.7.4", case="fit_after_a_sweep")
    #: By default, the `suggestion` of `lr_find` leaves out:
    #: - (0, 0): no points.
    #: - (10, 1): the first 10 points and the last one.
    suggestion_skips: tuple[int, int] = changes((0, 0), {"0.7.6": (10, 1)}, case="v1_tuning_arguments")
    #: The `suggestion` of `lr_find` leaves out the losses that are not finite.
    suggestion_drops_non_finite: bool = since("0.8.0", case="suggestions_came_to_pass")

    #: Each trial of `scale_batch_size` counts its epochs from 0, so the trials do not use up `max_epochs`.
    scaling_trials_restart_epochs: bool = since("1.1.0", case="v1_tuning_arguments")
    #: `scale_batch_size` tries no batch size above the length of the dataset.
    batch_size_stops_at_dataset: bool = since("0.10.0", case="fit_after_scaling_to_the_whole_set")
    #: If the first batch size runs out of memory, `scale_batch_size(mode="power")` halves it until one fits, instead of
    #: taking the first half untried.
    scaling_halves_until_one_fits: bool = since("1.7.6", case="v1_tuning_arguments")
    #: `scale_batch_size` keeps a dataloader that ran out of memory, so each later trial fails too, and "binsearch"
    #: finds the same size as "power".
    scaling_keeps_failed_loader: bool = between("1.3.0", "1.6.0", case="v1_tuning")
    #: `lr_find` runs within each trial of `scale_batch_size`. lightning-compat warns instead of reproducing this.
    swept_within_scaling: bool = before("0.10.0", case="swept_once_beside_scaling")
    #: `scale_batch_size` tries only its first batch size, and assumes that each later size fits. lightning-compat warns
    #: instead of reproducing this.
    scaling_tried_first_size_alone: bool = changes(
        False, {"1.3.0": True, "1.3.3": False, "1.6.0": True, "1.7.4": False}, case="tries_each_size_and_trains"
    )
    #: The fit after `scale_batch_size` keeps the first batch size that was tried. lightning-compat warns instead of
    #: reproducing this.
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
