"""How `ModelCheckpoint` and `EarlyStopping` differ from 1.1 on. [v1_checkpoint_schedules, v1_early_stopping]"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Literal

from compat.releases.behaviours import Release
from compat.releases.lookup import Span

Moment = Literal["never", "on_pretrain_routine_start", "on_init_end", "setup", "each_time"]


@dataclass(frozen=True)
class Method:
    name: str
    parameters: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class MonitorHabits:
    has_later_monitors: bool  # the two classes of 1.1 to 1.9, not those of 0.4 to 1.0
    guesses_mode: bool  # "auto" maximises a name that holds `acc` or begins `fmeasure`
    refuses_unknown_mode: bool
    # The hook that decides between checking after validation and at the epoch's end. "each_time" decides anew.
    moment_is_chosen: Moment
    stopper_moment_is_chosen: Literal["never", "on_init_end", "setup"]
    stopper_defaults_to_epoch_end: bool
    # Whether it checks at each epoch's end until a validation has had its monitor.
    stopper_falls_back_on_training: Literal["never", "if_logged", "always"]
    moment_heeds_validation_period: bool
    stopper_has_criteria: bool  # thresholds, and a score that is not finite
    stopping_needs_every_rank: bool
    verdict_replaces_stop: bool  # so a check that goes well cancels a stop that something else asked for

    folder_is_chosen: Literal["on_pretrain_routine_start", "setup"]
    makes_default_folder: bool  # at once, so scripts put files of their own there
    # With `weights_save_path`, the folder is still named for the logger's run.
    weights_path_holds_runs: bool
    folder_follows_first_logger: bool  # before, the names of several were joined
    implied_monitors: tuple[str, ...]  # the first that is logged is watched, if no monitor was given
    names_read_logger_and_bar: bool
    logged_counters_enter_names: bool  # `self.log("step", ...)` takes the place of `global_step`
    first_version: int
    last_file_is_versioned: bool
    last_file_replaces_unranked: bool  # without a monitor, `save_last` writes that file alone
    saving_asks_whether_due: bool  # in `save_checkpoint`; later its callers did
    last_file_keeps_schedule: bool  # later it is written in every epoch, whatever `every_n_epochs` is
    saves_last_when_training_ends: bool
    # `global_step` lacks the step that has just been made, except in the hooks that end an epoch or the fit.
    step_is_counted_late: bool
    epoch_end_sees_next_step: bool
    # A step counts as saved once a file is written. Before, as soon as one was considered.
    only_files_mark_a_step: bool
    missing_monitor_waits_for_validation: bool  # until one has run, it is a warning
    tells_logger: Literal["never", "each_check", "each_file"]
    state_holds_ranking: bool
    state_names_own_file: bool  # an unranked or last one; before, the file that it replaces [v1_resumed_patches]
    ranking_needs_same_folder: bool  # to be restored
    state_key_holds_moment: bool
    # What subclasses override, under its name in 1.9. One that is not here did not exist.
    methods: Mapping[str, Method]


_MOMENTS: tuple[tuple[Span, Moment], ...] = (
    (Span("1.9.0"), "each_time"),
    (Span("1.6.0"), "setup"),
    (Span("1.5.0"), "on_init_end"),
    (Span("1.4.0"), "on_pretrain_routine_start"),
    (Span(), "never"),
)
_METRICS = "monitor_candidates"
_METHODS = (
    (Span(before="1.3.0"), "save_checkpoint", "save_checkpoint trainer pl_module"),
    (Span("1.3.0", "1.6.0"), "save_checkpoint", "save_checkpoint trainer"),
    (Span(before="1.3.0"), "_save_checkpoint", "_save_model filepath trainer pl_module"),
    (Span("1.3.0", "1.5.0"), "_save_checkpoint", "_save_model trainer filepath"),
    (Span("1.6.0"), "_save_checkpoint", "_save_checkpoint trainer filepath"),
    (Span(before="1.4.0"), "_remove_checkpoint", "_del_model filepath"),
    (Span("1.4.0", "1.5.0"), "_remove_checkpoint", "_del_model trainer filepath"),
    (Span("1.8.0"), "_remove_checkpoint", "_remove_checkpoint trainer filepath"),
    (Span(before="1.2.4"), "check_monitor_top_k", "check_monitor_top_k current"),
    (Span("1.2.4"), "check_monitor_top_k", "check_monitor_top_k trainer current"),
    (Span(before="1.3.0"), "format_checkpoint_name", "format_checkpoint_name epoch step metrics ver"),
    (Span("1.3.0", "1.5.0"), "format_checkpoint_name", "format_checkpoint_name metrics ver"),
    (Span("1.5.0"), "format_checkpoint_name", "format_checkpoint_name metrics filename ver"),
    (Span(before="1.3.0"), "_format_checkpoint_name", "_format_checkpoint_name filename epoch step metrics prefix"),
    (
        Span("1.3.0"),
        "_format_checkpoint_name",
        "_format_checkpoint_name filename metrics prefix auto_insert_metric_name",
    ),
    (
        Span(before="1.3.0"),
        "_get_metric_interpolated_filepath_name",
        f"_get_metric_interpolated_filepath_name {_METRICS} epoch step trainer del_filepath",
    ),
    (
        Span("1.3.0"),
        "_get_metric_interpolated_filepath_name",
        f"_get_metric_interpolated_filepath_name {_METRICS} trainer del_filepath",
    ),
    (Span(), "_monitor_candidates", "_monitor_candidates trainer"),
    (Span("1.3.0", "1.6.0"), "_monitor_candidates", "_monitor_candidates trainer epoch step"),
    (Span("1.6.0"), "_save_topk_checkpoint", f"_save_topk_checkpoint trainer {_METRICS}"),
    (Span(before="1.3.0"), "_save_monitor_checkpoint", f"_save_top_k_checkpoints trainer pl_module {_METRICS}"),
    (Span("1.3.0", "1.6.0"), "_save_monitor_checkpoint", f"_save_top_k_checkpoint trainer {_METRICS}"),
    (Span("1.6.0"), "_save_monitor_checkpoint", f"_save_monitor_checkpoint trainer {_METRICS}"),
    (Span("1.3.0"), "_save_none_monitor_checkpoint", f"_save_none_monitor_checkpoint trainer {_METRICS}"),
    (Span(before="1.3.0"), "_save_last_checkpoint", f"_save_last_checkpoint trainer pl_module {_METRICS}"),
    (Span("1.3.0"), "_save_last_checkpoint", f"_save_last_checkpoint trainer {_METRICS}"),
    (
        Span(before="1.3.0"),
        "_update_best_and_save",
        f"_update_best_and_save current epoch step trainer pl_module {_METRICS}",
    ),
    (Span("1.3.0"), "_update_best_and_save", f"_update_best_and_save current trainer {_METRICS}"),
    (Span(before="1.3.0"), "_run_early_stopping_check", "_run_early_stopping_check trainer pl_module"),
    (Span("1.3.0"), "_run_early_stopping_check", "_run_early_stopping_check trainer"),
    (Span("1.3.0", "1.4.0"), "_evaluate_stopping_criteria", "_evalute_stopping_criteria current trainer"),
    (Span("1.4.0"), "_evaluate_stopping_criteria", "_evaluate_stopping_criteria current"),
)


def _methods(release: Release) -> dict[str, Method]:
    found = {latest: text.split() for span, latest, text in _METHODS if release in span}
    return {latest: Method(name, tuple(parameters)) for latest, (name, *parameters) in found.items()}


@cache
def monitor_habits(release: Release) -> MonitorHabits:
    def since(version: str) -> bool:
        return release in Span(version)

    return MonitorHabits(
        has_later_monitors=since("1.1.0"),
        guesses_mode=not since("1.3.0"),
        refuses_unknown_mode=since("1.2.0"),
        moment_is_chosen=next(moment for span, moment in _MOMENTS if release in span),
        stopper_moment_is_chosen="setup" if since("1.6.0") else "on_init_end" if since("1.4.0") else "never",
        stopper_defaults_to_epoch_end=release in Span("1.4.0", "1.4.6"),
        stopper_falls_back_on_training="never" if since("1.1.8") else "always" if since("1.1.3") else "if_logged",
        moment_heeds_validation_period=since("1.4.6"),
        stopper_has_criteria=since("1.3.0"),
        stopping_needs_every_rank=not since("1.9.0"),
        verdict_replaces_stop=release in Span("1.2.0", "1.2.2"),
        folder_is_chosen="setup" if since("1.6.0") else "on_pretrain_routine_start",
        makes_default_folder=not since("1.6.0"),
        weights_path_holds_runs=not since("1.7.0"),
        folder_follows_first_logger=since("1.8.0"),
        implied_monitors=() if since("1.4.0") else ("val_loss",) if since("1.2.0") else ("val_loss", "checkpoint_on"),
        names_read_logger_and_bar=not since("1.2.0"),
        logged_counters_enter_names=since("1.6.0"),
        first_version=int(since("1.2.0")),
        last_file_is_versioned=since("1.7.0"),
        last_file_replaces_unranked=not since("1.3.0"),
        saving_asks_whether_due=not since("1.3.0"),
        last_file_keeps_schedule=not since("1.6.0"),
        saves_last_when_training_ends=release in Span("1.4.0", "1.6.0"),
        step_is_counted_late=not since("1.6.0"),
        epoch_end_sees_next_step=release in Span("1.4.0", "1.6.0"),
        only_files_mark_a_step=since("1.6.0"),
        missing_monitor_waits_for_validation=since("1.4.0"),
        tells_logger="each_file" if since("1.6.0") else "each_check" if since("1.4.0") else "never",
        state_holds_ranking=since("1.5.7"),
        state_names_own_file=since("1.5.10"),
        ranking_needs_same_folder=since("1.6.0"),
        state_key_holds_moment=not since("1.9.0"),
        methods=_methods(release),
    )
