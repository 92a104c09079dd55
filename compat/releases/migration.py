"""How a release differs from Lightning 2, where its record does not say so in the terms that `migrate` needs."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Literal

from compat.releases.behaviours import Release
from compat.releases.lookup import Span

Fate = Literal["cuts_epochs_short", "is_forgotten", "is_remembered"]
_TOO_SOON: tuple[tuple[Span, Fate], ...] = (
    (Span(since="1.8"), "is_remembered"),
    (Span("1.2.8", "1.7"), "is_forgotten"),
    (Span(), "cuts_epochs_short"),
)


@dataclass(frozen=True, kw_only=True)
class Porting:
    """A name in brackets is the conformance case that shows the difference."""

    # Outputs and logging
    step_end_logs_means: bool  # self.log in `training_step_end`, by default [v1_step_end]
    outputs_hold_divided_loss: bool  # by the accumulation factor [v1_trainer_arguments]
    outputs_are_listed_by_batch: bool  # with several optimizers; before, by optimizer [v1_optimizer_idx]
    batch_end_gets_step_output: bool  # before, nested lists [v1_callback_arguments]
    weighs_by_text_length: bool  # a string counts as a batch of its letters [v1_log_batch_size]
    logs_in_any_hook: bool

    # The loop
    on_epoch_end_comes_last: bool  # after on_train_epoch_end
    epoch_ends_before_validation: bool
    evaluates_in_inference_mode: bool

    # Optimization
    watches_ahead_of_step: bool  # `terminate_on_nan` and `track_grad_norm`, so a hook can do the same
    after_backward_waits_for_step: bool  # and sees the gradient clipped

    # Checkpoints and early stopping
    checkpoint_finds_val_loss: bool  # where it was given no monitor [v1_checkpoint_names]
    checkpoint_names_hold_step: bool
    mode_follows_name: bool  # a monitor with "acc" in it is maximised
    monitors_at_epoch_end: bool  # the callbacks choose their hook as Lightning 2's do
    early_stop_too_soon: Fate  # what becomes of one that comes before `min_epochs`
    stops_without_validation: bool
    checkpoint_follows_schedulers: bool  # so a resumed fit has the same rates
    evaluation_resumes: bool  # a test loads `resume_from_checkpoint` too
    callbacks_return_state: bool  # from `on_save_checkpoint` [v1_callback_arguments]
    loads_hparams_as_dict: bool
    averaging_has_default_rate: bool  # [v1_stochastic_weight_avg]

    # The Trainer
    takes_strategy: bool  # so `accelerator` is usually a kind of device
    gpu_text_is_a_count: bool  # `gpus="1"`; before, it meant GPU number 1
    deterministic_is_strict: bool  # before, it only asked cuDNN
    takes_profiler_switch: bool
    takes_checkpoint_callback: bool  # later, that argument is only a switch
    tunes_only_when_asked: bool  # by `trainer.tune` [v1_auto_lr_find]
    loads_best_by_default: bool  # so ckpt_path=None keeps the weights, and a given model is never loaded into
    predict_loads_checkpoint: bool
    patches_loaders_onto_module: bool  # so they outlast the fit
    sets_up_data_once: bool
    flags_join_given_parser: bool  # before, `add_argparse_args` returned a new one
    default_logger_name: str
    profiler_is_a_base_class: bool
    bars_are_open_to_heirs: bool  # their methods are those of Lightning 2's
    metric_objects_are_torchmetrics: bool  # `compute()` leaves the state


@cache
def porting_of(release: Release) -> Porting:
    def since(version: str, before: str | None = None) -> bool:
        return release in Span(since=version, before=before)

    return Porting(
        step_end_logs_means=since("1.1", "1.4"),
        outputs_hold_divided_loss=since("1.5"),
        outputs_are_listed_by_batch=since("1.6"),
        batch_end_gets_step_output=since("1.3"),
        weighs_by_text_length=since("1.1", "1.6"),
        logs_in_any_hook=not since("1.4"),
        on_epoch_end_comes_last=since("1.1"),
        epoch_ends_before_validation=since("1.1.8", "1.4"),
        evaluates_in_inference_mode=since("1.7"),
        watches_ahead_of_step=since("1.1"),
        after_backward_waits_for_step=since("1.1", "1.4"),
        checkpoint_finds_val_loss=not since("1.4"),
        checkpoint_names_hold_step=since("1.1"),
        mode_follows_name=not since("1.3"),
        monitors_at_epoch_end=since("1.4"),
        early_stop_too_soon=next(fate for span, fate in _TOO_SOON if release in span),
        stops_without_validation=not since("1.3", "1.4"),
        checkpoint_follows_schedulers=since("1.1.8"),
        evaluation_resumes=not since("1.2") or since("1.4", "1.5"),
        callbacks_return_state=not since("1.8"),
        loads_hparams_as_dict=since("1.1"),
        averaging_has_default_rate=not since("1.7"),
        takes_strategy=since("1.5"),
        gpu_text_is_a_count=since("1.5"),
        deterministic_is_strict=since("1.5"),
        takes_profiler_switch=not since("1.3"),
        takes_checkpoint_callback=not since("1.3"),
        tunes_only_when_asked=since("1.1"),
        loads_best_by_default=not since("1.5"),
        predict_loads_checkpoint=since("1.4"),
        patches_loaders_onto_module=not since("1.5"),
        sets_up_data_once=not since("1.6"),
        flags_join_given_parser=since("1.3"),
        default_logger_name="lightning_logs" if since("1.6") else "default",
        profiler_is_a_base_class=since("1.6"),
        bars_are_open_to_heirs=since("1.5"),
        metric_objects_are_torchmetrics=since("1.2"),
    )
