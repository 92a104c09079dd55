"""Bugs that lost work. They are not reproduced, and so are harmless here, but a run that meets one is warned."""

from __future__ import annotations

from compat.releases.timeline import behaviours, between, changes


@behaviours
class LostWork:
    """Bugs that lost work, of which lightning-compat warns instead of reproducing them."""

    #: A Trainer's later fits do not call `on_train_end`, and save no checkpoint as they end.
    only_first_fit_ends: bool = between("0.8.0", "1.4.0", case="fit_ends_as_the_first_did", harmless=True)
    #: A request to stop that comes before `min_epochs` or `min_steps` cuts each later epoch to one batch.
    early_stop_cuts_epochs: bool = between("0.10.0", "1.2.8", case="stop_ahead_of_minimum", harmless=True)
    #: With gradient accumulation, `max_steps` ends the epoch on the first batch of the last step, so that step is never
    #: taken.
    max_steps_cuts_accumulation: bool = between("0.10.0", "1.0.4", case="last_of_max_steps", harmless=True)
    #: What an epoch logged before Ctrl-C is kept, and replaces the values of the Trainer's next fit.
    interrupted_logs_stay: bool = between("1.1.0", "1.4.0", case="fit_after_interrupt", harmless=True)
    #: Gradients are clipped in the module's `backward`, so an override of it loses clipping, and the fit crashes the
    #: first time that it logs.
    backward_override_loses_clipping: bool = between(
        "1.0.4", "1.0.5", case="backward_override_loses_clipping", harmless=True
    )
    #: With several optimizers, a `training_step` that returns None leaves the other optimizers' parameters frozen
    #: permanently.
    skipped_step_freezes: bool = between("1.1.6", "1.2.0", case="skipped_step_freezes", harmless=True)
    #: Under `ddp_cpu`, all ranks step one shared copy of the weights, and each overwrites the others' work.
    cpu_ranks_share_weights: bool = between("0.7.4", "1.0.0", case="raced_on_one_copy", harmless=True)
    #: The module's `on_pretrain_routine_start` is never called.
    skips_pretrain_hook: bool = between("0.9.0", "0.9.1", case="forgotten_hook_is_called", harmless=True)
    #: After `test()`, `fit` on that Trainer tests again and trains nothing.
    stays_in_test_mode: bool = between("0.5.3", "0.7.0", case="after_testing_the_fitted", harmless=True)
    #: After `test(model)`, `fit` on that Trainer tests again and trains nothing.
    stays_in_test_mode_with_module: bool = between("0.4.7", "0.7.0", case="fit_after_test", harmless=True)
    #: The logger is called without the metrics that it should log.
    rows_lost_their_values: bool = between("0.5.1", "0.5.1.3", case="log_lost_in_hooks", harmless=True)
    #: The Trainer accepts these arguments and then drops them.
    dropped_arguments: tuple[str, ...] = changes(
        (),
        {
            "0.5.3.3": ("max_nb_epochs", "min_nb_epochs", "nb_sanity_val_steps", "nb_gpu_nodes"),
            "0.7.0": (),
            "0.10.0": ("overfit_pct",),
            "1.0.0": (),
        },
        case="dropped_argument_counts",
        harmless=True,
    )
