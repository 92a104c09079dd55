"""How releases differ in finding a learning rate or a batch size. [trainer_lr_find, v1_tuning]"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Literal

from compat.releases.behaviours import Release
from compat.releases.lookup import Span
from compat.releases.saver_habits import saver_habits


@dataclass(frozen=True, kw_only=True)
class TuningHabits:
    # The parameters that follow the model.
    tune_parameters: tuple[str, ...]
    sweep_parameters: tuple[str, ...]
    scaling_parameters: tuple[str, ...]
    tune_returns_results: bool
    searches_go_through_tune: bool  # so either also runs the other, if the Trainer asks for that
    dev_run_skips_tuning: bool
    settings_live_in: Literal["hparams", "model", "either"]  # where the release looked
    # Which calls put the random generators back.
    keeps_random_state: tuple[Literal["tune", "lr_find", "scale_batch_size"], ...]
    # A search went back by way of a checkpoint, whose counters are one ahead.
    sweep_advances: tuple[str, ...]
    scaling_advances: tuple[str, ...]
    trials_restart_epochs: bool
    trials_bound_validation: bool  # to as many batches as they train, and begin with one, not a sanity check

    suggestion_skips: tuple[int, int]
    suggestion_drops_non_finite: bool
    sweep_reads_train_hooks: bool  # `on_train_batch_start` and its end, not `on_batch_end`
    first_loss_can_be_best: bool
    # A sweep that diverges sets `max_steps` to `global_step` plus this. With 0 it trains out its epoch.
    sweep_limit_lead: int
    sweep_ends_by: Literal["max_steps", "should_stop"]
    sweep_outlasts_tuning: bool  # each later fit of that Trainer sweeps the rate again
    batch_size_stops_at_dataset: bool
    sweep_tells_its_steps: bool  # in the line that says it stopped early
    halves_until_one_fits: bool  # before, "power" halved a first size that failed once, and took that untried
    # Faults that made tuning useless. They are not reproduced, so the run is told that it differs.
    trials_resumed: bool
    swept_within_scaling: bool  # in each of its trials, and one that ran out of memory left the sweep in the fit
    tried_first_size_alone: bool
    fit_kept_first_size: bool
    keeps_loader_that_failed: bool  # so each later trial fails too, and "binsearch" finds what "power" does


_DATA = "train_dataloader val_dataloaders datamodule"
_DATA_1_8 = "train_dataloader val_dataloaders dataloaders datamodule"
_RANGE = "min_lr max_lr num_training mode early_stop_threshold"
_SCALING = "mode steps_per_trial init_val max_trials batch_arg_name"
_TUNE_PARAMETERS = (
    (Span("1.8.0"), f"{_DATA_1_8} scale_batch_size_kwargs lr_find_kwargs method"),
    (Span(), f"{_DATA} scale_batch_size_kwargs lr_find_kwargs"),
)
_SWEEP_PARAMETERS = (
    (Span("1.8.0"), f"{_DATA_1_8} method {_RANGE} update_attr"),
    (Span("1.3.0"), f"{_DATA} {_RANGE} update_attr"),
    (Span("1.2.0"), f"train_dataloader val_dataloaders {_RANGE} datamodule update_attr"),
    (Span("0.9.0"), f"train_dataloader val_dataloaders {_RANGE} datamodule"),
    (Span("0.7.6"), f"train_dataloader val_dataloaders {_RANGE} num_accumulation_steps"),
    (Span(), "train_dataloader min_lr max_lr num_training mode num_accumulation_steps"),
)
_SCALING_PARAMETERS = (
    (Span("1.8.0"), f"{_DATA_1_8} method {_SCALING}"),
    (Span("1.3.0"), f"{_DATA} {_SCALING}"),
    (Span(), _SCALING),
)


@cache
def tuning_habits(release: Release) -> TuningHabits:
    def since(version: str) -> bool:
        return release in Span(version)

    def parameters(history: tuple[tuple[Span, str], ...]) -> tuple[str, ...]:
        return tuple(next(names for span, names in history if release in span).split())

    def advances(*, epoch: bool) -> tuple[str, ...]:
        has_next_epoch = epoch and not release.first_epoch and not saver_habits(release).next_epoch_needs_second_batch
        return ("current_epoch",) * has_next_epoch + ("global_step",) * (not since("1.4.9"))

    return TuningHabits(
        tune_parameters=parameters(_TUNE_PARAMETERS),
        sweep_parameters=parameters(_SWEEP_PARAMETERS),
        scaling_parameters=parameters(_SCALING_PARAMETERS),
        tune_returns_results=since("1.3.0"),
        searches_go_through_tune=release in Span("1.3.0", "1.8.0"),
        dev_run_skips_tuning=since("1.1.0"),
        settings_live_in="either" if since("0.9.0") else "model" if since("0.8.0") else "hparams",
        keeps_random_state=("tune", "lr_find") if since("1.8.0") else ("tune",) if since("1.6.0") else (),
        sweep_advances=advances(epoch=not since("1.3.1")),
        scaling_advances=advances(epoch=not since("0.10.0")),
        trials_restart_epochs=since("1.1.0"),
        trials_bound_validation=since("1.8.0"),
        suggestion_skips=(10, 1) if since("0.7.6") else (0, 0),
        suggestion_drops_non_finite=since("0.8.0"),
        sweep_reads_train_hooks=since("1.1.0"),
        first_loss_can_be_best=not since("1.2.4"),
        sweep_limit_lead=int(not since("1.2.4") or release in Span("1.3.0", "1.4.0")),
        sweep_ends_by="should_stop" if since("1.9.0") else "max_steps",
        sweep_outlasts_tuning=release in Span("1.6.0", "1.7.4"),
        batch_size_stops_at_dataset=since("0.10.0"),
        sweep_tells_its_steps=since("1.3.0"),
        halves_until_one_fits=since("1.7.6"),
        trials_resumed=not since("1.5.0"),
        swept_within_scaling=not since("0.10.0"),
        tried_first_size_alone=release in Span("1.3.0", "1.3.3") or release in Span("1.6.0", "1.7.4"),
        fit_kept_first_size=release in Span("1.3.0", "1.3.3"),
        keeps_loader_that_failed=release in Span("1.3.0", "1.6.0"),
    )
