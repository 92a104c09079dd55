"""What a checkpoint holds, and the hooks that add to it."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since


@behaviours
class CheckpointFiles:
    """What a checkpoint holds."""

    #: A checkpoint holds `pytorch-lightning_version`.
    saves_version: bool = since("0.8.0", case="v1_checkpoint_contents", harmless=True)
    #: `save_weights_only` has an effect: the checkpoint leaves out the training state.
    honours_weights_only: bool = since("0.8.0", case="weights_only", harmless=True)
    #: The gradient scaler's state is saved under this key.
    scaler_key: str = changes(
        "native_amp_scaling_state",
        {"1.6.0": "NativeMixedPrecisionPlugin", "1.9.0": "MixedPrecisionPlugin"},
        case="scalers_state_has_the_key",
    )

    #: A checkpoint holds the loops' progress under `loops`, and the current values of `epoch` and `global_step`.
    saves_loops: bool = since("1.6.0", case="v1_checkpoint_contents")
    #: In a checkpoint that has no `loops` key, `epoch` and `global_step` are:
    #: - 0: the Trainer's current values.
    #: - 1: one more than the Trainer's current values.
    saved_counters_lead: int = changes(0, {"0.7.0": 1}, case="checkpoint_contents")
    #: An epoch that `max_steps` cuts short is saved as unfinished, so a resumed fit trains that epoch again.
    saves_epoch_cut_by_max_steps: bool = since("1.0.4", case="callback_learning_rate_monitor")
    #: Until the fit has reached the second batch of an epoch, a checkpoint's `epoch` is the current epoch instead of
    #: the next.
    saved_epoch_waits_for_second_batch: bool = between("1.0.4", "1.0.5", case="v1_resume_midway")

    #: A checkpoint holds:
    #: - "best_and_wait": only the best score of `ModelCheckpoint` and the patience counters of `EarlyStopping`.
    #: - "named_keys": the states of `ModelCheckpoint` and `EarlyStopping` under fixed keys.
    #: - "by_class": the callbacks' states in a dict under `callbacks`.
    saved_callback_state: Literal["best_and_wait", "named_keys", "by_class"] = changes(
        "best_and_wait", {"0.8.0": "named_keys", "0.10.0": "by_class"}, case="v1_checkpoint_contents"
    )
    #: A callback's state is saved under its `state_key` instead of its class.
    callback_states_use_state_key: bool = since("1.5.0", case="v1_checkpoint_contents")
    #: Callbacks and data modules save and restore their states through `state_dict` and `load_state_dict`.
    has_state_dict_hooks: bool = since("1.6.0", case="v1_checkpoint_contents")
    #: A callback's `on_save_checkpoint` is given the checkpoint as its third argument.
    callback_save_hook_gets_checkpoint: bool = since("1.2.0", case="v1_checkpoint_loading")
    #: - True: What a callback's `on_save_checkpoint` returns is saved as its state, and its `on_load_checkpoint` is
    #:   given that state.
    #: - False: Returning a value from a callback's `on_save_checkpoint` is an error, and its `on_load_checkpoint` is
    #:   given the whole checkpoint.
    callback_hooks_carry_state: bool = before("1.8.0", case="v1_callback_arguments")
    #: A data module's `on_save_checkpoint` and `on_load_checkpoint` are called.
    datamodule_has_checkpoint_hooks: bool = between("0.10.0", "1.8.0", case="v1_checkpoint_contents")
    #: The module's `on_hpc_save` and `on_hpc_load` are called for the checkpoint of a requeued cluster job.
    calls_hpc_hooks: bool = before("1.8.0", case="v1_checkpoint_loading")

    #: The saved state of a `ModelCheckpoint` lists all its top k files instead of only the best, so a resumed fit goes
    #: on with that ranking.
    checkpoint_state_holds_ranking: bool = since("1.5.7", case="v1_checkpoint_contents", headline=True)
    #: In `last.ckpt`, or in a checkpoint saved without a `monitor`, the state of `ModelCheckpoint` names that same file
    #: instead of the file that it replaces.
    checkpoint_state_names_own_file: bool = since("1.5.10", case="v1_resume_files_and_loader")
    #: The `state_key` of a `ModelCheckpoint` includes `save_on_train_epoch_end`.
    checkpoint_state_key_holds_timing: bool = before("1.9.0", case="v1_checkpoint_contents")
    #: `last.ckpt` is written before the top k checkpoint, so the best score and path in `last.ckpt` are those of the
    #: previous check.
    last_file_comes_first: bool = before("0.9.0", case="best_file_that_the_last_one_names")

    @property
    def callbacks_load_own_state(self) -> bool:
        """A callback's `on_load_checkpoint` is given what its `on_save_checkpoint` returned."""
        return self.saved_callback_state == "by_class" and self.callback_hooks_carry_state
