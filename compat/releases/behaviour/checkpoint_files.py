"""What a checkpoint holds, and the hooks that add to it."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since


@behaviours
class CheckpointFiles:
    #: A checkpoint holds `pytorch-lightning_version`.
    saves_version: bool = since("0.8.0", case="v1_checkpoint_contents", harmless=True)
    #: `save_weights_only` leaves the training state out, and is not ignored.
    honours_weights_only: bool = since("0.8.0", case="weights_only", harmless=True)
    #: The gradient scaler's state is saved under this key.
    scaler_key: str = changes(
        "native_amp_scaling_state",
        {"1.6.0": "NativeMixedPrecisionPlugin", "1.9.0": "MixedPrecisionPlugin"},
        case="scalers_state_has_the_key",
    )

    #: A checkpoint holds `loops`, and `epoch` and `global_step` as they stand.
    saves_loops: bool = since("1.6.0", case="v1_checkpoint_contents")
    #: A checkpoint without `loops` holds `epoch` and `global_step` with this added.
    saved_counters_lead: int = changes(0, {"0.7.0": 1}, case="checkpoint_contents")
    #: An epoch that `max_steps` has cut is saved as unfinished, so a resumed fit trains it again.
    saves_epoch_cut_by_max_steps: bool = since("1.0.4", case="callback_learning_rate_monitor")
    #: Until the fit has gone on to a second batch within an epoch, a file holds the current epoch and not the next.
    saved_epoch_waits_for_second_batch: bool = between("1.0.4", "1.0.5", case="v1_resume_midway")

    #: A checkpoint holds the monitors' best score and wait, their states under fixed keys, or a `callbacks` dict.
    saved_callback_state: Literal["best_and_wait", "named_keys", "by_class"] = changes(
        "best_and_wait", {"0.8.0": "named_keys", "0.10.0": "by_class"}, case="v1_checkpoint_contents"
    )
    #: A callback's state is saved under its `state_key`, and not under its class.
    callback_states_use_state_key: bool = since("1.5.0", case="v1_checkpoint_contents")
    #: Callbacks and data modules save and restore their states through `state_dict` and `load_state_dict`.
    has_state_dict_hooks: bool = since("1.6.0", case="v1_checkpoint_contents")
    #: A callback's `on_save_checkpoint` is given the checkpoint as its third argument.
    callback_save_hook_gets_checkpoint: bool = since("1.2.0", case="v1_checkpoint_loading")
    #: What a callback's `on_save_checkpoint` returns is saved as its state, and `on_load_checkpoint` is given that.
    #: Otherwise returning a value is an error, and `on_load_checkpoint` is given the whole checkpoint.
    callback_hooks_carry_state: bool = before("1.8.0", case="v1_callback_arguments")
    #: A data module's `on_save_checkpoint` and `on_load_checkpoint` are called.
    datamodule_has_checkpoint_hooks: bool = between("0.10.0", "1.8.0", case="v1_checkpoint_contents")
    #: The module's `on_hpc_save` and `on_hpc_load` are called for the file of a requeued cluster job.
    calls_hpc_hooks: bool = before("1.8.0", case="v1_checkpoint_loading")

    #: The state of a `ModelCheckpoint` holds all its ranked files, and not only the best.
    checkpoint_state_holds_ranking: bool = since("1.5.7", case="v1_checkpoint_contents")
    #: The state in an unranked or last file names that very file, and not the one that it replaces.
    checkpoint_state_names_own_file: bool = since("1.5.10", case="v1_resume_files_and_loader")
    #: The `state_key` of a `ModelCheckpoint` includes `save_on_train_epoch_end`.
    checkpoint_state_key_holds_timing: bool = before("1.9.0", case="v1_checkpoint_contents")
    #: `last.ckpt` is written ahead of the ranked file, so it holds the ranking as it was before this check.
    last_file_comes_first: bool = before("0.9.0", case="best_file_that_the_last_one_names")

    @property
    def callbacks_load_own_state(self) -> bool:
        """A callback's `on_load_checkpoint` is given what its `on_save_checkpoint` returned."""
        return self.saved_callback_state == "by_class" and self.callback_hooks_carry_state
