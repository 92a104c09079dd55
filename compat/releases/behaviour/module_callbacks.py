"""The callbacks that change the module: weight averaging, fine-tuning and pruning."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since


@behaviours
class ModuleCallbacks:
    #: Fine-tuning, pruning and weight averaging first touch the module in this hook, before the optimizers are built.
    callbacks_prepare_module_in: Literal["on_before_accelerator_backend_setup", "setup"] = changes(
        "on_before_accelerator_backend_setup", {"1.6.0": "setup"}, case="v1_finetuning_layers"
    )

    #: Weight averaging gives all parameter groups one rate: the first of `swa_lrs`, or else the last group's.
    swa_has_one_rate: bool = before("1.4.0", case="v1_weight_averaging")
    #: Weight averaging uses the `avg_fn` that it is given, and does not ignore it.
    swa_uses_given_avg_fn: bool = since("1.6.0", case="v1_weight_averaging")
    #: Weight averaging's extra epoch for batch norm ends with an optimizer step, which moves the averaged weights.
    swa_steps_in_batch_norm_epoch: bool = before("1.3.0", case="v1_weight_averaging")
    #: Weight averaging measures batch norm with a momentum of 0, so the statistics stay as they were reset.
    swa_zeroes_batch_norm_momentum: bool = between("1.7.0", "1.8.0", case="v1_weight_averaging")
    #: Checkpoints hold the weights' average and its scheduler, so a resumed fit goes on averaging.
    swa_is_resumable: bool = since("1.7.2", case="weight_averaging_without_a_last_epoch")

    #: Fine-tuning neither freezes nor unfreezes the own parameters of a layer that has children.
    finetuning_skips_parents: bool = before("1.3.0", case="v1_finetuning_layers")
    #: Freezing a batch norm layer turns off its `track_running_stats` too.
    finetuning_freezes_statistics: bool = since("1.8.0", case="v1_finetuning")
    #: A resumed fine-tuning rebuilds the parameter groups as its state is loaded, which is after `on_fit_start`.
    finetuning_resumes_after_start: bool = before("1.4.0", case="v1_finetuning")
