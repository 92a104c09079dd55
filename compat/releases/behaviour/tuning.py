"""Finding a learning rate or a batch size."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since, words

_DATA = "train_dataloader val_dataloaders datamodule"
_DATA_1_8 = "train_dataloader val_dataloaders dataloaders datamodule"
_RANGE = "min_lr max_lr num_training mode early_stop_threshold"
_SCALING = "mode steps_per_trial init_val max_trials batch_arg_name"


@behaviours
class Tuning:
    #: The parameters that follow the model.
    tune_parameters: tuple[str, ...] = changes(
        words(f"{_DATA} scale_batch_size_kwargs lr_find_kwargs"),
        {"1.8.0": words(f"{_DATA_1_8} scale_batch_size_kwargs lr_find_kwargs method")},
    )
    sweep_parameters: tuple[str, ...] = changes(
        words("train_dataloader min_lr max_lr num_training mode num_accumulation_steps"),
        {
            "0.7.6": words(f"train_dataloader val_dataloaders {_RANGE} num_accumulation_steps"),
            "0.9.0": words(f"train_dataloader val_dataloaders {_RANGE} datamodule"),
            "1.2.0": words(f"train_dataloader val_dataloaders {_RANGE} datamodule update_attr"),
            "1.3.0": words(f"{_DATA} {_RANGE} update_attr"),
            "1.8.0": words(f"{_DATA_1_8} method {_RANGE} update_attr"),
        },
    )
    scaling_parameters: tuple[str, ...] = changes(
        words(_SCALING), {"1.3.0": words(f"{_DATA} {_SCALING}"), "1.8.0": words(f"{_DATA_1_8} method {_SCALING}")}
    )
    tune_returns_results: bool = since("1.3.0")
    #: so either also runs the other, if the Trainer asks for that
    searches_go_through_tune: bool = between("1.3.0", "1.8.0")
    dev_run_skips_tuning: bool = since("1.1.0")
    #: where the release looked
    settings_live_in: Literal["hparams", "model", "either"] = changes("hparams", {"0.8.0": "model", "0.9.0": "either"})
    #: Which calls put the random generators back.
    keeps_random_state: tuple[Literal["tune", "lr_find", "scale_batch_size"], ...] = changes(
        (), {"1.6.0": ("tune",), "1.8.0": ("tune", "lr_find")}
    )
    #: A search went back by way of a checkpoint, whose counters are one ahead.
    sweep_advances: tuple[str, ...] = changes(
        ("current_epoch", "global_step"),
        {
            "0.8.0": ("global_step",),
            "0.8.2": ("current_epoch", "global_step"),
            "1.0.4": ("global_step",),
            "1.0.5": ("current_epoch", "global_step"),
            "1.3.1": ("global_step",),
            "1.4.9": (),
        },
    )
    scaling_advances: tuple[str, ...] = changes(
        ("current_epoch", "global_step"),
        {"0.8.0": ("global_step",), "0.8.2": ("current_epoch", "global_step"), "0.10.0": ("global_step",), "1.4.9": ()},
    )
    trials_restart_epochs: bool = since("1.1.0")
    #: to as many batches as they train, and begin with one, not a sanity check
    trials_bound_validation: bool = since("1.8.0")
    suggestion_skips: tuple[int, int] = changes((0, 0), {"0.7.6": (10, 1)})
    suggestion_drops_non_finite: bool = since("0.8.0")
    #: `on_train_batch_start` and its end, not `on_batch_end`
    sweep_reads_train_hooks: bool = since("1.1.0")
    first_loss_can_be_best: bool = before("1.2.4")
    #: A sweep that diverges sets `max_steps` to `global_step` plus this. With 0 it trains out its epoch.
    sweep_limit_lead: int = changes(1, {"1.2.4": 0, "1.3.0": 1, "1.4.0": 0})
    sweep_ends_by: Literal["max_steps", "should_stop"] = changes("max_steps", {"1.9.0": "should_stop"})
    #: each later fit of that Trainer sweeps the rate again
    sweep_outlasts_tuning: bool = between("1.6.0", "1.7.4")
    batch_size_stops_at_dataset: bool = since("0.10.0")
    #: in the line that says it stopped early
    sweep_tells_its_steps: bool = since("1.3.0")
    #: before, "power" halved a first size that failed once, and took that untried
    halves_until_one_fits: bool = since("1.7.6")
    #: Faults that made tuning useless. They are not reproduced, so the run is told that it differs.
    trials_resumed: bool = before("1.5.0")
    #: in each of its trials, and one that ran out of memory left the sweep in the fit
    swept_within_scaling: bool = before("0.10.0")
    tried_first_size_alone: bool = changes(False, {"1.3.0": True, "1.3.3": False, "1.6.0": True, "1.7.4": False})
    fit_kept_first_size: bool = between("1.3.0", "1.3.3")
    #: so each later trial fails too, and "binsearch" finds what "power" does
    keeps_loader_that_failed: bool = between("1.3.0", "1.6.0")
