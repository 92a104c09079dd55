"""When loaders are asked for, and how much of them is used."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, outside, since


@behaviours
class Data:
    #: An undecorated method may draw random numbers, so it matters how often each loader is asked for. "up_front" asks
    #: as a run starts, and again for each epoch and evaluation.
    loader_requests: Literal["once", "up_front", "each_use", "when_missing"] = changes(
        "once", {"0.5.1": "up_front", "0.7.0": "each_use", "0.10.0": "when_missing"}, case="era_loader_requests"
    )
    opening_requests: tuple[str, ...] = changes(
        ("train", "test", "val"),
        {
            "0.5.1": ("train", "val", "val", "test", "test"),
            "0.5.3": ("train", "train", "test", "test", "val", "val", "train"),
            "0.7.0": (),
        },
    )
    test_asks_for_loader_twice: bool = between("0.7.4", "0.7.6")
    #: It does so just ahead of its own.
    test_asks_for_validation_loader: bool = between("0.5.1", "0.5.3")
    #: A Trainer's second test does not ask for them again.
    keeps_test_loaders: bool = between("0.7.0", "0.8.0")
    #: With a share of 0, the sanity check still runs, and later evaluations call their hooks on no batches.
    evaluates_without_batches: bool = between("0.7.0", "0.7.2")
    #: Where `reload_dataloaders_every_epoch` acts.
    reloads_training: Literal["after_hooks", "before_hooks", "before_epoch_is_set"] = changes(
        "after_hooks", {"0.7.2": "before_epoch_is_set", "1.0.0": "before_hooks"}, case="data_prepare_and_reload"
    )
    reloads_evaluation: Literal["before", "after"] = changes("before", {"0.7.2": "after", "0.10.0": "before"})
    #: Which epochs reload, for a period of n: each; those whose number it divides; or n after the last load.
    reloads_in: Literal["each", "multiples", "elapsed"] = changes("each", {"1.4.0": "multiples", "1.5.8": "elapsed"})
    #: the training loader that the fit has just asked for
    resumed_epoch_reloads: bool = outside("1.5.0", "1.5.8", case="v1_resumed_patches")
    #: even if it is reloaded, and so not again for the first epoch
    loads_training_up_front: bool = since("1.1.7")
    #: which a hook had the Trainer load before training
    keeps_early_training_loader: bool = between("1.3.0", "1.6.4", case="v1_early_loader")
    #: ahead of its opening hooks
    epoch_takes_loader_first: bool = between("1.4.0", "1.6.0", case="v1_changes_in_flight")
    finished_fit_loads_nothing: bool = since("1.5.0")
    #: Whether the start of training loads validation that is still missing, and that the sanity check loaded.
    loads_validation_up_front: Literal["unless_reloaded", "always", "if_enabled", "if_due"] = changes(
        "unless_reloaded", {"1.3.0": "always", "1.6.0": "if_enabled", "1.7.3": "if_due"}
    )
    #: and only what is missing or stale
    sanity_loads_after_its_hook: bool = since("1.3.0")
    #: Of the module. "until_teardown" holds for loaders; a data module's methods stay.
    given_loaders_replace_methods: Literal["for_good", "until_teardown", "never"] = changes(
        "for_good", {"1.4.3": "until_teardown", "1.5.0": "never"}, case="v1_modules_loaders"
    )
    #: of these splits, and does not ask for them again
    second_fit_keeps_loaders: tuple[str, ...] = changes(
        (), {"1.1.0": ("val",), "1.3.0": ("train", "val"), "1.5.0": ()}, case="v1_second_fit"
    )
    #: unlike those of another module or data module
    new_loaders_reset_cached_ones: bool = since("1.4.0")
    combines_training_loaders: bool = since("1.2.0", case="v1_train_loaders")
    #: If one of several loaders that cycle has no length: when they end.
    cycled_streams_end: Literal["each_epoch", "never", "for_good"] = changes(
        "each_epoch", {"1.2.0": "never", "1.4.3": "for_good", "1.5.0": "each_epoch"}, case="v1_streams_and_stops"
    )
    #: A fit is refused if the module has an evaluation loader without its step, or a validation step without a loader.
    refuses_unpaired_loaders: bool = between("0.7.2", "0.9.0", harmless=True)
    #: With reloading, a second fit starts on the first one's training loader.
    reloading_fit_keeps_loader: bool = between("1.1.7", "1.5.0")
    allows_empty_loaders: bool = since("1.6.0")
    #: When `on_before_batch_transfer` and its kin run: for each step, or once ahead of the batch's hooks.
    transfer_hooks: Literal["never", "each_step", "each_batch"] = changes(
        "never", {"1.2.0": "each_step", "1.4.0": "each_batch"}
    )
    #: A share is taken of all evaluation loaders together, and then bounds each of them.
    evaluation_share_is_pooled: bool = before("0.8.0")
    #: before, it always ran to the end
    evaluation_takes_share: bool = since("0.4.7", case="era_first_releases")
    #: An evaluation that is limited to 0 does not ask for its loaders.
    zero_limit_skips_request: bool = since("1.6.0")
    least_evaluation_batches: int = changes(1, {"0.5.3.3": 0})
    refuses_empty_evaluation_share: bool = since("0.8.0", harmless=True)
    validation_interval_may_be_count: bool = since("0.5.3")
    refuses_long_validation_interval: bool = since("0.5.3.3", harmless=True)
    has_data_modules: bool = since("0.9.0", harmless=True)
    prepares_data_on_every_rank: bool = before("0.8.0")
    #: whose own `prepare_data` is then not called
    prepared_data_module_skips_module: bool = before("1.5.0")
    #: else a second fit may go on with the first one's loaders
    each_fit_loads_validation: bool = since("1.1.0")
    overfit_validates_on_training_data: bool = between("0.8.0", "1.6.0", case="data_overfit_and_fast_dev_run")
    #: Overfitting stops the training loader's shuffling, and each evaluation loader gives way to a copy of it.
    overfit_copies_unshuffled_loader: bool = since("0.10.0", case="data_overfit_shuffled")
    #: It evaluates only if the split has a loader of its own too.
    overfit_needs_own_loader: bool = since("0.9.0")
    overfit_limits: tuple[str, ...] = changes(
        ("train", "val", "test"), {"1.6.0": ("train",), "1.7.0": ("train", "val")}
    )
    overfit_skips_validation: bool = between("1.6.0", "1.7.0")
    #: of evaluation
    overfit_unshuffles_own_loaders: bool = since("1.7.0")
    overfit_replaces_any_sampler: bool = since("1.5.2")
    #: Later, a share of a loader without a length was refused.
    training_stream_ignores_share: bool = before("0.9.0")
    #: by a count
    limits_loaders_without_length: bool = outside("0.8.0", "0.9.0", case="data_stream_limit")
    data_loader_decorator: Literal["property", "cached", "plain"] = changes(
        "property", {"0.5.1": "cached", "0.7.0": "plain"}, case="era_quick_start"
    )
