"""The model summary, which runs `example_input_array` through the model."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since


@behaviours
class Summary:
    #: The summary feeds each layer the output of the one before, in whatever mode the model is, so dropout draws
    #: random numbers and batch norm learns from the example. Otherwise the whole model runs once, in eval mode.
    summary_chains_layers: bool = before("0.8.0", case="layers_that_do_not_chain")
    #: The summary casts every tensor of the example to the module's dtype, even one of integers.
    summary_casts_example: bool = between("0.8.0", "0.8.5", case="summary_cast_the_example")
    #: The example passes `on_before_batch_transfer` and `on_after_batch_transfer`, as a batch does.
    examples_pass_batch_hooks: bool = since("1.2.0", case="passes_the_hooks_of_a_batch")
    #: The example runs under the Trainer's precision, as a step does.
    summary_follows_precision: bool = since("1.5.7", case="summary_in_double_precision")
    #: A `ModelSummary` callback shows the summary in this hook. With None there is none, and the loop shows it.
    summary_callback_hook: str | None = changes(
        None, {"1.5.0": "on_pretrain_routine_start", "1.6.0": "on_fit_start"}, case="v1_callback_list"
    )

    #: A summary that is given no mode lists every layer ("full"), or only the module's children ("top").
    default_summary_mode: Literal["full", "top"] = changes("full", {"0.8.0": "top"}, case="v1_displays", harmless=True)
    #: A count of parameters reads "1.2 K", and not "1 K".
    summary_counts_have_decimals: bool = since("1.0.8", case="readable_counts", harmless=True)
    #: The summary ends with the totals of trainable and frozen parameters.
    summary_has_totals: bool = since("1.1.0", case="v1_displays", harmless=True)
