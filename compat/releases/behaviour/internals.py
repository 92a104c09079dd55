"""The private names that scripts reach for."""

from __future__ import annotations

from compat.releases.timeline import before, behaviours, between, since


@behaviours
class Internals:
    """Private attributes that scripts use."""

    #: A script sets the epoch and the step by assigning to the loop's `current_epoch` and `global_step`.
    loops_hold_counters: bool = before("1.6.0", case="v1_loop_progress")
    #: In `on_train_epoch_start`, the loop's `batch_progress.current` still has the counts of the previous epoch.
    epoch_start_sees_last_batches: bool = since("1.6.0", case="v1_loop_progress", harmless=True)
    #: Between two batches, the loop's `total_batch_idx` is still the index of the previous batch.
    total_batch_idx_stays_between_batches: bool = since("1.5.0", case="v1_loop_progress", harmless=True)
    #: The checkpoint connector's `resume_checkpoint_path` equals `resume_from_checkpoint`, even before the fit starts.
    connector_keeps_resume_path: bool = before("1.5.0", case="v1_connectors", harmless=True)
    #: `trainer.call_hook` calls any method of the module, and not only one that LightningModule has too.
    call_hook_calls_any_method: bool = since("1.5.0", case="v1_called_hooks")
    #: `setup_optimizers` stores the new optimizers in the accelerator, which by itself does not change the Trainer's
    #: cached list of optimizers to step.
    accelerator_holds_optimizers: bool = between("1.2.0", "1.6.0", case="v1_optimizers_again")
    #: Calling `init_optimizers` or `setup_optimizers` renews the Trainer's cached list of optimizers to step.
    init_optimizers_renews_held_ones: bool = between("1.2.3", "1.6.0", case="v1_optimizers_again")
    #: `BoringModel.loss` takes the batch and the predictions instead of the predictions and the labels.
    boring_loss_takes_batch: bool = before("1.9.0", case="v1_boring_classes", harmless=True)
