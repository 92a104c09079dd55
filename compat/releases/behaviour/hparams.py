"""`save_hyperparameters` and data modules."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since, words


@behaviours
class Hyperparameters:
    hparams_start_as_none: bool = between("0.7.0", "0.8.0", harmless=True)
    hparams_can_be_assigned: bool = before("1.3.0", harmless=True)
    #: Whose arguments are saved: the calling constructor's, or those of the constructors around it too, which win. That
    #: takes in an object that builds the module: any, or later only another module or data module.
    hparams_saved_from: Literal["caller", "any_constructors", "module_constructors"] = changes(
        "caller", {"1.5.0": "any_constructors", "1.7.0": "module_constructors"}
    )
    #: without a call of `save_hyperparameters`
    hparams_are_logged_unasked: bool = before("1.5.7", harmless=True)
    hparams_include_datamodules: bool = since("1.4.0", harmless=True)
    hparams_file_adds_on_gpu: bool = before("1.7.0")
    #: Which constructors `load_from_checkpoint` kept saved values from, that only their `**kwargs` would take. That
    #: lost them, so it is not reproduced.
    lost_open_keywords: Literal["none", "all", "without_other_parameters"] = changes(
        "none", {"0.8.0": "all", "0.8.2": "without_other_parameters", "0.10.0": "none"}
    )
    missing_weights_are_reported: bool = since("1.5.0", harmless=True)
    #: "by_trainer": the Trainer skips a hook that has run. "always": so does the script's own second call.
    datamodule_hooks_run_once: Literal["by_trainer", "always", "never"] = changes(
        "by_trainer", {"1.3.0": "always", "1.6.0": "never"}
    )
    datamodule_prepares_on_first_rank: bool = before("1.3.0")
    datamodule_is_torn_down: bool = since("1.3.0")
    from_datasets_parameters: tuple[str, ...] = changes(
        words("train_dataset val_dataset test_dataset batch_size num_workers"),
        {"1.7.0": words("train_dataset val_dataset test_dataset predict_dataset batch_size num_workers")},
        harmless=True,
    )
