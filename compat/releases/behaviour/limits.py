"""How much of the data a run uses: its limits, `fast_dev_run` and overfitting. A share is a limit that is a float."""

from __future__ import annotations

from compat.releases.timeline import before, behaviours, between, changes, outside, since


@behaviours
class Limits:
    # Epochs and steps

    #: A `max_steps` or a `max_epochs` of -1 means no limit.
    minus_one_is_no_limit: bool = since("1.5.0", case="metrics_after_minus_one")
    #: `max_epochs` and `min_epochs` have their defaults only if `max_steps` and `min_steps` are not given.
    epoch_limits_yield_to_steps: bool = since("1.2.0", case="checkpoint_second_fit")
    #: Only a `global_step` that equals `max_steps` ends the fit, so one that is past it goes on.
    max_steps_must_be_hit: bool = before("0.8.2", case="past_max_steps")
    #: A fit that has reached `max_steps` before it starts trains nothing.
    max_steps_skips_fit: bool = since("1.2.0", case="v1_finished_fit")
    #: The limits are read again for each epoch, and a fit that has reached them calls no hook of training.
    checks_limits_first: bool = since("1.4.0", case="v1_second_fit")

    # Training batches

    #: A limited epoch trains on this many batches more than its limit.
    batches_over_limit: int = changes(1, {"0.5.3.3": 0}, case="callback_learning_rate_monitor")
    #: An epoch ends as its last batch is done, and not once a batch beyond the limit has been fetched.
    checks_limit_after_batch: bool = changes(
        False, {"0.5.3": True, "0.5.3.3": False, "0.10.0": True}, case="eval_schedule"
    )
    #: With `limit_train_batches=0`, a fit runs no epoch.
    limit_of_zero_skips_training: bool = since("1.0.5", case="data_too_few_batches")
    #: A fit whose share of the training loader comes to no batches runs no epoch.
    empty_epoch_skips_fit: bool = since("1.1.0", case="data_too_few_batches")
    #: A `limit_train_batches` of more batches than the loader has is taken for the epoch's length.
    training_limit_may_exceed_loader: bool = between("0.8.0", "0.8.5", case="limit_beyond_loader")
    #: A share of a training loader without a length is ignored, and not refused.
    training_stream_ignores_share: bool = before("0.9.0", case="share_of_stream")
    #: A count of batches also limits a loader without a length.
    limits_loaders_without_length: bool = outside("0.8.0", "0.9.0", case="data_stream_limit")

    # Evaluation batches

    #: `val_percent_check` and `test_percent_check` have an effect.
    evaluation_takes_share: bool = since("0.4.7", case="era_first_releases")
    #: A limit is always a share. It is taken of all evaluation loaders together, and then bounds each of them.
    evaluation_share_is_pooled: bool = before("0.8.0", case="callback_trainer_attributes")
    #: However small its share, an evaluation takes this many batches.
    least_evaluation_batches: int = changes(1, {"0.5.3.3": 0}, case="eval_schedule")
    #: With a share of 0, the sanity check still runs, and later evaluations call their hooks on no batches.
    evaluates_without_batches: bool = between("0.7.0", "0.7.2", case="sanity_with_share_of_zero")
    #: A share above 0 that leaves the training loader no batch is refused.
    refuses_empty_training_share: bool = since("1.6.4", case="data_empty_training_share", harmless=True)
    #: A share above 0 that leaves an evaluation loader no batch is refused.
    refuses_empty_evaluation_share: bool = since("0.8.0", case="data_too_few_batches", harmless=True)
    #: An evaluation that is limited to 0 does not ask for its loaders.
    zero_limit_skips_request: bool = since("1.6.0", case="zero_limit_asks_for_nothing")


@behaviours
class FastDevRun:
    #: `fast_dev_run` trains for one epoch of one batch.
    fast_dev_run_shortens_training: bool = since("0.5.2", case="v1_fast_dev_run")
    #: `fast_dev_run` does no more than set the limits, so the loop fetches as usual and overfitting overrides it.
    fast_dev_run_only_sets_limits: bool = since("0.9.0", case="data_overfit_shuffled")
    #: `fast_dev_run` may be the number of batches to run.
    fast_dev_run_is_a_count: bool = since("1.1.0", case="v1_fast_dev_run")
    #: `fast_dev_run` also sets `max_steps`, and the run neither logs, saves nor stops early.
    fast_dev_run_is_dry: bool = since("1.1.3", case="v1_fast_dev_run")
    #: `fast_dev_run` validates whatever `check_val_every_n_epoch` says.
    fast_dev_run_validates_each_epoch: bool = outside("0.4.7", "0.5.2", case="dev_run_keeps_intervals")
    #: `fast_dev_run` gives the sanity check this many batches. With None it keeps its own number.
    fast_dev_run_sanity_batches: int | None = changes(None, {"0.5.2": 1, "0.7.2": 0}, case="era_dev_run_without_share")
    #: `fast_dev_run` logs a row for each batch, whatever the row interval.
    fast_dev_run_logs_each_batch: bool = since("0.5.2", case="dev_run_keeps_intervals", harmless=True)


@behaviours
class Overfitting:
    #: `overfit_batches` takes the place of the limits of these splits.
    overfit_limits: tuple[str, ...] = changes(
        ("train", "val", "test"), {"1.6.0": ("train",), "1.7.0": ("train", "val")}, case="data_overfit_state"
    )
    #: `overfit_batches` turns validation off.
    overfit_skips_validation: bool = between("1.6.0", "1.7.0", case="data_overfit_state")
    #: With `overfit_batches`, every evaluation runs on the training loader.
    overfit_validates_on_training_data: bool = between("0.8.0", "1.6.0", case="data_overfit_and_fast_dev_run")
    #: An evaluation runs on the training loader only if the module has a loader for that evaluation too.
    overfit_needs_own_loader: bool = since("0.9.0", case="overfit_without_loader")
    #: Overfitting stops the training loader's shuffling, and each evaluation loader gives way to a copy of it.
    overfit_copies_unshuffled_loader: bool = since("0.10.0", case="data_overfit_shuffled")
    #: Overfitting stops the shuffling of the evaluation loaders.
    overfit_unshuffles_own_loaders: bool = since("1.7.0", case="v1_evaluation_loaders")
    #: To stop shuffling, overfitting replaces any sampler, and not only a RandomSampler.
    overfit_replaces_any_sampler: bool = since("1.5.2", case="v1_overfit_sampler")
