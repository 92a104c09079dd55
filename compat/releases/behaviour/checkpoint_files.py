"""What a checkpoint holds, and what loading one restores."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, outside, since


@behaviours
class CheckpointFiles:
    #: added to `epoch` and `global_step`
    saved_counters_lead: int = changes(0, {"0.7.0": 1}, case="checkpoint_contents")
    #: as unfinished, so that a resumed fit trains it again
    saves_epoch_cut_by_max_steps: bool = since("1.0.4")
    saves_version: bool = since("0.8.0", harmless=True)
    saved_callback_state: Literal["best_and_wait", "named_keys", "by_class"] = changes(
        "best_and_wait", {"0.8.0": "named_keys", "0.10.0": "by_class"}
    )
    #: "namespace" and "typed" save under `hparams`, the latter with `hparams_type`.
    hparams_style: Literal["namespace", "typed", "attribute_dict"] = changes(
        "namespace", {"0.7.0": "typed", "0.8.0": "attribute_dict"}, case="hparams_assigned"
    )
    #: How `load_from_checkpoint` hands saved hyperparameters to the constructor.
    hparams_passed_as: Literal["first_argument", "saved_name", "keywords"] = changes(
        "first_argument", {"0.8.0": "saved_name", "0.10.0": "keywords"}
    )
    strips_unpicklable_hparams: bool = since("0.7.4", harmless=True)
    load_hook_precedes_weights: bool = since("1.0.0")
    #: as they were when saved, not as the fit finds them
    logs_initial_hparams: bool = since("1.0.2", harmless=True)
    #: than `max_epochs`
    resume_refuses_later_epoch: bool = since("0.10.0")
    #: The file holds `loops`, and the counters as they stand. Before, it held the next epoch and the next step.
    saves_loops: bool = since("1.6.0")
    hparams_are_plain_dict: bool = since("1.1.0")
    saves_datamodule_hparams: bool = since("1.7.0")
    scaler_key: str = changes(
        "native_amp_scaling_state", {"1.6.0": "NativeMixedPrecisionPlugin", "1.9.0": "MixedPrecisionPlugin"}
    )
    #: `state_key`; before, by class
    states_are_keyed_by_text: bool = since("1.5.0")
    #: Callbacks and data modules have `state_dict`. Before, `on_save_checkpoint` returned a callback's state.
    has_state_dicts: bool = since("1.6.0")
    save_hook_gets_checkpoint: bool = since("1.2.0")
    hook_may_return_state: bool = before("1.8.0")
    #: before, the callback's own state
    load_hook_gets_checkpoint: bool = since("1.8.0")
    load_hook_takes_trainer: bool = since("1.3.0")
    reports_unclaimed_states: bool = since("1.3.0")
    refuses_equal_state_keys: bool = since("1.9.0", harmless=True)
    datamodule_has_file_hooks: bool = between("0.10.0", "1.8.0")
    datamodule_loads_first: bool = between("1.1.0", "1.5.0")
    #: the module's; `load_from_checkpoint` always did
    resume_calls_load_hook: bool = since("0.7.6")
    missing_file_starts_afresh: bool = between("1.1.0", "1.3.0")
    calls_cluster_hooks: bool = before("1.8.0")
    #: before, any hpc_ckpt_N.ckpt in the root folder overrode the path given
    cluster_file_needs_slurm: bool = since("1.8.0")
    #: Where "last" is looked for: among the files that this Trainer wrote, or in the callbacks' folders.
    finds_last_file: Literal["nowhere", "own", "folders"] = changes("nowhere", {"1.7.0": "own", "1.8.0": "folders"})
    no_best_file_is_a_value_error: bool = since("1.8.0", harmless=True)
    #: a second fit goes on from where the first ended, not from `resume_from_checkpoint`
    resumes_once: bool = since("1.4.0")
    resumed_epoch_steps_schedulers_again: bool = since("1.8.0")
    #: their x is 0 again
    resume_restarts_curves: bool = between("1.6.0", "1.6.5")
    #: A file from the hooks that end an epoch goes through that epoch again, with no batch left. Later only with
    #: `max_steps`, but then every file does.
    resumes_within_ended_epoch: bool = between("1.6.0", "1.6.3")
    #: What `validate`, `test` and `predict` do with a file, beside loading its weights.
    evaluation_calls_load_hooks: Literal["none", "module", "all"] = changes(
        "none", {"1.3.0": "all", "1.4.0": "module", "1.5.0": "all"}
    )
    evaluation_takes_counters: bool = between("1.5.0", "1.9.0")
    evaluation_takes_manual_steps: bool = outside("1.6.0", "1.7.0")
