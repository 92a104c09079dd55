"""What a checkpoint holds from 1.1 on, and what loading one restores. [v1_checkpoint_contents, v1_resume_midway]"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Literal

from compat.releases.behaviours import Release
from compat.releases.lookup import Span


@dataclass(frozen=True, kw_only=True)
class FileHabits:
    # The file holds `loops`, and the counters as they stand. Before, it held the next epoch and the next step.
    saves_loops: bool
    hparams_are_plain_dict: bool
    saves_datamodule_hparams: bool
    scaler_key: str

    states_are_keyed_by_text: bool  # `state_key`; before, by class
    # Callbacks and data modules have `state_dict`. Before, `on_save_checkpoint` returned a callback's state.
    has_state_dicts: bool
    save_hook_gets_checkpoint: bool
    hook_may_return_state: bool
    load_hook_gets_checkpoint: bool  # before, the callback's own state
    load_hook_takes_trainer: bool
    reports_unclaimed_states: bool
    refuses_equal_state_keys: bool
    datamodule_has_file_hooks: bool
    datamodule_loads_first: bool

    resume_calls_load_hook: bool  # the module's; `load_from_checkpoint` always did
    missing_file_starts_afresh: bool
    calls_cluster_hooks: bool
    cluster_file_needs_slurm: bool  # before, any hpc_ckpt_N.ckpt in the root folder overrode the path given
    # Where "last" is looked for: among the files that this Trainer wrote, or in the callbacks' folders.
    finds_last_file: Literal["nowhere", "own", "folders"]
    no_best_file_is_a_value_error: bool
    resumes_once: bool  # a second fit goes on from where the first ended, not from `resume_from_checkpoint`
    resumed_epoch_steps_schedulers_again: bool
    resume_restarts_curves: bool  # their x is 0 again
    # A file from the hooks that end an epoch goes through that epoch again, with no batch left. Later only with
    # `max_steps`, but then every file does.
    resumes_within_ended_epoch: bool
    # What `validate`, `test` and `predict` do with a file, beside loading its weights.
    evaluation_calls_load_hooks: Literal["none", "module", "all"]
    evaluation_takes_counters: bool
    evaluation_takes_manual_steps: bool


@cache
def file_habits(release: Release) -> FileHabits:
    def since(version: str) -> bool:
        return release in Span(version)

    plugin = "MixedPrecisionPlugin" if since("1.9.0") else "NativeMixedPrecisionPlugin"
    return FileHabits(
        saves_loops=since("1.6.0"),
        hparams_are_plain_dict=since("1.1.0"),
        saves_datamodule_hparams=since("1.7.0"),
        scaler_key=plugin if since("1.6.0") else "native_amp_scaling_state",
        states_are_keyed_by_text=since("1.5.0"),
        has_state_dicts=since("1.6.0"),
        save_hook_gets_checkpoint=since("1.2.0"),
        hook_may_return_state=not since("1.8.0"),
        load_hook_gets_checkpoint=since("1.8.0"),
        load_hook_takes_trainer=since("1.3.0"),
        reports_unclaimed_states=since("1.3.0"),
        refuses_equal_state_keys=since("1.9.0"),
        datamodule_has_file_hooks=release in Span("0.10.0", "1.8.0"),
        datamodule_loads_first=release in Span("1.1.0", "1.5.0"),
        resume_calls_load_hook=since("0.7.6"),
        missing_file_starts_afresh=release in Span("1.1.0", "1.3.0"),
        calls_cluster_hooks=not since("1.8.0"),
        cluster_file_needs_slurm=since("1.8.0"),
        finds_last_file="folders" if since("1.8.0") else "own" if since("1.7.0") else "nowhere",
        no_best_file_is_a_value_error=since("1.8.0"),
        resumes_once=since("1.4.0"),
        resumed_epoch_steps_schedulers_again=since("1.8.0"),
        resume_restarts_curves=release in Span("1.6.0", "1.6.5"),
        resumes_within_ended_epoch=release in Span("1.6.0", "1.6.3"),
        evaluation_calls_load_hooks=(
            "none" if not since("1.3.0") else "module" if release in Span("1.4.0", "1.5.0") else "all"
        ),
        evaluation_takes_manual_steps=release not in Span("1.6.0", "1.7.0"),
        evaluation_takes_counters=release in Span("1.5.0", "1.9.0"),
    )
