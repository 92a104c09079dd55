"""How much of the data a run uses: its limits, `fast_dev_run` and overfitting. A share is a limit that is a float."""

from __future__ import annotations

from compat.releases.timeline import before, behaviours, between, changes, outside, since


@behaviours
class Limits:
    """Limits on epochs, steps and batches."""

    # Epochs and steps

    #: A `max_steps` or a `max_epochs` of -1 means no limit.
    minus_one_is_no_limit: bool = since("1.5.0", case="metrics_after_minus_one")
    #: The default `max_epochs` applies only if `max_steps` is not given, and the default `min_epochs` only if
    #: `min_steps` is not given.
    epoch_limits_yield_to_steps: bool = since("1.2.0", case="checkpoint_second_fit", headline=True)
    #: `max_steps` ends the fit only when `global_step` equals it, so a fit that is already past `max_steps` goes on.
    max_steps_must_be_hit: bool = before("0.8.2", case="past_max_steps")
    #: A fit that has reached `max_steps` before it starts trains nothing.
    max_steps_skips_fit: bool = since("1.2.0", case="v1_finished_fit")
    #: The limits on epochs and steps are read again before each epoch, and a fit that has already reached them calls no
    #: training hook.
    checks_limits_first: bool = since("1.4.0", case="v1_second_fit")

    # Training batches

    #: An epoch that is limited to a part of the training dataloader trains on:
    #: - 1: one batch more than its limit.
    #: - 0: exactly its limit of batches, instead of one more.
    batches_over_limit: int = changes(1, {"0.5.3.3": 0}, case="callback_learning_rate_monitor", headline=True)
    #: A limited epoch ends right after its last batch, without fetching one more batch first.
    checks_limit_after_batch: bool = changes(
        False, {"0.5.3": True, "0.5.3.3": False, "0.10.0": True}, case="eval_schedule"
    )
    #: With `limit_train_batches=0`, a fit runs no epoch.
    limit_of_zero_skips_training: bool = since("1.0.5", case="data_too_few_batches")
    #: A fit runs no epoch if `limit_train_batches` is a fraction that comes to no batches.
    empty_epoch_skips_fit: bool = since("1.1.0", case="data_too_few_batches")
    #: If `limit_train_batches` is more batches than the dataloader has, the Trainer still takes that number as the
    #: epoch's length.
    training_limit_may_exceed_loader: bool = between("0.8.0", "0.8.5", case="limit_beyond_loader")
    #: For a training dataloader without a length, a limit that is a fraction is ignored instead of raising an error.
    training_stream_ignores_share: bool = before("0.9.0", case="share_of_stream")
    #: A limit that is a number of batches also applies to a dataloader without a length.
    limits_loaders_without_length: bool = outside("0.8.0", "0.9.0", case="data_stream_limit")

    # Evaluation batches

    #: `val_percent_check` and `test_percent_check` have an effect.
    evaluation_takes_share: bool = since("0.4.7", case="era_first_releases", headline=True)
    #: A limit on validation or test batches is always a fraction. That fraction of all the dataloaders' batches
    #: together is the limit for each dataloader.
    evaluation_share_is_pooled: bool = before("0.8.0", case="callback_trainer_attributes")
    #: A fraction of a validation or test dataloader:
    #: - 1: always comes to at least one batch.
    #: - 0: can come to no batches.
    least_evaluation_batches: int = changes(1, {"0.5.3.3": 0}, case="eval_schedule")
    #: With `val_percent_check=0`, the sanity check still runs, and later validations call their hooks without any
    #: batch.
    evaluates_without_batches: bool = between("0.7.0", "0.7.2", case="sanity_with_share_of_zero")
    #: A `limit_train_batches` above 0 that comes to no batches raises an error.
    refuses_empty_training_share: bool = since("1.6.4", case="data_empty_training_share", harmless=True)
    #: A fraction above 0 that leaves a validation or test dataloader no batch raises an error.
    refuses_empty_evaluation_share: bool = since("0.8.0", case="data_too_few_batches", harmless=True)
    #: An evaluation whose limit is 0 batches does not call its `*_dataloader` method.
    zero_limit_skips_request: bool = since("1.6.0", case="zero_limit_asks_for_nothing")


@behaviours
class FastDevRun:
    """`fast_dev_run`."""

    #: `fast_dev_run` trains for one epoch of one batch.
    fast_dev_run_shortens_training: bool = since("0.5.2", case="v1_fast_dev_run")
    #: `fast_dev_run` only sets the limits on batches, so batches are fetched as in any run, and `overfit_batches`
    #: overrides those limits.
    fast_dev_run_only_sets_limits: bool = since("0.9.0", case="data_overfit_shuffled")
    #: `fast_dev_run` may be the number of batches to run.
    fast_dev_run_is_a_count: bool = since("1.1.0", case="v1_fast_dev_run")
    #: `fast_dev_run` also sets `max_steps`, and the run neither logs, saves nor stops early.
    fast_dev_run_is_dry: bool = since("1.1.3", case="v1_fast_dev_run", headline=True)
    #: `fast_dev_run` validates whatever `check_val_every_n_epoch` says.
    fast_dev_run_validates_each_epoch: bool = outside("0.4.7", "0.5.2", case="dev_run_keeps_intervals")
    #: Under `fast_dev_run`, the sanity check:
    #: - None: runs its usual number of batches.
    #: - 1: runs one batch.
    #: - 0: runs no batches.
    fast_dev_run_sanity_batches: int | None = changes(None, {"0.5.2": 1, "0.7.2": 0}, case="era_dev_run_without_share")
    #: `fast_dev_run` logs the metrics of every batch, whatever the logging interval.
    fast_dev_run_logs_each_batch: bool = since("0.5.2", case="dev_run_keeps_intervals", harmless=True)


@behaviours
class Overfitting:
    """`overfit_batches`."""

    #: `overfit_batches` replaces the `limit_*_batches` of these splits.
    overfit_limits: tuple[str, ...] = changes(
        ("train", "val", "test"), {"1.6.0": ("train",), "1.7.0": ("train", "val")}, case="data_overfit_state"
    )
    #: `overfit_batches` turns validation off.
    overfit_skips_validation: bool = between(
        "1.6.0",
        "1.7.0",
        case="data_overfit_state",
        headline={
            "1.6.0": "`overfit_batches` turns validation off.",
            "1.7.0": "With `overfit_batches`, validation runs on the validation data.",
        },
    )
    #: With `overfit_batches`, validation and tests run on the training dataloader.
    overfit_validates_on_training_data: bool = between(
        "0.8.0", "1.6.0", case="data_overfit_and_fast_dev_run", headline=True
    )
    #: With `overfit_batches`, a validation or a test runs on the training dataloader only if the module also has a
    #: dataloader for that validation or test.
    overfit_needs_own_loader: bool = since("0.9.0", case="overfit_without_loader")
    #: `overfit_batches` turns off the training dataloader's shuffling, and an evaluation that runs on the training data
    #: gets a copy of that dataloader for each of its own.
    overfit_copies_unshuffled_loader: bool = since("0.10.0", case="data_overfit_shuffled", headline=True)
    #: `overfit_batches` turns off the shuffling of the evaluation dataloaders.
    overfit_unshuffles_own_loaders: bool = since("1.7.0", case="v1_evaluation_loaders")
    #: To turn off shuffling, `overfit_batches` replaces any sampler instead of only a RandomSampler.
    overfit_replaces_any_sampler: bool = since("1.5.2", case="v1_overfit_sampler", headline=True)
