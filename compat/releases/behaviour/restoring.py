"""Which checkpoint a fit or an evaluation loads, and what that restores."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, outside, since


@behaviours
class Restoring:
    """Resuming and loading checkpoints."""

    #: A fit resumes automatically from the newest checkpoint in the folder of its `ModelCheckpoint`.
    resumes_unasked: bool = before("0.7.0", case="checkpoint_early_names_and_auto_resume")
    #: A fit resumes automatically from `hpc_ckpt_N.ckpt` only in a SLURM job without a `ckpt_path`, and
    #: `ckpt_path="hpc"` names that file.
    hpc_checkpoint_needs_slurm: bool = since("1.8.0", case="v1_checkpoint_loading")
    #: `ckpt_path="last"` means:
    #: - "nowhere": a file whose name is "last".
    #: - "own": the last checkpoint among this Trainer's own files.
    #: - "folders": the last checkpoint in the folders of this Trainer's `ModelCheckpoint` callbacks.
    finds_last_checkpoint: Literal["nowhere", "own", "folders"] = changes(
        "nowhere", {"1.7.0": "own", "1.8.0": "folders"}, case="last_is_found_in_the_folder"
    )
    #: Asking for the best checkpoint when there is none raises ValueError, and not MisconfigurationException.
    no_best_file_is_a_value_error: bool = since("1.8.0", case="v1_checkpoint_loading", harmless=True)
    #: If `resume_from_checkpoint` does not exist, the fit warns and starts from the beginning.
    missing_checkpoint_starts_afresh: bool = between("1.1.0", "1.3.0", case="missing_file_starts_afresh")
    #: A Trainer's second fit goes on from where the first fit ended, instead of loading `resume_from_checkpoint` again.
    resumes_once: bool = since("1.4.0", case="v1_checkpoint_loading")
    #: Resuming from a checkpoint that is past `max_epochs` is an error.
    resume_refuses_later_epoch: bool = since("0.10.0", case="last_epoch_is_pointed_out")

    #: A resumed fit calls the module's `on_load_checkpoint`, as `load_from_checkpoint` does.
    resume_calls_load_hook: bool = since("0.7.6", case="load_hook_of_a_resumed_fit")
    #: A resumed fit calls the data module's `on_load_checkpoint` before it restores the module.
    datamodule_loads_first: bool = between("1.1.0", "1.5.0", case="v1_checkpoint_contents")
    #: A callback's `on_load_checkpoint` is given the Trainer and the module before the state.
    callback_load_hook_takes_trainer: bool = since("1.3.0", case="v1_checkpoint_contents")
    #: Resuming warns if the checkpoint holds the state of a callback that the Trainer does not have.
    reports_unclaimed_states: bool = since("1.3.0", case="state_that_no_callback_takes", harmless=True)
    #: A resumed `ModelCheckpoint` that saves into another folder forgets its scores, and ranks afresh.
    ranking_needs_same_folder: bool = since("1.6.0", case="v1_checkpoint_contents")

    #: A fit that resumes from a checkpoint saved by the hooks that end an epoch:
    #: - True: goes through that epoch again, with no batch left to train.
    #: - False: goes through that epoch again only if the checkpoint has `loops` and the fit has `max_steps`.
    resumes_within_ended_epoch: bool = between("1.6.0", "1.6.3", case="v1_resume_midway")
    #: At the end of an epoch that was resumed partway, schedulers with the interval "epoch" step a second time, and
    #: ReduceLROnPlateau does not step.
    resumed_epoch_steps_schedulers_again: bool = since("1.8.0", case="v1_resume_midway")
    #: After a resume, the logger's steps:
    #: - True: count from 0 again.
    #: - False: go on from where the checkpoint left off.
    resume_restarts_curves: bool = between("1.6.0", "1.6.5", case="v1_log_curves", headline=True)

    #: When `validate`, `test` or `predict` loads a checkpoint, `on_load_checkpoint` is called on:
    #: - "none": neither the module nor the data module.
    #: - "module": the module only.
    #: - "all": the module and the data module.
    evaluation_calls_load_hooks: Literal["none", "module", "all"] = changes(
        "none", {"1.3.0": "all", "1.4.0": "module", "1.5.0": "all"}, case="v1_checkpoint_contents"
    )
    #: An evaluation that loads a checkpoint sets `current_epoch` and `global_step` from that checkpoint.
    evaluation_takes_counters: bool = between("1.5.0", "1.9.0", case="v1_checkpoint_contents")
    #: If an evaluation sets `global_step` from a checkpoint, it does so under manual optimization too.
    evaluation_takes_manual_steps: bool = outside("1.6.0", "1.7.0", case="v1_checkpoint_loading")
