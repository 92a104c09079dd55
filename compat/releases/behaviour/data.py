"""When loaders are asked for and read, which decides the random numbers that they draw."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, outside, since

ReloadMoment = Literal["after_hooks", "before_hooks", "before_epoch_is_set"]


@behaviours
class Data:
    # Where loaders come from

    #: `@data_loader` makes a cached "property" or a "cached" method, or leaves the method "plain".
    data_loader_decorator: Literal["property", "cached", "plain"] = changes(
        "property", {"0.5.1": "cached", "0.7.0": "plain"}, case="era_quick_start"
    )
    #: The Trainer takes a LightningDataModule.
    has_data_modules: bool = since("0.9.0", case="data_test_loader_in_fit", harmless=True)
    #: Loaders that are passed to the Trainer replace the module's methods for this long. A data module's methods stay
    #: even after the teardown.
    given_loaders_replace_methods: Literal["for_good", "until_teardown", "never"] = changes(
        "for_good", {"1.4.3": "until_teardown", "1.5.0": "never"}, case="v1_modules_loaders"
    )
    #: Every process calls `prepare_data`, and not only the first of each node.
    prepares_data_on_every_rank: bool = before("0.8.0", case="data_prepared_by_rank")
    #: The module's `prepare_data` is skipped if the data module's has run already.
    prepared_data_module_skips_module: bool = before("1.5.0", case="v1_finished_fit")
    #: A fit is refused if the module has an evaluation loader without its step, or a validation step without a loader.
    refuses_unpaired_loaders: bool = between("0.7.2", "0.9.0", case="loader_without_its_step", harmless=True)
    #: A loader with no batches gets a warning, and not an error.
    allows_empty_loaders: bool = since("1.6.0", case="data_too_few_batches")
    #: A list or a dict of training loaders gives a batch of each at every step.
    combines_training_loaders: bool = since("1.2.0", case="v1_train_loaders")
    #: Training loaders that cycle, of which one has no length, end in each epoch, never, or once and for good.
    cycled_streams_end: Literal["each_epoch", "never", "for_good"] = changes(
        "each_epoch", {"1.2.0": "never", "1.4.3": "for_good", "1.5.0": "each_epoch"}, case="v1_streams_and_stops"
    )

    # When they are asked for

    #: A loader is asked for "once"; as a run starts and again for each epoch and evaluation ("up_front"); by the sanity
    #: check and again by training ("each_use"); or only while the Trainer has none.
    loader_requests: Literal["once", "up_front", "each_use", "when_missing"] = changes(
        "once", {"0.5.1": "up_front", "0.7.0": "each_use", "0.10.0": "when_missing"}, case="era_loader_requests"
    )
    #: As a run starts, it asks for the loaders of these splits, in this order. The last answer for each counts.
    opening_requests: tuple[str, ...] = changes(
        ("train", "test", "val"),
        {
            "0.5.1": ("train", "val", "val", "test", "test"),
            "0.5.3": ("train", "train", "test", "test", "val", "val", "train"),
            "0.7.0": (),
        },
        case="era_loader_requests",
    )
    #: A training loader that is reloaded is also loaded ahead of `on_train_start`, and so not for the first epoch.
    loads_training_up_front: bool = since("1.1.7", case="reloading_second_fit")
    #: A training loader that a hook had the Trainer load early is not asked for again as training starts.
    keeps_early_training_loader: bool = between("1.3.0", "1.6.4", case="v1_early_loader")
    #: Validation loaders that are missing are loaded as training starts: unless they are reloaded, always, if
    #: validation is enabled, or if the first epoch validates.
    loads_validation_up_front: Literal["unless_reloaded", "always", "if_enabled", "if_due"] = changes(
        "unless_reloaded", {"1.3.0": "always", "1.6.0": "if_enabled", "1.7.3": "if_due"}, case="data_reload_moments"
    )
    #: The sanity check asks for its loaders after `on_sanity_check_start`, and only if they are missing or stale.
    sanity_loads_after_its_hook: bool = since("1.3.0", case="v1_evaluation_loaders")
    #: A fit that has reached its limits before it starts does not ask for the training loader.
    finished_fit_loads_nothing: bool = since("1.5.0", case="v1_finished_fit")
    #: A test asks for its loaders twice.
    test_asks_for_loader_twice: bool = between("0.7.4", "0.7.6", case="era_loader_requests")
    #: A test asks for the validation loaders just ahead of its own.
    test_asks_for_validation_loader: bool = between("0.5.1", "0.5.3", case="test_asks_for_validation_loader")

    # Reloading

    #: With a period of n, "each" epoch reloads, or those whose number n divides, or those n after the last load.
    reloads_in: Literal["each", "multiples", "elapsed"] = changes(
        "each", {"1.4.0": "multiples", "1.5.8": "elapsed"}, case="v1_loader_draws"
    )
    #: The training loader is reloaded after the epoch's opening hooks, before them, or before `current_epoch` is set.
    reloads_training: ReloadMoment = changes(
        "after_hooks", {"0.7.2": "before_epoch_is_set", "1.0.0": "before_hooks"}, case="v1_loader_draws"
    )
    #: The first epoch of a resumed fit reloads the training loader that the fit has just asked for.
    resumed_epoch_reloads: bool = outside("1.5.0", "1.5.8", case="v1_resume_files_and_loader")
    #: An epoch takes its loader ahead of its opening hooks, so one that they load serves from the next epoch on.
    epoch_takes_loader_first: bool = between("1.4.0", "1.6.0", case="v1_changes_in_flight")

    # Reading batches

    #: Training fetches each batch one step ahead, to know which is the last.
    fetches_ahead: bool = since("0.7.2", case="resumed_stream_fetches_ahead")
    #: Training fetches ahead only if the number of its batches is not known.
    fetches_ahead_only_in_streams: bool = since("1.6.0", case="v1_loader_draws")
    #: An evaluation fetches one batch beyond its limit, exactly its batches, each one step ahead, or ahead only if
    #: their number is not known.
    evaluation_fetches: Literal["one_more", "exactly", "ahead", "ahead_in_streams"] = changes(
        "one_more",
        {"1.4.0": "exactly", "1.5.0": "ahead", "1.6.0": "ahead_in_streams"},
        case="resumed_stream_fetches_ahead",
    )
    #: A batch that is None ends the evaluation on its loader, and is not just skipped.
    none_batch_ends_evaluation: bool = since("1.4.0", case="eval_none_batch")
    #: `on_before_batch_transfer` and `on_after_batch_transfer` run for each step, or once ahead of a batch's hooks.
    transfer_hooks: Literal["never", "each_step", "each_batch"] = changes(
        "never", {"1.2.0": "each_step", "1.4.0": "each_batch"}, case="data_prepare_and_reload"
    )
    #: A distributed run calls `set_epoch` of the training sampler, without which each epoch has the same order.
    sets_distributed_sampler_epoch: bool = since("0.4.9", case="ddp_sampler_epoch")
    #: A run of one process calls `set_epoch` of the training sampler too.
    always_sets_sampler_epoch: bool = since("0.10.0", case="monitor_of_zero")
    #: `set_epoch` is also called of batch samplers, and of the samplers of evaluation.
    sets_every_sampler_epoch: bool = since("1.6.0", case="data_sampler_epochs")


@behaviours
class KeptLoaders:
    #: A second fit goes on with the first one's loaders of these splits, and does not ask for them again.
    second_fit_keeps_loaders: tuple[str, ...] = changes(
        (), {"1.1.0": ("val",), "1.3.0": ("train", "val"), "1.5.0": ()}, case="v1_second_fit"
    )
    #: Even with reloading, a second fit starts on the first one's training loader.
    reloading_fit_keeps_loader: bool = between("1.1.7", "1.5.0", case="reloading_second_fit")
    #: Loaders that are passed to a later call replace those that the Trainer has kept.
    new_loaders_reset_cached_ones: bool = since("1.4.0", case="second_fit_with_other_data")
    #: A fit with other data drops the validation loaders of the fit before, even if it has no sanity check.
    each_fit_loads_validation: bool = since("1.1.0", case="eval_which_batches")
    #: A second test goes on with the first one's loaders.
    keeps_test_loaders: bool = between("0.7.0", "0.8.0", case="second_test_keeps_loader")
