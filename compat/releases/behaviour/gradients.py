"""Clipping gradients, and tracking their norms."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since


@behaviours
class Gradients:
    # Clipping

    #: Gradients that are only half accumulated are clipped too: never, under manual optimization, or always.
    clips_each_backward: Literal["never", "manual", "always"] = changes(
        "never", {"1.0.0": "manual", "1.0.4": "always", "1.0.5": "never"}, case="optim_clip_while_accumulating"
    )
    #: Measuring, clipping and `on_before_optimizer_step` follow the closure, inside the optimizer's step.
    clips_at_step: bool = since("1.5.0", case="v1_later_optimizer_hooks")
    #: Clipping takes the parameters of the optimizer that is to step, and not all of the module's.
    clips_each_optimizer_alone: bool = since("1.2.0", case="optim_clip")
    #: The norm that clipping bounds is that of the last parameter with a gradient, and not of them all.
    clips_by_last_parameter: bool = between("0.7.0", "0.7.2", case="optim_clip")
    #: The norm for clipping is rounded to the default dtype, from a sum of "squares" or a norm of "norms". With None it
    #: keeps the gradients' dtype.
    clipping_norm: str | None = changes(
        None,
        {"0.7.0": "squares", "0.9.0": "norms", "1.0.7": None, "1.2.0": "norms", "1.4.0": None},
        case="optim_clip_nan",
        harmless=True,
    )

    # When `track_grad_norm` measures, and where the norms go

    #: Norms are measured as a row is logged, and so after zeroing; or ahead of the step, in the batches whose index the
    #: row interval divides, or in those that end a row interval.
    grad_norms_are_taken: Literal["with_row", "by_batch_index", "by_row_interval"] = changes(
        "with_row", {"0.5.1": "by_batch_index", "0.10.0": "by_row_interval"}, case="v1_streams_and_stops", harmless=True
    )
    #: Norms join the values of a "row", or go through `log_grad_norm`: when a row is due, or on each step ("log").
    grad_norms_go_to: Literal["row", "log_when_due", "log"] = changes(
        "row", {"1.4.0": "log_when_due", "1.5.0": "log"}, case="v1_nan_and_grad_norm"
    )
    #: `log_grad_norm` shows the norms in the progress bar.
    grad_norms_reach_bar: bool = between("1.4.0", "1.6.0", case="no_norms_without_gradients", harmless=True)
    #: The norms that join a row also reach `callback_metrics`.
    callback_metrics_hold_grad_norms: bool = since("0.10.0", case="eval_sanity_rows_and_norms", harmless=True)
    #: `track_grad_norm` acts under manual optimization too.
    manual_backward_measures: bool = since("1.0.4", case="manual_without_norms", harmless=True)
    #: A step of manual optimization that returns nothing loses its norms.
    grad_norms_need_output: bool = between("1.0.4", "1.4.0", case="manual_norms_need_output", harmless=True)

    # Their names and values

    #: A parameter's norm is logged under this name.
    grad_norm_name: str = changes(
        "grad_{order:g}_norm_{name}",
        {"0.8.0": "grad_{order}_norm_{name}", "1.5.0": "grad_{order}_norm/{name}"},
        case="dict_track_grad_norm",
        harmless=True,
    )
    #: The name of a norm holds the parameter's index in place of its name.
    grad_norms_are_numbered: bool = before("0.5.3.3", case="numbered_norms", harmless=True)
    #: Norms are rounded to this many decimal places.
    grad_norm_places: int = changes(3, {"1.0.5": 4}, case="dict_track_grad_norm", harmless=True)
    #: A parameter's tracked p-norm is the p-th root of its norm, and frozen parameters are left out.
    grad_norms_take_root: bool = before("0.8.0", case="root_of_norms", harmless=True)
    #: Where no parameter has a gradient, the total norm is left out, and not logged as 0.
    grad_norm_total_needs_gradients: bool = since("1.5.0", case="no_norms_without_gradients", harmless=True)
    #: The total norm is computed in the parameters' dtype, and not in the default one.
    grad_norm_total_keeps_type: bool = since("1.7.1", case="v1_total_norm_digits", harmless=True)

    @property
    def grad_norm_separator(self) -> str:
        """What stands ahead of the parameter's name in `grad_norm_name`."""
        return self.grad_norm_name.removesuffix("{name}")[-1]
