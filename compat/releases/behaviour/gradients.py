"""Clipping gradients, and tracking their norms."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since


@behaviours
class Gradients:
    """Gradient clipping and gradient norms."""

    # Clipping

    #: Gradients that are only partly accumulated are:
    #: - "never": not clipped until the optimizer steps.
    #: - "manual": clipped under manual optimization only.
    #: - "always": clipped after each backward pass.
    clips_each_backward: Literal["never", "manual", "always"] = changes(
        "never",
        {"1.0.0": "manual", "1.0.4": "always", "1.0.5": "never"},
        case="optim_clip_while_accumulating",
        headline=True,
    )
    #: Gradient norms are tracked, gradients are clipped and `on_before_optimizer_step` is called inside
    #: `optimizer.step()`, after the closure.
    clips_at_step: bool = since("1.5.0", case="v1_later_optimizer_hooks")
    #: Gradients are clipped for each optimizer's parameters separately, instead of for the whole module.
    clips_each_optimizer_alone: bool = since("1.2.0", case="optim_clip", headline=True)
    #: - True: Gradient clipping measures the norm of only the last parameter that has a gradient.
    #: - False: Gradient clipping measures the norm of all gradients together.
    clips_by_last_parameter: bool = between("0.7.0", "0.7.2", case="optim_clip", headline=True)
    #: The total norm for gradient clipping is:
    #: - None: computed in the gradients' dtype.
    #: - "squares": computed from a sum of squares, and rounded to torch's default dtype.
    #: - "norms": computed as a norm of the parameters' norms, and rounded to torch's default dtype.
    clipping_norm: str | None = changes(
        None,
        {"0.7.0": "squares", "0.9.0": "norms", "1.0.7": None, "1.2.0": "norms", "1.4.0": None},
        case="optim_clip_nan",
        harmless=True,
    )

    # When `track_grad_norm` measures, and where the norms go

    #: `track_grad_norm` measures the gradients:
    #: - "with_row": as the batch's metrics are logged, which is after the gradients have been zeroed.
    #: - "by_batch_index": before the optimizer's step, in the batches whose index is a multiple of the logging
    #:   interval.
    #: - "by_row_interval": before the optimizer's step, in the last batch of each logging interval.
    grad_norms_are_taken: Literal["with_row", "by_batch_index", "by_row_interval"] = changes(
        "with_row", {"0.5.1": "by_batch_index", "0.10.0": "by_row_interval"}, case="v1_streams_and_stops", harmless=True
    )
    #: The norms of `track_grad_norm` are:
    #: - "row": sent to the logger together with the batch's other metrics.
    #: - "log_when_due": passed to the module's `log_grad_norm` in the steps in which the Trainer logs.
    #: - "log": passed to the module's `log_grad_norm` in every step.
    grad_norms_go_to: Literal["row", "log_when_due", "log"] = changes(
        "row", {"1.4.0": "log_when_due", "1.5.0": "log"}, case="v1_nan_and_grad_norm"
    )
    #: `log_grad_norm` shows the norms in the progress bar.
    grad_norms_reach_bar: bool = between("1.4.0", "1.6.0", case="no_norms_without_gradients", harmless=True)
    #: The norms of `track_grad_norm` that are logged with a batch's metrics also reach `callback_metrics`.
    callback_metrics_hold_grad_norms: bool = since("0.10.0", case="eval_sanity_rows_and_norms", harmless=True)
    #: `track_grad_norm` acts under manual optimization too.
    manual_backward_measures: bool = since("1.0.4", case="manual_without_norms", harmless=True)
    #: Under manual optimization, the norms of `track_grad_norm` are lost if `training_step` returns nothing.
    grad_norms_need_output: bool = between("1.0.4", "1.4.0", case="manual_norms_need_output", harmless=True)

    # Their names and values

    #: `track_grad_norm` logs a parameter's norm under this name.
    grad_norm_name: str = changes(
        "grad_{order:g}_norm_{name}",
        {"0.8.0": "grad_{order}_norm_{name}", "1.5.0": "grad_{order}_norm/{name}"},
        case="dict_track_grad_norm",
        harmless=True,
    )
    #: `track_grad_norm` logs a parameter's norm under the parameter's index instead of its name.
    grad_norms_are_numbered: bool = before("0.5.3.3", case="numbered_norms", harmless=True)
    #: `track_grad_norm` rounds norms to this many decimal places.
    grad_norm_places: int = changes(3, {"1.0.5": 4}, case="dict_track_grad_norm", harmless=True)
    #: `track_grad_norm=p` logs the p-th root of each parameter's p-norm, and leaves out frozen parameters.
    grad_norms_take_root: bool = before("0.8.0", case="root_of_norms", harmless=True)
    #: If no parameter has a gradient, `track_grad_norm` leaves out the total norm instead of logging 0.
    grad_norm_total_needs_gradients: bool = since("1.5.0", case="no_norms_without_gradients", harmless=True)
    #: `track_grad_norm` computes the total norm in the parameters' dtype instead of torch's default dtype.
    grad_norm_total_keeps_type: bool = since("1.7.1", case="v1_total_norm_digits", harmless=True)

    @property
    def grad_norm_separator(self) -> str:
        """What stands ahead of the parameter's name in `grad_norm_name`."""
        return self.grad_norm_name.removesuffix("{name}")[-1]
