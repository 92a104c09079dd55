"""The model summary, which runs `example_input_array` through the model."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since


@behaviours
class Summary:
    """The model summary."""

    #: To fill in the model summary,
    #: - True: `example_input_array` goes through the layers one after another in the model's current mode, so dropout
    #:   draws random numbers and batch norm learns from the example.
    #: - False: the whole model runs once on `example_input_array`, in eval mode.
    summary_chains_layers: bool = before("0.8.0", case="layers_that_do_not_chain")
    #: The model summary casts every tensor of `example_input_array` to the module's dtype, even a tensor of integers.
    summary_casts_example: bool = between("0.8.0", "0.8.5", case="summary_cast_the_example")
    #: `example_input_array` goes through `on_before_batch_transfer` and `on_after_batch_transfer`, as a batch does.
    examples_pass_batch_hooks: bool = since("1.2.0", case="passes_the_hooks_of_a_batch")
    #: The model summary runs `example_input_array` in the Trainer's precision, like a step.
    summary_follows_precision: bool = since("1.5.7", case="summary_in_double_precision")
    #: The model summary is shown by:
    #: - None: the Trainer itself.
    #: - "on_pretrain_routine_start": a `ModelSummary` callback, in `on_pretrain_routine_start`.
    #: - "on_fit_start": a `ModelSummary` callback, in `on_fit_start`.
    summary_callback_hook: str | None = changes(
        None, {"1.5.0": "on_pretrain_routine_start", "1.6.0": "on_fit_start"}, case="v1_callback_list"
    )

    #: A model summary that is given no `mode` lists:
    #: - "full": every layer.
    #: - "top": only the module's direct children.
    default_summary_mode: Literal["full", "top"] = changes("full", {"0.8.0": "top"}, case="v1_displays", harmless=True)
    #: The model summary writes a number of parameters as "1.2 K" instead of "1 K".
    summary_counts_have_decimals: bool = since("1.0.8", case="readable_counts", harmless=True)
    #: The model summary ends with the totals of trainable and frozen parameters.
    summary_has_totals: bool = since("1.1.0", case="v1_displays", harmless=True)
