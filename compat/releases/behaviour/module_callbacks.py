"""The callbacks that change the module: weight averaging, fine-tuning and pruning."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since


@behaviours
class ModuleCallbacks:
    """Weight averaging, fine-tuning and pruning."""

    #: The callbacks for fine-tuning, pruning and stochastic weight averaging first change the module in this hook,
    #: before the optimizers are built.
    callbacks_prepare_module_in: Literal["on_before_accelerator_backend_setup", "setup"] = changes(
        "on_before_accelerator_backend_setup", {"1.6.0": "setup"}, case="v1_finetuning_layers"
    )

    #: `StochasticWeightAveraging` gives all parameter groups one learning rate: the first of `swa_lrs`, or else the
    #: last group's.
    swa_has_one_rate: bool = before("1.4.0", case="v1_weight_averaging")
    #: `StochasticWeightAveraging` uses the `avg_fn` that it is given instead of ignoring it.
    swa_uses_given_avg_fn: bool = since("1.6.0", case="v1_weight_averaging")
    #: The extra epoch in which `StochasticWeightAveraging` updates batch norm ends with an optimizer step, which moves
    #: the averaged weights.
    swa_steps_in_batch_norm_epoch: bool = before("1.3.0", case="v1_weight_averaging")
    #: `StochasticWeightAveraging` updates batch norm with a momentum of 0, so the statistics stay at their reset
    #: values.
    swa_zeroes_batch_norm_momentum: bool = between("1.7.0", "1.8.0", case="v1_weight_averaging")
    #: Checkpoints hold the averaged weights and the scheduler of `StochasticWeightAveraging`, so a resumed fit goes on
    #: averaging.
    swa_is_resumable: bool = since("1.7.2", case="weight_averaging_without_a_last_epoch")

    #: `BaseFinetuning` neither freezes nor unfreezes the parameters that belong directly to a layer with children.
    finetuning_skips_parents: bool = before("1.3.0", case="v1_finetuning_layers")
    #: When `BaseFinetuning` freezes a batch norm layer, it also turns off `track_running_stats`.
    finetuning_freezes_statistics: bool = since("1.8.0", case="v1_finetuning")
    #: In a resumed fit, `BaseFinetuning` rebuilds the parameter groups as its state is loaded, which is after
    #: `on_fit_start`.
    finetuning_resumes_after_start: bool = before("1.4.0", case="v1_finetuning")
